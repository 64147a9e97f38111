/*
 * store.h
 *	  The rows that a window holds, in the order of their keys.
 */
#ifndef COD3_STORE_H
#define COD3_STORE_H

#include "support/budget.h"
#include "window/range.h"

typedef struct RowStore RowStore;

/* Keys are as a Bound has them: microseconds, for a window with a size. */
extern RowStore *store_create(Budget *budget, const Scope *scope);
extern int store_compare(RowStore *store, Datum a, Datum b);
extern void store_set_bound(const RowStore *store, Bound *bound, Bound value);

extern void store_change(RowStore *store, Datum key, const Datum *values, const bool *nulls,
						 int64 copies);
extern void store_evict_lowest(RowStore *store, RowSink sink);
extern void store_shrink(RowStore *store);

extern int64 store_size(const RowStore *store);
extern bool store_lowest(const RowStore *store, Datum *key, int64 *nrows);
extern bool store_greatest_up_to(RowStore *store, Datum limit, Datum *key);

#endif
