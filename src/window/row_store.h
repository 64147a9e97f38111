/*
 * row_store.h
 *	  The rows that a window holds, in the order of their keys.
 */
#ifndef COD3_ROW_STORE_H
#define COD3_ROW_STORE_H

#include "support/budget.h"
#include "window/range.h"

typedef struct RowStore RowStore;

/* Keys are as a Bound has them: microseconds, for a window with a size. */
extern RowStore *row_store_create(Budget *budget, const Scope *scope);
extern int row_store_compare(RowStore *store, Datum a, Datum b);
extern void row_store_set_bound(const RowStore *store, Bound *bound, Bound value);

extern void row_store_change(RowStore *store, Datum key, const Datum *values, const bool *nulls,
							 int64 copies);
extern void row_store_evict_lowest(RowStore *store, RowSink sink);
extern void row_store_send_all(RowStore *store, RowSink sink);
extern void row_store_drop_values(RowStore *store, int position, int count);
extern void row_store_shrink(RowStore *store);

extern TupleDesc row_store_descriptor(const RowStore *store);
extern int64 row_store_size(const RowStore *store);
extern bool row_store_lowest(const RowStore *store, Datum *key, int64 *nrows);
extern bool row_store_greatest_up_to(RowStore *store, Datum limit, Datum *key);

#endif
