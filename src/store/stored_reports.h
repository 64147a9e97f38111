/*
 * stored_reports.h
 *	  The published schemas, identifiers and references: cod3.report and cod3.reference_set.
 */
#ifndef COD3_STORED_REPORTS_H
#define COD3_STORED_REPORTS_H

#include "store/definition.h"

typedef enum TableReport
{
	REPORT_SCHEMA,
	REPORT_IDENTIFIERS,
	NUM_TABLE_REPORTS
} TableReport;

/* Some tables that have refs. */
typedef struct ReferenceSet
{
	List *definitions; /* in the order of their tables' OIDs */
	uint64 signature;  /* of those and of their tables */
} ReferenceSet;

extern ReferenceSet reference_set_of(List *definitions, const uint64 *table_signatures);

/* These need an open catalog.  Those that store return about how many bytes they wrote. */
extern int64 table_reports_store(const Definition *definition, uint64 signature,
								 List *const *cells);
extern bool table_report_load(const Definition *definition, uint64 signature, TableReport report,
							  Budget *budget, List **cells);
extern void reports_delete(const Definition *definition);

extern int64 reference_set_store(const ReferenceSet *set, const List *cells);
extern bool reference_set_load(const ReferenceSet *set, Budget *budget, List **cells);
extern bool reference_set_exists(const List *definitions);
extern List *reference_sets_keep(const List *sets);

#endif
