/*
 * cell.h
 *	  A field with a value, as text and as SQL.
 *
 * All of these need a transaction.  Under pin_expression_settings, their SQL means the same in any
 * session.
 */
#ifndef COD3_CELL_H
#define COD3_CELL_H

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

extern char *indexable_sql(const ScopeColumn *column, const List *steps);
extern char *cell_match_sql(const Cell *cell);
extern char *cell_search_sql(const Cell *cell);
extern char *cell_guard_sql(const Cell *cell);
extern char *cells_assignment_sql(List *cells);
extern char *join_conditions(const List *conditions);

#endif
