/*
 * rule_search.h
 *	  Measures how well each small left side predicts each other field.
 */
#ifndef COD3_RULE_SEARCH_H
#define COD3_RULE_SEARCH_H

#include "repairs/coded_table.h"

typedef struct RuleFit
{
	CodedRule rule;
	int64 rows;		/* that the rule speaks about */
	int64 shared;	/* those of them that share their left side with another */
	int64 groups;	/* that the shared rows form */
	int64 removals; /* the fewest rows to remove for the rule to hold */
	bool minimal;	/* is no rule with part of its left side within max_error? */

	/*
	 * A row that is alone in its group cannot disagree, so these two look only at the shared rows.
	 * Both run from 0 to 1.
	 */
	double lift;		 /* the share of the best simpler rule's disagreement that it removes */
	double significance; /* how surely that improvement is more than luck */

	/* How many of the rules that were tried would fit as well by luck, but at most 1. */
	double chance;
} RuleFit;

typedef struct RuleSearchOptions
{
	int max_lhs;
	double max_error;
	NullsReading nulls;
	bool may_abandon; /* may it drop a rule whose first groups mostly disagree? */

	/* Gets each rule within max_error.  The fit lasts only for the call. */
	void (*visit)(void *arg, const RuleFit *fit);
	void *arg;
} RuleSearchOptions;

extern void search_rules(CodedTable *table, const RuleSearchOptions *options);
extern double probability_of_fit(const RuleFit *fit, double rate);

static inline double
fit_error(const RuleFit *fit)
{
	return (double) fit->removals / (double) Max(fit->rows, 1);
}

static inline double
fit_support(const RuleFit *fit)
{
	return (double) fit->shared / (double) Max(fit->rows, 1);
}

#endif
