/*
 * repair_rule.h
 *	  A rule that rows are repaired by, with its counts and how far it is trusted.
 */
#ifndef COD3_REPAIR_RULE_H
#define COD3_REPAIR_RULE_H

#include "repairs/rule_votes.h"

typedef enum RuleOrigin
{
	RULE_GIVEN,		 /* by the user, so whatever breaks it is wrong */
	RULE_DISCOVERED, /* only the exceptions that look like accidents are wrong */
	RULE_OF_REPORTS	 /* its groups are reports on one subject, by sources that share mistakes */
} RuleOrigin;

typedef struct RepairRule
{
	CodedRule rule;
	RuleOrigin origin;
	double strength; /* from 0 to 1: how well it predicts */
	RuleVotes votes; /* a monitor's follow the rows as they change */

	/*
	 * The rest is as measure_exceptions found it.  It looks only at the groups in which at least
	 * two rows agree.
	 */
	double rows;
	double exception_rate; /* the share of those rows that have a value other than the leader */
	Size nvalues;
	PagedArray *outvoted;	 /* by value: its rows in groups that another value leads */
	PagedArray *in_majority; /* by value: its rows in groups that it leads */
	double scatter;			 /* from 0 to 1: how much its exceptions look like accidents */
} RepairRule;

/* Does the value lead some group in which several rows have it? */
static inline bool
value_is_established(const RepairRule *rule, Code value)
{
	return value < rule->nvalues && paged_word(rule->in_majority, value) > 0;
}

#endif
