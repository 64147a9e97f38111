/*
 * joined_values.h
 *	  Finds a cell that holds its own value and that of an empty cell beside it.
 */
#ifndef COD3_JOINED_VALUES_H
#define COD3_JOINED_VALUES_H

#include "repairs/coded_table.h"

/* How two cells of a row should be. */
typedef struct Split
{
	int full; /* the field that has both values */
	int empty;
	Code kept;
	Code moved;
	double confidence;
} Split;

typedef struct JoinedValues JoinedValues;

extern JoinedValues *joined_values_create(Budget *budget, CodedTable *table, bool for_arrivals);
extern bool find_split(JoinedValues *joined, const Code *row, Split *split);

#endif
