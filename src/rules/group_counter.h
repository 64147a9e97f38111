/*
 * group_counter.h
 *	  For each value of a rule's left side, the rows that have each value on its right.
 *
 * The rows that agree on the left side form a group, and those of a group that also agree on the
 * right side form a tally.  Groups and tallies are numbered from 1, in order of appearance.
 */
#ifndef COD3_GROUP_COUNTER_H
#define COD3_GROUP_COUNTER_H

#include "fields/dictionary.h"
#include "rules/rule_kind.h"

#define NO_FIELD (-1)

/* A dependency or a uniqueness, as positions in a row of codes. */
typedef struct CodedRule
{
	int nlhs;
	int *lhs;
	int rhs; /* NO_FIELD for uniqueness */
} CodedRule;

/* How the rows of a group divide among the values on the right, as one of its rows sees it. */
typedef struct Vote
{
	Code group;		 /* NULL_CODE if there is none */
	Code leader;	 /* a commonest value */
	int64 leading;	 /* its rows */
	int64 runner_up; /* those of the next commonest */
	int64 rows;		 /* all that count */
	int64 alike; /* those with the row's own value, even if that is a NULL that does not count */
} Vote;

typedef struct GroupTotals
{
	int64 removals;		  /* the fewest rows to remove for the rule to hold */
	int64 violating_rows; /* in groups that conflict */
} GroupTotals;

typedef struct ValueTally
{
	Code group;
	Code value;
	int64 rows;
	Code previous; /* the tally of the same group that appeared before it, or NULL_CODE */
} ValueTally;

typedef struct GroupCounter GroupCounter;

typedef void (*VoteVisitor)(void *arg, Code value, const Vote *vote);

extern CodedRule coded_rule_copy(Budget *budget, const CodedRule *rule);

extern GroupCounter *group_counter_create(Budget *budget, const CodedRule *rule,
										  NullsReading nulls);
extern void group_counter_free(GroupCounter *counter);
extern Code group_counter_add(GroupCounter *counter, const Code *row, int64 copies);
extern void group_counter_freeze(GroupCounter *counter);

extern Code group_counter_find(GroupCounter *counter, const Code *row);
extern Code group_counter_ngroups(const GroupCounter *counter);
extern Code group_counter_ntallies(const GroupCounter *counter);
extern Code group_counter_nempty(const GroupCounter *counter);
extern ValueTally group_counter_tally(const GroupCounter *counter, Code tally);
extern Code group_counter_last_tally(const GroupCounter *counter, Code group);
extern void group_counter_load_row(const GroupCounter *counter, Code tally, Code *row);

/* These need every row that was taken away to have been added. */
extern GroupTotals group_counter_totals(GroupCounter *counter);
extern int64 group_counter_rows_with(GroupCounter *counter, Code group, Code value);
extern Vote group_counter_vote(GroupCounter *counter, const Code *row);
extern Vote group_counter_tally_vote(GroupCounter *counter, Code tally);
extern void group_counter_visit(GroupCounter *counter, VoteVisitor visit, void *arg);

/* These need group_counter_totals to have been called since the last change. */
extern GroupTotals group_counter_group_totals(const GroupCounter *counter, Code group);
extern Code group_counter_leading_tally(const GroupCounter *counter, Code group);

static inline bool
vote_is_decided(const Vote *vote)
{
	return vote->leading > vote->runner_up;
}

/* Is the field on the left side? */
static inline bool
coded_rule_reads(const CodedRule *rule, int field)
{
	for (int i = 0; i < rule->nlhs; i++)
		if (rule->lhs[i] == field)
			return true;
	return false;
}

#endif
