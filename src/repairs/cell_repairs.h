/*
 * cell_repairs.h
 *	  The repairs that a value needs whatever the rest of its row holds.
 */
#ifndef COD3_CELL_REPAIRS_H
#define COD3_CELL_REPAIRS_H

#include "repairs/column_limits.h"
#include "repairs/suggester.h"

typedef struct CellRepairs CellRepairs;

typedef struct MendingOptions
{
	bool only_placeholders;
	bool for_arrivals; /* will there be values that the table does not have? */
} MendingOptions;

/* What a value should be.  With no confidence it is the value itself. */
typedef struct Replacement
{
	Code code; /* NULL_CODE for a placeholder */
	double confidence;
} Replacement;

extern CellRepairs *cell_repairs_create(Budget *budget, CodedTable *table, MendingOptions options);
extern bool cell_repairs_concern(const CellRepairs *cells, int field);
extern bool cell_repairs_found(const CellRepairs *cells, int field);
extern Replacement cell_replacement(CellRepairs *cells, int field, Code code);
extern const ColumnLimits *cell_limits(CellRepairs *cells, int field);
extern void cell_repairs_forget_limits(CellRepairs *cells);
extern bool field_takes_any_text(const Encoder *encoder, int field);

#endif
