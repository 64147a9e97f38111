/*
 * column_limits.h
 *	  Tells what can be written into a column with no risk that the UPDATE fails.
 */
#ifndef COD3_COLUMN_LIMITS_H
#define COD3_COLUMN_LIMITS_H

#include "access/attnum.h"

/* What a column's constraints may refuse.  Each includes the one before. */
typedef enum Refusal
{
	REFUSES_NOTHING,
	REFUSES_NEW_VALUES, /* those that no row has there, and NULL */
	REFUSES_ANY_VALUE	/* since it depends on the row's other columns, or on other rows */
} Refusal;

typedef struct ColumnLimits
{
	Refusal refusal;
	bool is_not_null;
	int max_characters;
} ColumnLimits;

extern ColumnLimits column_limits(Oid relid, AttrNumber attnum, const char *key);

#endif
