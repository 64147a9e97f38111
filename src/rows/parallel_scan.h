/*
 * parallel_scan.h
 *	  Has parallel workers read a scan's rows, and takes what they make of them in table order.
 */
#ifndef COD3_PARALLEL_SCAN_H
#define COD3_PARALLEL_SCAN_H

#include "rows/column_reader.h"
#include "rows/scope.h"
#include "support/budget.h"

/* Takes the parts of one kind; see coded_part.h and counted_part.h. */
typedef struct ScanPartSink
{
	const char *entry;							/* of the workers that write them */
	void (*merge)(void *arg, const char *part); /* may leak into the current memory context */
	void *arg;

	/* If set, it takes plain batches that this process has read, and may leak likewise. */
	void (*accept_batch)(void *arg, const ColumnBatch *batch);
} ScanPartSink;

struct _DestReceiver;

extern bool part_sink_read_batch(ScanPartSink sink, ColumnReader *reader,
								 struct _DestReceiver *dest, MemoryContext scratch, int64 *nrows);
extern bool parallel_scan_run(struct QueryDesc *query, const Scope *scope, Budget *budget,
							  ScanPartSink sink, int64 *nrows);

#endif
