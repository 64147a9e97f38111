/*
 * ordered_scan.h
 *	  Reads rows in the order of a window's key, without sorting if they lie nearly in that order.
 */
#ifndef COD3_ORDERED_SCAN_H
#define COD3_ORDERED_SCAN_H

#include "rows/scan.h"

extern RowScan *ordered_scan_open(const Scope *scope, Budget *budget, Expr *condition, RowSink sink,
								  BatchCallback accept_batch);

#endif
