/*
 * sample.h
 *	  Draws a seeded random sample of a scope's rows.
 */
#ifndef COD3_SAMPLE_H
#define COD3_SAMPLE_H

#include "rows/scan.h"

extern double sample_frame_size(Oid relid);
extern int64 sample_scan(const Scope *scope, const ScanRequest *request, int64 size,
						 double frame_size, RowSink sink);

#endif
