/*
 * record_spool.c
 *	  Records of any length, written once and then read in their order any number of times.
 *
 * A spool is a chain of chunks, so any number can share a file.  Most records are a few bytes long.
 * Within a chunk each follows its own length, which takes one byte unless it is long.
 */
#include "compat.h"

#include "spill/record_spool.h"

/* Thousands of spools may be written side by side, so a chunk takes this part of the limit. */
#define CHUNK_SHARE 8192
#define MIN_CHUNK_SIZE ((Size) 2 << 10)
#define MAX_CHUNK_SIZE ((Size) 32 << 10)

/* The spool is freed with the budget, and its space on disk with the file. */
RecordSpool *
record_spool_create(Budget *budget, ByteFile *file)
{
	RecordSpool *spool = budget_resize(budget, NULL, sizeof(RecordSpool));

	*spool = (RecordSpool){budget, file};
	return spool;
}

static void
write_chunk(RecordSpool *spool)
{
	if (spool->used == 0)
		return;
	chunk_chain_append(spool->file, &spool->chunks, spool->pending, spool->used);
	spool->used = 0;
	budget_poll(spool->budget);
}

/* Sees that so many more bytes can be pending. */
void
record_spool_make_room(RecordSpool *spool, Size size)
{
	Size share = budget_limit(spool->budget) / CHUNK_SHARE;

	if (size > PG_UINT32_MAX)
		elog(ERROR, "record of %zu bytes is too large for a spool", size);
	if (spool->used + size > Max(MIN_CHUNK_SIZE, Min(share, MAX_CHUNK_SIZE)))
		write_chunk(spool);
	spool->pending =
		budget_reserve(spool->budget, spool->pending, &spool->capacity, spool->used + size, 1);
}

/* Frees the memory that writing takes.  More records may follow. */
void
record_spool_flush(RecordSpool *spool)
{
	write_chunk(spool);
	spool->pending = budget_resize(spool->budget, spool->pending, 0);
	spool->capacity = 0;
}

/* It reads the records that the spool has now, and polls the budget. */
RecordCursor
record_cursor_begin(RecordSpool *spool)
{
	record_spool_flush(spool);
	return (RecordCursor){chunk_cursor_begin(spool->file, &spool->chunks)};
}

bool
record_cursor_refill(RecordCursor *cursor)
{
	cursor->next = 0;
	if (chunk_cursor_next(&cursor->chunks))
		return true;
	chunk_cursor_end(&cursor->chunks);
	*cursor = (RecordCursor){0};
	return false;
}
