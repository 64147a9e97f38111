/*
 * scan.h
 *	  Reads a scope's rows with an ordinary query.
 */
#ifndef COD3_SCAN_H
#define COD3_SCAN_H

#include "rows/scope.h"
#include "support/budget.h"

typedef struct ScanOrder
{
	int position; /* in a row, of the value to sort by */
	bool descending;
	int64 limit;  /* the most rows wanted; 0 for all */
	int64 offset; /* with a limit, how many to pass over first */
} ScanOrder;

typedef struct ScanRequest
{
	Budget *budget;
	int64 sample_rows;		/* 0 for all rows */
	uint64 stop_after;		/* the most rows to read; 0 for no limit */
	Expr *condition;		/* to be met besides the scope's filter, or NULL */
	const ScanOrder *order; /* or NULL */
	bool any_order;			/* is the result the same whatever order the rows come in? */
} ScanRequest;

extern int64 scan_rows(const Scope *scope, const ScanRequest *options, RowSink sink);

/* The same, a few rows at a time. */
typedef struct RowScan RowScan;

extern RowScan *scan_open(const Scope *scope, const ScanRequest *request, RowSink sink);
extern bool scan_more(RowScan *scan, long count);
extern void scan_close(RowScan *scan);

extern TupleDesc scope_row_descriptor(const Scope *scope);

#endif
