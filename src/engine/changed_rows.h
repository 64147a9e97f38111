/*
 * changed_rows.h
 *	  Copies the graph's rows into columns, with those that came and went set apart.
 */
#ifndef COD3_CHANGED_ROWS_H
#define COD3_CHANGED_ROWS_H

#include "clusters.h"
#include "validation_graph.h"

/* The rows that stayed come first, then those that were inserted, and last the deleted ones. */
typedef struct ChangedRows
{
	Columns columns;
	PathId *paths; /* by row */
	RowId first_inserted;
	RowId first_deleted;
} ChangedRows;

extern ChangedRows changed_rows_copy(const ValidationGraph *graph, const uint32_t *former_copies,
									 PathId nformer);
extern void changed_rows_free(Runtime *runtime, ChangedRows *rows);

/* The present rows alone, as if all of them had just been inserted.  No codes are copied. */
static inline ChangedRows
changed_rows_present(const ChangedRows *rows)
{
	ChangedRows present = {rows->columns, rows->paths, 0, rows->first_deleted};

	present.columns.nrows = rows->first_deleted;
	return present;
}

#endif
