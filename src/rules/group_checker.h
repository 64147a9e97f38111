/*
 * group_checker.h
 *	  The checker of the kinds of rule that group rows: dependencies and uniqueness.
 */
#ifndef COD3_GROUP_CHECKER_H
#define COD3_GROUP_CHECKER_H

#include "fields/coder.h"
#include "rules/group_spill.h"

typedef struct CheckedField
{
	const FieldName *name;
	const ScopeColumn *column; /* NULL if an expression is read in its place */
	int position;			   /* in a row */
	bool is_path;
	Coder *coder;
	int64 present;	 /* the rows that have a value */
	JsonbValue leaf; /* of the row in hand, for a path */
} CheckedField;

typedef struct GroupChecker
{
	RuleChecker base;
	int nfields;
	CheckedField *fields;
	CodedRule rule; /* on the positions of "fields" */
	Code *codes;	/* of one row */
	GroupCounter *counter;
	GroupTotals settled; /* of the groups that are not in the counter */

	/* The counter and the coders have a budget of their own if they may spill. */
	Budget *counts;
	Size size_seen;	   /* see budget_has_grown */
	GroupSpill *spill; /* NULL while all counts are in memory */
	bool is_counted;   /* has group_spill_count been called? */

	int64 rows_checked;
	int64 rows_without_rhs; /* those that are ignored only for a NULL on the right */
	Code last_conflict;		/* the group that last gave evidence */

	/* If set, it gets the rows that have a group, in place of the counter; see group_prober.c. */
	RowSink gate;
} GroupChecker;

extern void group_checker_start(RuleChecker *base, int nlhs);
extern void group_checker_accept(RuleChecker *base, Row *row, int64 copies);
extern void group_checker_sweep(GroupChecker *checker, const bool *stays);
extern void group_checker_count_spill(GroupChecker *checker, bool all_offend);
extern void group_checker_discard(RuleChecker *base);
extern Verdict group_checker_verdict(RuleChecker *base, const MonitorFacts *facts);
extern char *group_checker_evidence(RuleChecker *base, const MonitorFacts *facts);

#endif
