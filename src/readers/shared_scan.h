/*
 * shared_scan.h
 *	  Feeds several sources of one table from one scan.
 */
#ifndef COD3_SHARED_SCAN_H
#define COD3_SHARED_SCAN_H

#include "rows/source.h"

typedef struct ScanShare
{
	Source *source;
	RowSink sink;
} ScanShare;

extern void scan_for_all(const List *shares);

#endif
