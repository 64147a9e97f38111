/*
 * row_batch.c
 *	  Some rows of a file in memory, as columns that the engine's clusters can split.
 */
#include "compat.h"

#include "port/pg_bitutils.h"

#include "coded/row_batch.h"

#define ROWS_PER_POLL 65536

typedef struct CodeSlot
{
	Code code; /* NULL_CODE in a free slot */
	Code compacted;
} CodeSlot;

/* The most memory that a row takes, with its number, if all fields that are read are compacted. */
Size
row_batch_row_size(int nfields_read)
{
	return (2 * nfields_read + 1) * sizeof(Code) + 3 * sizeof(CodeSlot);
}

/* It reads only "fields", or with NULL all. */
RowBatch *
row_batch_create(Budget *budget, int nfields, const FieldWord *fields, bool numbered,
				 RowId capacity)
{
	Budget *own = budget_within(budget);
	RowBatch *batch = budget_resize(own, NULL, sizeof(RowBatch));
	Size array_size = (nfields + 1) * sizeof(Code *);
	int ncolumns = numbered + (fields != NULL ? set_size(SET_WORDS(nfields), fields) : nfields);
	Code *space;

	*batch = (RowBatch){own,
						nfields,
						.capacity = Max(capacity, 1),
						.codes = budget_zeroed(own, array_size),
						.columns = {nfields, .codes = budget_zeroed(own, array_size)},
						.compacted = budget_zeroed(own, array_size)};
	space = budget_resize(own, NULL, (Size) ncolumns * batch->capacity * sizeof(Code));
	for (int field = 0; field <= nfields; field++)
		if (field < nfields ? fields == NULL || set_has(fields, field) : numbered)
		{
			batch->codes[field] = space;
			space += batch->capacity;
		}
	return batch;
}

/* Appends as many rows as there is room for.  Returns false if that was none. */
bool
row_batch_fill(RowBatch *batch, RowCursor *cursor)
{
	RowId count = row_file_read(cursor, batch->codes, batch->nrows, batch->capacity - batch->nrows);

	batch->nrows += count;
	return count > 0;
}

/* Fills an empty batch with runs of neighbouring rows, spread evenly over the file. */
void
row_batch_sample(RowBatch *batch, RowFile *file, RowId run)
{
	RowCursor cursor = row_file_start(file);

	while (batch->nrows < batch->capacity && cursor.row < file->nrows)
	{
		batch->nrows += row_file_read(&cursor, batch->codes, batch->nrows,
									  Min(run, batch->capacity - batch->nrows));
		cursor.row =
			Max(cursor.row, (int64) ((uint64) file->nrows * batch->nrows / batch->capacity));
	}
}

/* Drops the other rows. */
void
row_batch_keep(RowBatch *batch, const bool *keep)
{
	RowId nrows = batch->nrows;

	for (int field = 0; field <= batch->nfields; field++)
	{
		Code *codes = batch->codes[field];
		RowId count = 0;

		for (RowId row = 0; codes != NULL && row < nrows; row++)
		{
			codes[count] = codes[row];
			count += keep[row];
		}
		budget_poll(batch->budget);
	}
	for (RowId row = 0; row < nrows; row++)
		batch->nrows -= !keep[row];
}

static inline int
slot_bits(RowId nrows)
{
	return (int) pg_ceil_log2_64((uint64) nrows * 3 / 2 + 2);
}

static bool
has_small_codes(const RowBatch *batch, const Code *codes)
{
	for (RowId row = 0; row < batch->nrows; row++)
		if (codes[row] > batch->capacity)
			return false;
	return true;
}

static Code *
compact_field(RowBatch *batch, int field)
{
	int bits = slot_bits(batch->nrows);
	uint64 mask = (UINT64CONST(1) << bits) - 1;
	const Code *codes = batch->codes[field];
	Code last = NULL_CODE;
	CodeSlot *slots;
	Code *compacted;

	if (batch->slots == NULL)
		batch->slots =
			budget_resize(batch->budget, NULL, sizeof(CodeSlot) << slot_bits(batch->capacity));
	if (batch->compacted[field] == NULL)
		batch->compacted[field] =
			budget_resize(batch->budget, NULL, batch->capacity * sizeof(Code));
	slots = memset(batch->slots, 0, sizeof(CodeSlot) << bits);
	compacted = batch->compacted[field];

	/* NULL_CODE stops at the first free slot, which says that it stays as it is. */
	for (RowId row = 0; row < batch->nrows; row++)
	{
		Code code = codes[row];
		uint64 at = code * UINT64CONST(0x9E3779B97F4A7C15) >> (64 - bits);

		while (slots[at].code != code && slots[at].code != NULL_CODE)
			at = (at + 1) & mask;
		if (slots[at].code != code)
			slots[at] = (CodeSlot){code, ++last};
		compacted[row] = slots[at].compacted;
		if (row % ROWS_PER_POLL == 0)
			budget_poll(batch->budget);
	}
	return compacted;
}

/*
 * Returns the rows with codes for "fields", or with NULL for all, that are small enough to split
 * by. Those need not keep their order.  Other fields have the file's codes, and can only be
 * compared. The result lasts until the batch changes.
 */
const Columns *
row_batch_compact(RowBatch *batch, const FieldWord *fields)
{
	batch->columns.nrows = batch->nrows;
	batch->columns.ncodes = (size_t) batch->capacity + 1;
	for (int field = 0; field < batch->nfields; field++)
	{
		Code *codes = batch->codes[field];
		bool stays = codes == NULL || (fields != NULL && !set_has(fields, field)) ||
					 has_small_codes(batch, codes);

		batch->columns.codes[field] = stays ? codes : compact_field(batch, field);
		budget_poll(batch->budget);
	}
	return &batch->columns;
}

void
row_batch_free(RowBatch *batch)
{
	budget_release(batch->budget);
}
