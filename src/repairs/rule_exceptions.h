/*
 * rule_exceptions.h
 *	  Counts a table's rows under each rule, and learns what the rule's exceptions look like.
 */
#ifndef COD3_RULE_EXCEPTIONS_H
#define COD3_RULE_EXCEPTIONS_H

#include "repairs/field_survey.h"
#include "repairs/repair_rule.h"

/* The rows of a coded table that break its rules.  This is freed with the table. */
typedef struct Conflicts
{
	PagedArray *in_conflict;  /* by row: does it break any rule? */
	PagedArray *doubted_rows; /* those that a trusted rule outvotes */
} Conflicts;

extern Conflicts measure_exceptions(Budget *budget, CodedTable *table, FieldSurvey *fields,
									RepairRule *rules, int nrules);
extern double rule_isolation(const RepairRule *rule, Code value, const Vote *vote);

#endif
