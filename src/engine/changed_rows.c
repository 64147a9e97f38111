/*
 * changed_rows.c
 *	  Copies the graph's rows into columns, with those that came and went set apart.
 */
#include "changed_rows.h"

/* So many rows are copied a field at a time, while they are in the cache. */
#define BLOCK_ROWS 256

static void
fill_columns(const ValidationGraph *graph, const PathId *paths, Columns *columns)
{
	size_t nfields = columns->nfields;
	Code greatest = NULL_CODE;

	for (size_t start = 0; start < columns->nrows; start += BLOCK_ROWS)
	{
		size_t end = LESSER(start + BLOCK_ROWS, columns->nrows);

		for (size_t field = 0; field < nfields; field++)
		{
			const Code *from = graph->store.codes + field;
			Code *to = columns->codes[field];

			for (size_t row = start; row < end; row++)
			{
				to[row] = from[paths[row] * nfields];
				greatest = GREATER(greatest, to[row]);
			}
		}
		spend(graph->runtime, BLOCK_ROWS * (1 + nfields));
	}
	columns->ncodes = (size_t) greatest + 1;
}

/*
 * Compares the rows with an earlier state, in which the first "nformer" paths had so many copies
 * and the others none.  No delete may be waiting for its insert.
 */
ChangedRows
changed_rows_copy(const ValidationGraph *graph, const uint32_t *former_copies, PathId nformer)
{
	Runtime *runtime = graph->runtime;
	ChangedRows rows = {.columns.nfields = graph->store.nfields};
	size_t nkept = 0;
	size_t nrows = (size_t) graph->nrows;
	size_t next_kept = 0;
	size_t next_inserted;
	size_t next_deleted;
	PathId *paths;

	for (PathId path = 0; path < nformer; path++)
	{
		size_t kept = LESSER(former_copies[path], (size_t) graph->copies[path]);

		nkept += kept;
		nrows += former_copies[path] - kept;
		spend(runtime, 1);
	}

	/* A request that no host can meet stands in for running out of row ids. */
	paths = runtime_resize(runtime, NULL, nrows <= MAX_ROWS ? nrows : SIZE_MAX, sizeof(PathId));
	next_inserted = rows.first_inserted = (RowId) nkept;
	next_deleted = rows.first_deleted = (RowId) graph->nrows;
	for (PathId path = 0; path < graph->npaths; path++)
	{
		int64_t before = path < nformer ? former_copies[path] : 0;
		int64_t now = graph->copies[path];

		for (int64_t copy = 0; copy < GREATER(before, now); copy++)
		{
			paths[copy >= before ? next_inserted++
				  : copy >= now	 ? next_deleted++
								 : next_kept++] = path;
			spend(runtime, 2);
		}
	}

	rows.columns.nrows = (RowId) nrows;
	rows.columns.codes = runtime_resize(runtime, NULL, rows.columns.nfields, sizeof(Code *));
	for (int field = 0; field < rows.columns.nfields; field++)
		rows.columns.codes[field] = runtime_resize(runtime, NULL, nrows, sizeof(Code));
	fill_columns(graph, paths, &rows.columns);
	rows.paths = paths;
	return rows;
}

void
changed_rows_free(Runtime *runtime, ChangedRows *rows)
{
	for (int field = 0; field < rows->columns.nfields; field++)
		runtime_free(runtime, rows->columns.codes[field]);
	runtime_free(runtime, rows->columns.codes);
	runtime_free(runtime, rows->paths);
}
