/*
 * paged_columns.c
 *	  Rows of codes as one paged array for each field.
 */
#include "compat.h"

#include "coded/paged_columns.h"
#include "coded/row_batch.h"
#include "support/progress.h"

/* Rows are read in batches that take this part of the limit, or are that long. */
#define BATCH_SHARE 32
#define MAX_BATCH_ROWS 8192

/* After its arrays have changed, gives the columns "codes" if all those are plain, or takes it. */
void
columns_note_arrays(Columns *columns, Budget *budget)
{
	columns->codes = budget_resize(budget, columns->codes, (columns->nfields + 1) * sizeof(Code *));
	for (int field = 0; field < columns->nfields; field++)
	{
		const PagedArray *array = columns->arrays[field];

		if (array != NULL && array->pages.npages > 0)
		{
			columns->codes = budget_resize(budget, columns->codes, 0);
			return;
		}
		columns->codes[field] = array != NULL ? (Code *) array->flat : NULL;
	}
}

/* The columns are freed with the pager. */
Columns
columns_read(Pager *pager, RowFile *rows)
{
	Budget *budget = pager->budget;
	Size row_size = Max(rows->nfields, 1) * sizeof(Code);
	Columns columns = {rows->nfields, (RowId) rows->nrows, .ncodes = 1};
	RowCursor cursor = row_file_start(rows);
	RowBatch *batch;

	if (!pager_make_room(pager, row_size * columns.nrows))
	{
		row_file_leave_memory(rows);
		pager->is_paging |= !pager_make_room(pager, row_size * columns.nrows);
	}
	batch = row_batch_create(
		budget, rows->nfields, NULL, false,
		Min(budget_limit(budget) / BATCH_SHARE / row_size, Min(columns.nrows, MAX_BATCH_ROWS)) + 1);
	columns.arrays = budget_resize(budget, NULL, (columns.nfields + 1) * sizeof(PagedArray *));
	for (int field = 0; field < columns.nfields; field++)
	{
		columns.arrays[field] = paged_array_create(pager, sizeof(Code), columns.nrows);
		columns.ncodes = Max(columns.ncodes, (Size) row_file_max_code(rows, field) + 1);
	}

	progress_phase("arranging columns", columns.nrows);
	for (Size done = 0; row_batch_fill(batch, &cursor); done += batch->nrows, batch->nrows = 0)
	{
		for (int field = 0; field < columns.nfields; field++)
			paged_write(columns.arrays[field], done, batch->nrows, batch->codes[field]);
		progress_advance(batch->nrows);
		budget_poll(budget);
	}
	row_batch_free(batch);
	columns_note_arrays(&columns, budget);
	return columns;
}
