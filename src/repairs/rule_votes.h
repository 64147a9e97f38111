/*
 * rule_votes.h
 *	  How the rows of each group of a rule vote, for any number of groups.  NULLs abstain.
 */
#ifndef COD3_RULE_VOTES_H
#define COD3_RULE_VOTES_H

#include "repairs/coded_table.h"

typedef struct RuleVotes
{
	const CodedRule *rule;

	/* One of these is NULL.  Only a counter can follow rows that come and go. */
	GroupCounter *counter;
	struct SortedVotes *sorted;
} RuleVotes;

extern RuleVotes rule_votes_count(Budget *budget, CodedTable *table, const CodedRule *rule,
								  PagedArray *conflicts);
extern PagedArray *rule_votes_groups(const RuleVotes *votes, CodedTable *table);

/* These do what their namesakes in group_counter.h do, but numbers and order are their own. */
extern Code rule_votes_ngroups(const RuleVotes *votes);
extern Vote rule_votes_vote(const RuleVotes *votes, const Code *row);
extern int64 rule_votes_rows_with(const RuleVotes *votes, Code group, Code value);
extern void rule_votes_visit(const RuleVotes *votes, VoteVisitor visit, void *arg);

#endif
