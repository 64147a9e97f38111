/*
 * cleaned_rows.h
 *	  A source's rows as they would be after their repairs.
 */
#ifndef COD3_CLEANED_ROWS_H
#define COD3_CLEANED_ROWS_H

#include "repairs/repair_scan.h"

/* The sink gets a value for each attribute of the relation, and NULL for a dropped one. */
extern void read_cleaned_rows(RepairScan scan, RowSink sink);

#endif
