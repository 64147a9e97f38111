/*
 * unique_indexes.h
 *	  The sets of columns that a table's indexes keep unique.
 */
#ifndef COD3_UNIQUE_INDEXES_H
#define COD3_UNIQUE_INDEXES_H

#include "nodes/bitmapset.h"
#include "utils/rel.h"

typedef struct UniqueColumns
{
	Bitmapset *attnums;
	bool is_primary;
} UniqueColumns;

extern List *list_unique_columns(Relation rel);

#endif
