/*
 * row_file.h
 *	  Rows of codes in a temporary file, written once and read in their order any number of times.
 */
#ifndef COD3_ROW_FILE_H
#define COD3_ROW_FILE_H

#include "engine/clusters.h"
#include "support/budget.h"

typedef struct RowFile
{
	Budget *budget;
	int nfields;
	int64 nrows;   /* at most MAX_ROWS */
	bool numbered; /* does each row bring the number that it had in another file? */
	struct RowStore *store;
} RowFile;

/* A place in a file.  It holds no resource, and a copy goes on from the same place. */
typedef struct RowCursor
{
	RowFile *file;
	int64 row; /* the next to be read */

	/* The block that holds that row, or one before it. */
	int64 block_offset;
	int64 block_row;
} RowCursor;

/* What another process needs to read a file. */
typedef struct RowFileHandle RowFileHandle;

extern RowFile *row_file_create(Budget *budget, int nfields, bool numbered, Size block_size,
								Size max_resident);
extern RowFile *row_file_create_beside(const RowFile *other);
extern void row_file_widen(RowFile *file, int nfields);
extern void row_file_append(RowFile *file, const Code *row);
extern void row_file_append_from(RowFile *file, Code *const *columns, RowId row);
extern void row_file_append_columns(RowFile *file, Code *const *columns, RowId nrows);
extern RowCursor row_file_allow_recoding(RowFile *file, int field);
extern bool row_file_leave_memory(RowFile *file);
extern void row_file_finish(RowFile *file);
extern void row_file_recode(RowCursor from, int64 end, int field, Code base, const Code *new_codes,
							Code count);
extern void row_file_arrange(RowFile *file, int nfields, const int *sources);
extern void row_file_close(RowFile *file);

extern Size row_file_handle_size(const RowFile *file);
extern bool row_file_share(RowFile *file, RowFileHandle *handle);
extern RowFile *row_file_open_shared(Budget *budget, RowFileHandle *handle);

extern bool row_file_is_constant(const RowFile *file, int field);
extern Code row_file_max_code(const RowFile *file, int field);
extern RowId row_file_read(RowCursor *cursor, Code *const *columns, RowId at, RowId count);

/* To skip rows, raise the cursor's "row". */
static inline RowCursor
row_file_start(RowFile *file)
{
	return (RowCursor){file};
}

#endif
