/*
 * early_rows.h
 *	  Finds the few rows that keep a table from lying in the order of a window's key.
 */
#ifndef COD3_EARLY_ROWS_H
#define COD3_EARLY_ROWS_H

#include "rows/scan_query.h"
#include "window/spec.h"

/* The rows that lie before one with a lesser key. */
typedef struct EarlyRows
{
	int64 *numbers; /* ascending, and counted from 0 among the rows that have a key */
	Size count;
} EarlyRows;

extern bool find_early_rows(const Scope *keys, const WindowSpec *spec, const ScanRequest *request,
							Size limit, EarlyRows *early);

#endif
