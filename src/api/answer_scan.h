/*
 * answer_scan.h
 *	  A scan that makes the rows of an exact answer as they are asked for.
 */
#ifndef COD3_ANSWER_SCAN_H
#define COD3_ANSWER_SCAN_H

#include "nodes/execnodes.h"

#include "api/answer_rows.h"

extern bool answer_scan_take(const ReturnSetInfo *call, Budget *budget, const Answer *answer,
							 const SetList *entries, bool keys);

#endif
