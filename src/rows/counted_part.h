/*
 * counted_part.h
 *	  Rows or values whose copies a parallel worker has counted, on their way to the leader.
 */
#ifndef COD3_COUNTED_PART_H
#define COD3_COUNTED_PART_H

#include "rows/parallel_scan.h"

/* Takes rows apart into their columns' values.  It gets no NULLs, and may leak as a RowSink may. */
typedef struct ValueSink
{
	void (*accept)(void *arg, int position, Datum value, int64 copies);
	void (*count_rows)(void *arg, int64 nrows);
	void *arg;
} ValueSink;

extern ScanPartSink counted_rows_sink(RowSink *sink);
extern ScanPartSink counted_values_sink(ValueSink *sink);

#endif
