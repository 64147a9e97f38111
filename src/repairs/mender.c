/*
 * mender.c
 *	  Makes in a row, or in a whole table, the repairs that need no rule.
 *
 * First placeholders become NULL, and strays are written in their field's style.  Then a cell that
 * holds two values gives one to an empty cell, which may be one that had a placeholder.
 */
#include "compat.h"

#include "utils/memutils.h"

#include "coded/paged_columns.h"
#include "repairs/mender.h"
#include "support/progress.h"

/* The rules see no placeholder, but a stray that is not more likely wrong than right stays. */
static Code
mended_value(CellRepairs *cells, int field, Code code)
{
	Replacement replacement = cell_replacement(cells, field, code);

	return replacement.code == NULL_CODE || replacement.confidence >= DEFAULT_MIN_CONFIDENCE
			   ? replacement.code
			   : code;
}

/* Mends a copy of a row, and returns whether that took a split.  This leaks memory. */
bool
mend_row(const Mender *mender, const Code *row, Code *mended, Split *split)
{
	memcpy(mended, row, mender->nfields * sizeof(Code));
	for (int i = 0; i < mender->nconcerned; i++)
	{
		int field = mender->concerned[i];

		mended[field] = mended_value(mender->cells, field, row[field]);
	}
	if (mender->joined == NULL || !find_split(mender->joined, mended, split))
		return false;
	mended[split->full] = split->kept;
	mended[split->empty] = split->moved;
	return true;
}

/* A mended table shares with the original those columns in which nothing has changed. */
static void
set_mended_cell(CodedTable *mended, const CodedTable *original, int field, RowId row, Code code)
{
	PagedArray **column = &mended->columns.arrays[field];

	if (paged_word(*column, row) == code)
		return;
	if (*column == original->columns.arrays[field])
	{
		*column = paged_array_copy(mended->pager, *column, mended->columns.nrows);
		columns_note_arrays(&mended->columns, mended->budget);
	}
	paged_set_word(*column, row, code);
	mended->columns.ncodes = Max(mended->columns.ncodes, (size_t) code + 1);
}

static void
mend_cells(const Mender *mender, CodedTable *mended, const CodedTable *original)
{
	for (int i = 0; i < mender->nconcerned; i++)
	{
		int field = mender->concerned[i];

		if (!cell_repairs_found(mender->cells, field))
			continue;
		for (RowId row = 0; row < original->columns.nrows; row++)
		{
			set_mended_cell(
				mended, original, field, row,
				mended_value(mender->cells, field, coded_table_code(original, field, row)));
			spend(&mended->runtime, 4);
		}
	}
}

static void
split_cells(const Mender *mender, CodedTable *mended, const CodedTable *original)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 row", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Code row[MAX_FIELDS];
	Split split;

	for (RowId number = 0; number < mended->columns.nrows; number++)
	{
		spend(&mended->runtime, 10 + mended->columns.nfields);
		coded_table_get_row(mended, number, row);
		if (find_split(mender->joined, row, &split))
		{
			set_mended_cell(mended, original, split.full, number, split.kept);
			set_mended_cell(mended, original, split.empty, number, split.moved);
		}
		MemoryContextReset(scratch);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

/* Sets up a mender in the budget, and returns a mended copy of the table in the table's own. */
CodedTable *
mend_table(Mender *mender, Budget *budget, CodedTable *table, MendingOptions options)
{
	CodedTable *mended = coded_table_of_columns(table->budget, table, table->columns.nfields,
												table->columns.nrows, table->columns.arrays);

	progress_phase("judging values", UNKNOWN_TOTAL);
	*mender = (Mender){table->columns.nfields, cell_repairs_create(budget, table, options)};
	mender->concerned = budget_resize(budget, NULL, (table->columns.nfields + 1) * sizeof(int));
	for (int field = 0; field < table->columns.nfields; field++)
		if (cell_repairs_concern(mender->cells, field))
			mender->concerned[mender->nconcerned++] = field;

	mended->encoder = table->encoder;
	mended->runtime = table->runtime;
	mend_cells(mender, mended, table);
	if (!options.only_placeholders)
		mender->joined = joined_values_create(budget, mended, options.for_arrivals);
	if (mender->joined != NULL)
		split_cells(mender, mended, table);
	return mended;
}
