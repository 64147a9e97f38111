/*
 * cell.h
 *	  A field with a coded value, as text and as SQL.
 *
 * All of these need a transaction.  Under pin_expression_settings, their SQL means the same in any
 * session.
 */
#ifndef COD3_CELL_H
#define COD3_CELL_H

#include "fields/field_sql.h"
#include "rows/encoder.h"

typedef struct Cell
{
	const char *name;
	const ScopeColumn *column;
	const Coder *coder;
	Code code;
} Cell;

extern Cell cell_of(const Encoder *encoder, int field, Code code);
extern List *cell_steps(const Cell *cell);
extern char *cell_text(const Cell *cell);
extern char *cell_json(const Cell *cell);
extern FieldValue cell_value(const Cell *cell);
extern char *cells_assignment_sql(const List *cells);

#define cell_match_sql(cell) field_match_sql(cell_value(cell))
#define cell_search_sql(cell) field_search_sql(cell_value(cell))
#define cell_guard_sql(cell) field_guard_sql(cell_value(cell))

#endif
