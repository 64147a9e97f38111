/*
 * row_batch.h
 *	  Some rows of a file in memory, as columns that the engine's clusters can split.
 */
#ifndef COD3_ROW_BATCH_H
#define COD3_ROW_BATCH_H

#include "coded/row_file.h"

typedef struct RowBatch
{
	Budget *budget; /* its own */
	int nfields;
	RowId nrows;
	RowId capacity;

	/* The file's codes by field, NULL for one that is not read; and after those, row numbers. */
	Code **codes;

	/* See row_batch_compact. */
	Columns columns;
	Code **compacted;
	struct CodeSlot *slots;
} RowBatch;

extern Size row_batch_row_size(int nfields_read);
extern RowBatch *row_batch_create(Budget *budget, int nfields, const FieldWord *fields,
								  bool numbered, RowId capacity);
extern bool row_batch_fill(RowBatch *batch, RowCursor *cursor);
extern void row_batch_sample(RowBatch *batch, RowFile *file, RowId run);
extern void row_batch_keep(RowBatch *batch, const bool *keep);
extern const Columns *row_batch_compact(RowBatch *batch, const FieldWord *fields);
extern void row_batch_free(RowBatch *batch);

#endif
