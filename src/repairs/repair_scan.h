/*
 * repair_scan.h
 *	  Suggests repairs for all rows of a source.
 */
#ifndef COD3_REPAIR_SCAN_H
#define COD3_REPAIR_SCAN_H

#include "repairs/row_locator.h"

/*
 * Gets each row in turn, in a memory context that is then reset.  Its "key" has the values of the
 * kept extras.
 */
typedef void (*RowVisitor)(void *arg, const SuggestedRow *target, const bool *nulls);

typedef struct RepairScan
{
	Source *source;
	RuleChoice choice;
	double min_confidence;
	RepairKinds kinds;
	int first_kept; /* the extras from this position on are handed back with each row */

	RowVisitor preview; /* if set, gets all rows first, without suggestions */
	RowVisitor visit;
	void *arg;
} RepairScan;

extern void run_repair_scan(const RepairScan *scan);

#endif
