/*
 * scan.h
 *	  Reads a scope's rows with an ordinary query.
 */
#ifndef COD3_SCAN_H
#define COD3_SCAN_H

#include "rows/column_reader.h"
#include "rows/scan_query.h"

#define SINK_ROWS_PER_POLL 1024

extern int64 scan_rows(const Scope *scope, const ScanRequest *request, RowSink sink);
extern int64 scan_count(const Scope *scope, const ScanRequest *request);
extern uint64 scans_started(void);

/* Like scan_rows, a few rows at a time. */
typedef struct RowScan RowScan;
typedef void (*BatchCallback)(void *arg, const ColumnBatch *batch);

extern RowScan *scan_open(const Scope *scope, const ScanRequest *request, RowSink sink);
extern void scan_allow_batches(RowScan *scan, BatchCallback accept_batch);
extern void scan_call_at_end(RowScan *scan, void (*at_end)(void *arg));
extern bool scan_more(RowScan *scan, long count);
extern void scan_close(RowScan *scan);

extern TupleDesc scope_row_descriptor(const Scope *scope);

#endif
