/*
 * record_spool.h
 *	  Records of any length, written once and then read in their order any number of times.
 */
#ifndef COD3_RECORD_SPOOL_H
#define COD3_RECORD_SPOOL_H

#include "spill/chunk_chain.h"

/* In place of a length of one byte, this says that one of four follows. */
#define LONG_RECORD 0xFF

typedef struct RecordSpool
{
	Budget *budget;
	ByteFile *file;
	ChunkChain chunks;
	int64 count; /* of records */
	int64 bytes;

	/* The next chunk. */
	char *pending;
	Size used;
	Size capacity;
} RecordSpool;

typedef struct RecordCursor
{
	ChunkCursor chunks;
	Size next; /* the offset in the chunk */
} RecordCursor;

extern RecordSpool *record_spool_create(Budget *budget, ByteFile *file);
extern void record_spool_make_room(RecordSpool *spool, Size size);
extern void record_spool_flush(RecordSpool *spool);
extern RecordCursor record_cursor_begin(RecordSpool *spool);
extern bool record_cursor_refill(RecordCursor *cursor);

/* Adds a record, and returns the place where the caller must put it, which is not aligned. */
static inline char *
record_spool_extend(RecordSpool *spool, Size size)
{
	uint32 length = (uint32) size;
	char *place;

	if (spool->used + 1 + sizeof(length) + size > spool->capacity)
		record_spool_make_room(spool, 1 + sizeof(length) + size);
	place = spool->pending + spool->used;
	*place++ = (char) Min(length, LONG_RECORD);
	if (length >= LONG_RECORD)
		place = (char *) memcpy(place, &length, sizeof(length)) + sizeof(length);
	spool->used = place + size - spool->pending;
	spool->count++;
	spool->bytes += length;
	return place;
}

static inline void
record_spool_add(RecordSpool *spool, const void *record, Size size)
{
	memcpy(record_spool_extend(spool, size), record, size);
}

/*
 * The record is not aligned, and lasts until the next is read.  At the end this frees the cursor's
 * memory, and returns false.
 */
static inline bool
record_cursor_read(RecordCursor *cursor, const char **record, Size *size)
{
	uint32 length;

	if (cursor->next == cursor->chunks.size && !record_cursor_refill(cursor))
		return false;
	length = (uint8) cursor->chunks.data[cursor->next++];
	if (length == LONG_RECORD)
	{
		memcpy(&length, cursor->chunks.data + cursor->next, sizeof(length));
		cursor->next += sizeof(length);
	}
	*record = cursor->chunks.data + cursor->next;
	*size = length;
	cursor->next += length;
	return true;
}

/* The same, but it aligns the record by moving it over what has been read.  NULL is the end. */
static inline const void *
record_cursor_read_aligned(RecordCursor *cursor)
{
	const char *record;
	Size size;

	if (!record_cursor_read(cursor, &record, &size))
		return NULL;
	return memmove(cursor->chunks.data + MAXALIGN_DOWN(record - cursor->chunks.data), record, size);
}

#endif
