/*
 * report.h
 *	  The results of cod3_schema, cod3_identifiers and cod3_references, to return or to store.
 */
#ifndef COD3_REPORT_H
#define COD3_REPORT_H

#include "reports/result_row.h"
#include "schema/field.h"

#define DEFAULT_MIN_SUPPORT 0.8

typedef struct Report
{
	void (*put_row)(Results *results, const void *item, const void *arg);
	const Oid *types; /* of its columns, with OIDOID for a regclass */
	int width;
} Report;

extern void results_put_report(Results *results, const Report *report, const List *items,
							   const void *arg);

/* A report is stored as a list of its cells as text, row after row, with a NULL for a null. */
extern List *report_cells(const Report *report, const List *items, const void *arg);
extern void results_put_cells(Results *results, const Report *report, const List *cells);

/* A JSON object under construction, which is closed by putting it. */
extern StringInfo object_begin(void);
extern void object_add_count(StringInfo object, const char *key, int64 count);
extern void object_add_share(StringInfo object, const char *key, double share);
extern void object_add_string(StringInfo object, const char *key, const char *string);
extern void results_put_object(Results *results, StringInfo object);

extern void results_put_field_names(Results *results, Field *const *fields, int count);

#endif
