/*
 * row_key.h
 *	  A row's replica identity as bytes, and the row that a snapshot sees for those.
 */
#ifndef COD3_ROW_KEY_H
#define COD3_ROW_KEY_H

#include "access/genam.h"
#include "executor/tuptable.h"
#include "utils/rel.h"

#include "fields/dictionary.h"

/* A replica identity's index and its columns in the table. */
typedef struct KeyShape
{
	Oid index; /* InvalidOid if there is none */
	int ncolumns;
	AttrNumber attnums[INDEX_MAX_KEYS];
} KeyShape;

typedef struct RowFinder RowFinder;

extern bool index_is_btree(Oid index);
extern KeyShape row_key_shape(Oid index);
extern Image row_key_of(const KeyShape *shape, TupleDesc descriptor, HeapTuple tuple,
						HeapTuple former);

extern RowFinder *row_finder_open(Relation leaf, Oid index, Snapshot snapshot);
extern HeapTuple row_finder_find(RowFinder *finder, Image key);
extern void row_finder_close(RowFinder *finder);

#endif
