/*
 * scan.h
 *	  Reads a scope's rows with an ordinary query.
 */
#ifndef COD3_SCAN_H
#define COD3_SCAN_H

#include "rows/budget.h"
#include "rows/scope.h"

typedef struct ScanRequest
{
	Budget *budget;
	int64 sample_rows; /* 0 for all rows */
	uint64 stop_after; /* the most rows to read; 0 for no limit */
} ScanRequest;

extern int64 scan_rows(const Scope *scope, const ScanRequest *options, RowSink sink);
extern TupleDesc scope_row_descriptor(const Scope *scope);

#endif
