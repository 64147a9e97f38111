/*
 * counter.h
 *	  Counts how far rows are from following one rule, as they come and go.
 */
#ifndef COD3_COUNTER_H
#define COD3_COUNTER_H

#include "rules/rule.h"
#include "support/budget.h"

#define NO_FILTER (-1)

typedef struct RuleCounter RuleCounter;

typedef struct RuleCounts
{
	int64 rows_seen;	  /* before the counter's filter */
	int64 rows_checked;	  /* after it, less those that NULLS_IGNORE skips */
	int64 removals;		  /* the fewest rows to remove for the rule to hold */
	int64 violating_rows; /* in groups that conflict */

	/* A path of the rule in which no row has a value, or none that passes the filter; or NULL. */
	const FieldName *unknown_path;
	const FieldName *absent_path;
} RuleCounts;

extern RuleCounter *counter_create(Budget *budget, const Scope *scope, const Rule *rule,
								   NullsReading nulls, int filter_position);
extern RowSink counter_sink(RuleCounter *counter);
extern RuleCounts counter_counts(RuleCounter *counter);
extern char *counter_evidence(RuleCounter *counter);

/* Without this, nothing can be said about the rule. */
static inline bool
counts_are_telling(const RuleCounts *counts)
{
	return counts->rows_checked > 0 && counts->absent_path == NULL;
}

/* The g3 error. */
static inline double
counts_error(const RuleCounts *counts)
{
	return (double) counts->removals / (double) counts->rows_checked;
}

#endif
