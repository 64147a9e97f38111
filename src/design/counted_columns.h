/*
 * counted_columns.h
 *	  Hands columns of any length to the counting of unique combinations.
 */
#ifndef COD3_COUNTED_COLUMNS_H
#define COD3_COUNTED_COLUMNS_H

#include "engine/clusters.h"
#include "schema/combination_counter.h"
#include "spill/pager.h"

extern RowId count_nulls(const Columns *columns, int field);
extern UniqueRequest counted_columns_begin(Pager *pager, const Columns *columns, const List *fields,
										   int max_size);
extern void counted_columns_end(const UniqueRequest *request);

#endif
