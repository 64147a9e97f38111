/*
 * row_file.c
 *	  Rows of codes in a temporary file, written once and read in their order any number of times.
 *
 * The file is a run of blocks.  Each has a header, then the width of each column, and then the
 * columns one after another, so that a reader can skip those it does not need.  A column takes as
 * few bytes a code as its largest code in the block allows, and none if it is all NULL.  A block
 * lacks the columns that were added after it.  Nothing in memory grows with the number of blocks.
 *
 * Files that are written side by side can share one temporary file and its buffer, so that those
 * which wait to be read take next to no memory.  The blocks are therefore a chain of chunks.
 */
#include "compat.h"

#include "coded/packed_codes.h"
#include "coded/row_file.h"
#include "spill/chunk_chain.h"

#define MIN_BLOCK_ROWS 8

/* So many rows are recoded at a time. */
#define PIECE_ROWS 2048

#define NOT_READ (-1)

typedef struct BlockHeader
{
	int64 next; /* the offset of the next block */
	RowId nrows;
	int ncolumns;
	uint8 widths[MAX_FIELDS + 1]; /* only ncolumns are stored */
} BlockHeader;

#define HEADER_SIZE(ncolumns) (offsetof(BlockHeader, widths) + (ncolumns))

typedef struct StoredColumn
{
	Code least;
	Code greatest;
	int field; /* or NOT_READ */
	bool may_be_recoded;
} StoredColumn;

typedef struct SharedBytes
{
	ByteFile bytes;
	int nfiles;
} SharedBytes;

typedef struct RowStore
{
	SharedBytes *shared;
	ChunkChain blocks;

	int ncolumns; /* the fields as they were written, and last any numbers */
	StoredColumn *columns;
	int *sources; /* each field's column, or NULL if that has the same number */

	/* The rows of the next block, by column. */
	Size block_size;
	Code *pending;
	RowId npending;
	RowId capacity;
} RowStore;

struct RowFileHandle
{
	ByteFileHandle bytes;
	int nfields;
	int64 nrows;
	int64 first_block;
	int ncolumns;
	StoredColumn columns[FLEXIBLE_ARRAY_MEMBER];
};

static RowFile *
create_file(RowFile shape, SharedBytes *shared, Size block_size)
{
	RowFile *file = budget_resize(shape.budget, NULL, sizeof(RowFile));

	*file = (RowFile){shape.budget, .numbered = shape.numbered,
					  .store = budget_resize(shape.budget, NULL, sizeof(RowStore))};
	*file->store = (RowStore){shared, .block_size = block_size};
	shared->nfiles++;
	row_file_widen(file, shape.nfields);
	return file;
}

/* Rows are gathered in "block_size" bytes of memory, and the first "max_resident" stay there. */
RowFile *
row_file_create(Budget *budget, int nfields, bool numbered, Size block_size, Size max_resident)
{
	SharedBytes *shared = budget_resize(budget, NULL, sizeof(SharedBytes));

	*shared = (SharedBytes){{budget, max_resident}};
	return create_file((RowFile){budget, nfields, .numbered = numbered}, shared, block_size);
}

/* An empty file like another.  Their space on disk is freed when both have been closed. */
RowFile *
row_file_create_beside(const RowFile *other)
{
	return create_file(*other, other->store->shared, other->store->block_size);
}

/* Notes the range of a column's pending codes, and returns how many bytes each needs. */
static uint8
measure_column(StoredColumn *column, const Code *codes, RowId count)
{
	CodeRange range = code_range(codes, count);

	column->least = Min(column->least, range.least);
	column->greatest = Max(column->greatest, range.greatest);
	return column->may_be_recoded && range.greatest != NULL_CODE ? sizeof(Code)
																 : packed_width(range.greatest);
}

static inline Code *
pending_codes(const RowStore *store, int column)
{
	return store->pending + (Size) column * store->capacity;
}

static void
write_block(RowStore *store)
{
	ByteFile *bytes = &store->shared->bytes;
	BlockHeader header = {.nrows = store->npending, .ncolumns = store->ncolumns};
	int64 size = (int64) HEADER_SIZE(store->ncolumns);

	if (store->npending == 0)
		return;
	for (int i = 0; i < store->ncolumns; i++)
	{
		header.widths[i] =
			measure_column(&store->columns[i], pending_codes(store, i), header.nrows);
		size += (int64) header.widths[i] * header.nrows;
	}
	header.next = chunk_chain_link(bytes, &store->blocks, size);
	byte_file_append(bytes, &header, HEADER_SIZE(store->ncolumns));
	for (int i = 0; i < store->ncolumns; i++)
		packed_codes_append(bytes, header.widths[i], pending_codes(store, i), header.nrows);
	store->npending = 0;
}

/* Adds fields, in which the rows so far are NULL.  Not for a numbered file that has rows. */
void
row_file_widen(RowFile *file, int nfields)
{
	RowStore *store = file->store;
	int ncolumns = nfields + file->numbered;
	Size row_size = Max(ncolumns, 1) * sizeof(Code);

	Assert(nfields >= file->nfields && !(file->numbered && file->nrows > 0));
	write_block(store);
	store->columns =
		budget_resize(file->budget, store->columns, (ncolumns + 1) * sizeof(StoredColumn));
	for (int i = store->ncolumns; i < ncolumns; i++)
		store->columns[i] = (StoredColumn){file->nrows > 0 ? NULL_CODE : PG_UINT32_MAX, .field = i};
	store->ncolumns = ncolumns;
	file->nfields = nfields;

	/* Columns that lie whole pages apart would compete for the same lines of the cache. */
	store->capacity = Max(store->block_size / row_size, MIN_BLOCK_ROWS);
	if (store->capacity % 256 == 0)
		store->capacity -= 16;
	store->pending = budget_resize(file->budget, store->pending,
								   Max(store->block_size, store->capacity * row_size));
}

static inline void
count_rows(RowFile *file, RowId count)
{
	file->nrows += count;
	file->store->npending += count;
	if (unlikely(file->nrows > MAX_ROWS))
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("cannot analyze more than %u rows", MAX_ROWS),
				errhint("Analyze one partition at a time, or a part of the rows."));
	if (file->store->npending == file->store->capacity)
		write_block(file->store);
}

/* In a numbered file, the row's number follows its codes. */
void
row_file_append(RowFile *file, const Code *row)
{
	const RowStore *store = file->store;
	const Code *end = row + store->ncolumns;
	Size stride = store->capacity;

	for (Code *to = store->pending + store->npending; row < end; to += stride)
		*to = *row++;
	count_rows(file, 1);
}

/* The same for a row of some columns.  One that is missing stands for NULLs. */
void
row_file_append_from(RowFile *file, Code *const *columns, RowId row)
{
	const RowStore *store = file->store;
	Code *const *end = columns + store->ncolumns;
	Size stride = store->capacity;

	for (Code *to = store->pending + store->npending; columns < end; to += stride, columns++)
		*to = *columns != NULL ? (*columns)[row] : NULL_CODE;
	count_rows(file, 1);
}

/* The same for all rows of some columns. */
void
row_file_append_columns(RowFile *file, Code *const *columns, RowId nrows)
{
	const RowStore *store = file->store;

	for (RowId done = 0, count; done < nrows; done += count)
	{
		count = Min(nrows - done, store->capacity - store->npending);
		for (int i = 0; i < store->ncolumns; i++)
			memcpy(pending_codes(store, i) + store->npending, columns[i] + done,
				   count * sizeof(Code));
		count_rows(file, count);
	}
}

/* Lets row_file_recode change a field of the rows from here on, and returns this place. */
RowCursor
row_file_allow_recoding(RowFile *file, int field)
{
	RowStore *store = file->store;

	Assert(store->shared->nfiles == 1);
	store->columns[field].may_be_recoded = true;
	return (RowCursor){file, file->nrows, store->shared->bytes.size, file->nrows - store->npending};
}

/* Returns false if there were no rows in memory to move to a temporary file. */
bool
row_file_leave_memory(RowFile *file)
{
	ByteFile *bytes = &file->store->shared->bytes;

	bytes->max_resident = 0;
	if (bytes->bytes == NULL)
		return false;
	byte_file_leave_memory(bytes);
	return true;
}

/* Ends the writing.  Only then can the file be read. */
void
row_file_finish(RowFile *file)
{
	write_block(file->store);
	file->store->pending = budget_resize(file->budget, file->store->pending, 0);
}

/* Moves the cursor to the block of its row, which must exist. */
static void
find_block(RowCursor *cursor, BlockHeader *header)
{
	ByteFile *bytes = &cursor->file->store->shared->bytes;

	Assert(cursor->file->store->pending == NULL && cursor->row >= cursor->block_row);
	if (cursor->block_row == 0)
		cursor->block_offset = cursor->file->store->blocks.first;
	for (;;)
	{
		budget_poll(cursor->file->budget);
		byte_file_read(bytes, cursor->block_offset, header, HEADER_SIZE(0));
		if (cursor->row < cursor->block_row + header->nrows)
			break;
		cursor->block_offset = header->next;
		cursor->block_row += header->nrows;
	}
	byte_file_read(bytes, cursor->block_offset + (int64) HEADER_SIZE(0), header->widths,
				   header->ncolumns);
}

/*
 * In the rows from a cursor to "end", replaces each code base + i of a field by new_codes[i], for i
 * from 1 to "count".  No code may grow.  It must precede row_file_arrange.
 */
void
row_file_recode(RowCursor from, int64 end, int field, Code base, const Code *new_codes, Code count)
{
	RowStore *store = from.file->store;

	Assert(store->sources == NULL && store->columns[field].may_be_recoded);
	while (from.row < end)
	{
		BlockHeader header;
		Code codes[PIECE_ROWS];
		int64 offset;
		Size length;

		find_block(&from, &header);
		length = Min(PIECE_ROWS, Min(end, from.block_row + header.nrows) - from.row);
		offset = from.block_offset + (int64) HEADER_SIZE(header.ncolumns) +
				 (from.row - from.block_row) * (int64) sizeof(Code);
		from.row += (int64) length;
		if (header.widths[field] == 0)
			continue;
		for (int i = 0; i < field; i++)
			offset += (int64) header.widths[i] * header.nrows;

		byte_file_read(&store->shared->bytes, offset, codes, length * sizeof(Code));
		for (Size i = 0; i < length; i++)
			if (codes[i] > base && codes[i] - base <= count)
				codes[i] = new_codes[codes[i] - base];
		byte_file_write(&store->shared->bytes, offset, codes, length * sizeof(Code));
	}
}

/* Drops and reorders the fields of a finished file, once.  Field i is to be sources[i]. */
void
row_file_arrange(RowFile *file, int nfields, const int *sources)
{
	RowStore *store = file->store;

	Assert(store->sources == NULL && !file->numbered);
	store->sources = budget_resize(file->budget, NULL, (nfields + 1) * sizeof(int));
	for (int i = 0; i < store->ncolumns; i++)
		store->columns[i].field = NOT_READ;
	for (int field = 0; field < nfields; field++)
	{
		store->sources[field] = sources[field];
		store->columns[sources[field]].field = field;
	}
	file->nfields = nfields;
}

Size
row_file_handle_size(const RowFile *file)
{
	return offsetof(RowFileHandle, columns) + file->store->ncolumns * sizeof(StoredColumn);
}

/* Lets other processes read a finished file until it is closed; see byte_file_share. */
bool
row_file_share(RowFile *file, RowFileHandle *handle)
{
	const RowStore *store = file->store;

	Assert(!file->numbered && store->pending == NULL);
	*handle = (RowFileHandle){
		.nfields = file->nfields, file->nrows, store->blocks.first, store->ncolumns};
	memcpy(handle->columns, store->columns, store->ncolumns * sizeof(StoredColumn));
	return byte_file_share(&store->shared->bytes, &handle->bytes);
}

/* The handle must outlast the file. */
RowFile *
row_file_open_shared(Budget *budget, RowFileHandle *handle)
{
	RowFile *file = row_file_create(budget, handle->ncolumns, false, 0, 0);
	int sources[MAX_FIELDS] = {0};

	row_file_finish(file);
	byte_file_open_shared(&file->store->shared->bytes, &handle->bytes);
	file->nrows = handle->nrows;
	file->store->blocks.first = handle->first_block;
	for (int i = 0; i < handle->ncolumns; i++)
	{
		file->store->columns[i] = handle->columns[i];
		if (handle->columns[i].field != NOT_READ)
			sources[handle->columns[i].field] = i;
	}
	row_file_arrange(file, handle->nfields, sources);
	return file;
}

void
row_file_close(RowFile *file)
{
	RowStore *store = file->store;

	if (--store->shared->nfiles == 0)
	{
		byte_file_close(&store->shared->bytes);
		pfree(store->shared);
	}
	budget_resize(file->budget, store->pending, 0);
	budget_resize(file->budget, store->sources, 0);
	pfree(store->columns);
	pfree(store);
	pfree(file);
}

static const StoredColumn *
column_of(const RowFile *file, int field)
{
	const RowStore *store = file->store;

	return &store->columns[store->sources != NULL ? store->sources[field] : field];
}

/* Do all rows have one code?  If only recoding has made it so, this does not know. */
bool
row_file_is_constant(const RowFile *file, int field)
{
	return column_of(file, field)->least >= column_of(file, field)->greatest;
}

/* No code of the field is greater. */
Code
row_file_max_code(const RowFile *file, int field)
{
	return column_of(file, field)->greatest;
}

/* Like row_file_read, but it stops at the end of a block. */
static RowId
read_from_block(RowCursor *cursor, Code *const *columns, RowId at, RowId count)
{
	const RowFile *file = cursor->file;
	RowStore *store = file->store;
	BlockHeader header;
	int64 skipped;
	int64 offset;

	find_block(cursor, &header);
	skipped = cursor->row - cursor->block_row;
	count = Min(count, header.nrows - skipped);
	offset = cursor->block_offset + (int64) HEADER_SIZE(header.ncolumns);
	for (int i = 0; i < store->ncolumns; i++)
	{
		int field = store->columns[i].field;
		int width = i < header.ncolumns ? header.widths[i] : 0;

		if (field != NOT_READ && columns[field] != NULL)
			packed_codes_read(&store->shared->bytes, offset + skipped * width, width,
							  columns[field] + at, count);
		offset += (int64) width * header.nrows;
	}
	if (!file->numbered && columns[file->nfields] != NULL)
		for (RowId i = 0; i < count; i++)
			columns[file->nfields][at + i] = (Code) (cursor->row + i);

	cursor->row += count;
	if (skipped + count == header.nrows)
	{
		cursor->block_offset = header.next;
		cursor->block_row = cursor->row;
	}
	return count;
}

/*
 * Reads up to "count" rows, and returns how many there were.  There is a column for each field, and
 * then one for the rows' numbers, which count from 0.  Each is filled from "at" on, unless NULL.
 */
RowId
row_file_read(RowCursor *cursor, Code *const *columns, RowId at, RowId count)
{
	RowId done = 0;

	while (done < count && cursor->row < cursor->file->nrows)
		done += read_from_block(cursor, columns, at + done, count - done);
	return done;
}
