/*
 * scan_query.h
 *	  Plans the query behind a scan.
 */
#ifndef COD3_SCAN_QUERY_H
#define COD3_SCAN_QUERY_H

#include "nodes/params.h"
#include "nodes/plannodes.h"

#include "rows/scope.h"
#include "support/budget.h"

typedef struct ScanOrder
{
	int position; /* in a row, of the value to sort by */
	bool descending;
	int64 limit;  /* the most rows wanted; 0 for all */
	int64 offset; /* with a limit, how many to pass over first */
} ScanOrder;

#define EVERY_ROW 0

typedef struct ScanRequest
{
	Budget *budget;
	double share;			/* the chance of each row to be read, or EVERY_ROW; see sample.c */
	uint64 stop_after;		/* the most rows to read; 0 for no limit */
	Expr *condition;		/* to be met besides the scope's filter, or NULL */
	const ScanOrder *order; /* or NULL */
	bool whole_pages;		/* is the share a page's chance, for all its rows? */

	/* If set, rows may be read by parallel workers or in batches, and then go here instead. */
	const struct ScanPartSink *parts;
} ScanRequest;

/* What stands for the query's text, as in the log. */
#define SCAN_QUERY_TEXT "cod3: reading rows"

extern PlannedStmt *scan_query_plan(const Scope *scope, const ScanRequest *request,
									ParamListInfo poll, bool *is_parallel_safe);

#endif
