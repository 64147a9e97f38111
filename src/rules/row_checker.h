/*
 * row_checker.h
 *	  The checker of the kinds of rule that judge each row by itself: not_null and check.
 */
#ifndef COD3_ROW_CHECKER_H
#define COD3_ROW_CHECKER_H

#include "rules/evidence_row.h"

typedef struct RowChecker
{
	RuleChecker base;
	int64 rows_checked;
	int64 violating_rows;

	/* Both are NULL unless evidence is wanted. */
	EvidenceLayout *layout;
	TopRows *offenders;
} RowChecker;

extern void row_checker_start(RuleChecker *base);
extern void row_checker_count(RuleChecker *base, Row *row, int64 copies, bool offends);
extern bool row_checker_start_over(RuleChecker *base);
extern Verdict row_checker_verdict(const RuleChecker *base, const char *complaint);
extern char *row_checker_evidence(RuleChecker *base, const MonitorFacts *facts);

extern List *add_offence_sql(List *conditions, const Rule *rule, Relation rel);
extern char *offenders_sql(const Rule *rule, Relation rel, const CheckOptions *options,
						   const Expr *filter);

#endif
