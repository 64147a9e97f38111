/*
 * value_sql.h
 *	  Writes SQL that tests whether a field has a value, or sets it to one.
 */
#ifndef COD3_VALUE_SQL_H
#define COD3_VALUE_SQL_H

#include "fields/safe_sql.h"

/* A field and one of its values. */
typedef struct FieldValue
{
	const ScopeColumn *column;
	const List *steps;
	const char *text; /* JSON for a path, and else what the type prints; NULL for no value */
} FieldValue;

extern char *field_match_sql(FieldValue value);
extern char *field_search_sql(FieldValue value);
extern char *field_guard_sql(FieldValue value);
extern char *fields_assignment_sql(List *values);

#endif
