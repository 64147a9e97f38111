/*
 * stored_order.h
 *	  Finds out whether a table's rows lie in the order of a window's key, and so need no sorting.
 */
#ifndef COD3_STORED_ORDER_H
#define COD3_STORED_ORDER_H

#include "rows/scan_query.h"

extern bool can_skip_sorting(const Scope *scope, const ScanRequest *request);

#endif
