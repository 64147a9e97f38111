/*
 * guard_coverage.h
 *	  Whether a table's watches, past and present, leave room for a suggested rule.
 */
#ifndef COD3_GUARD_COVERAGE_H
#define COD3_GUARD_COVERAGE_H

#include "store/definition.h"
#include "store/guard_record.h"

typedef struct Coverage
{
	Definition *guard; /* the table's monitor from cod3_guard, or NULL */
	List *monitor_names;
	List *watch_names; /* that are taken, also by a watch that the user has removed */

	/* GuardRecords. */
	List *covering;
	List *broken;	 /* of the watches that have an open incident */
	List *relearned; /* of those that are to be replaced, which are in no other list */
} Coverage;

extern Coverage coverage_read(Relation rel, const List *relearn);
extern bool coverage_includes(const Coverage *coverage, const GuardRecord *rule);
extern const GuardRecord *coverage_find_incident(const Coverage *coverage, const GuardRecord *rule);
extern bool have_same_subject(const GuardRecord *a, const GuardRecord *b);
extern bool monitor_has_all_rows(const Definition *definition);

#endif
