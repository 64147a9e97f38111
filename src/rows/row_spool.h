/*
 * row_spool.h
 *	  A scope's rows, set aside to be given to a sink later.
 */
#ifndef COD3_ROW_SPOOL_H
#define COD3_ROW_SPOOL_H

#include "rows/row.h"
#include "rows/scope.h"
#include "support/budget.h"

typedef struct RowSpool RowSpool;

extern RowSpool *row_spool_create(Budget *budget, const Scope *scope);
extern void row_spool_add(RowSpool *spool, const Row *row);
extern void row_spool_feed(RowSpool *spool, RowSink sink);
extern void row_spool_close(RowSpool *spool);

#endif
