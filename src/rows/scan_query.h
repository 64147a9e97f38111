/*
 * scan_query.h
 *	  Plans the query behind a scan.
 */
#ifndef COD3_SCAN_QUERY_H
#define COD3_SCAN_QUERY_H

#include "nodes/params.h"
#include "nodes/plannodes.h"

#include "rows/scan.h"

/* What stands for the query's text, as in the log. */
#define SCAN_QUERY_TEXT "cod3: reading rows"

extern PlannedStmt *scan_query_plan(const Scope *scope, const ScanRequest *request,
									ParamListInfo poll, bool parallel);

#endif
