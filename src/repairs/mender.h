/*
 * mender.h
 *	  Makes in a row, or in a whole table, the repairs that need no rule.
 */
#ifndef COD3_MENDER_H
#define COD3_MENDER_H

#include "repairs/cell_repairs.h"
#include "repairs/joined_values.h"

typedef struct Mender
{
	int nfields;
	CellRepairs *cells;
	int *concerned; /* the fields in which those may replace a value */
	int nconcerned;
	JoinedValues *joined; /* may be NULL */
} Mender;

extern CodedTable *mend_table(Mender *mender, Budget *budget, CodedTable *table,
							  MendingOptions options);
extern bool mend_row(const Mender *mender, const Code *row, Code *mended, Split *split);

#endif
