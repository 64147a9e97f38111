/*
 * violations.h
 *	  The groups of rows that break a rule.
 */
#ifndef COD3_VIOLATIONS_H
#define COD3_VIOLATIONS_H

#include "repairs/sheet.h"

typedef struct Violation
{
	char *lhs_values; /* JSON */
	char *rhs_counts; /* JSON, or NULL for uniqueness */
	int64 rows;
	char *query; /* or NULL; see cell_search_sql */
} Violation;

/* The violation lasts only for the call. */
typedef void (*ViolationVisitor)(void *arg, const Violation *violation);

extern void find_violations(Source *source, const Rule *rule, NullsReading nulls,
							ViolationVisitor visit, void *arg);

#endif
