/*
 * parallel_scan.h
 *	  Has parallel workers read and code a scan's rows.
 */
#ifndef COD3_PARALLEL_SCAN_H
#define COD3_PARALLEL_SCAN_H

#include "executor/execdesc.h"

#include "rows/coded_part.h"

extern bool parallel_scan_run(QueryDesc *query, Budget *budget, const CodeSink *sink, int64 *nrows);

#endif
