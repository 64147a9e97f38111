/*
 * latest_rows.h
 *	  Decides what makes a row the latest of its business key.
 */
#ifndef COD3_LATEST_ROWS_H
#define COD3_LATEST_ROWS_H

#include "flatten/flat_relation.h"

extern void plan_latest_rows(FlatPlan *plan, const List *relations);

#endif
