/*
 * column_limits.h
 *	  Tells what can be written into a column with no risk that the UPDATE fails.
 */
#ifndef COD3_COLUMN_LIMITS_H
#define COD3_COLUMN_LIMITS_H

#include "access/attnum.h"

typedef struct ColumnLimits
{
	bool is_constrained; /* something may refuse any new value, or NULL */
	bool is_not_null;
	int max_characters;
} ColumnLimits;

extern ColumnLimits column_limits(Oid relid, AttrNumber attnum, const char *key);

#endif
