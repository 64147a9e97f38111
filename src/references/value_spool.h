/*
 * value_spool.h
 *	  Sequences of values in one temporary file, written once and then read any number of times.
 */
#ifndef COD3_VALUE_SPOOL_H
#define COD3_VALUE_SPOOL_H

#include "utils/logtape.h"

#include "fields/dictionary.h"

#define SPOOL_BATCH_SIZE 1024

/* In place of a length of one byte, this says that one of four follows. */
#define LONG_VALUE 0xFF

typedef struct ValueSpool
{
	Budget *budget;
	LogicalTape *file;
	int64 count; /* of values */
	int64 bytes;
	bool frozen;

	/* The values that are yet to be written, or were read last. */
	char *batch;
	Size capacity;
	uint32 used;
	uint32 next; /* to be read */
} ValueSpool;

extern ValueSpool *value_spool_create(LogicalTapeSet *set, Budget *budget);
extern void value_spool_write_batch(ValueSpool *spool);
extern void value_spool_rewind(ValueSpool *spool);
extern bool value_spool_read_batch(ValueSpool *spool);

static inline void
value_spool_write(ValueSpool *spool, Image value)
{
	uint32 length = (uint32) value.length;
	Size needed = spool->used + 1 + sizeof(length) + length;
	char *end;

	if (needed > spool->capacity)
		spool->batch = budget_reserve(spool->budget, spool->batch, &spool->capacity, needed, 1);
	end = spool->batch + spool->used;
	*end++ = (char) Min(length, LONG_VALUE);
	if (length >= LONG_VALUE)
		end = (char *) memcpy(end, &length, sizeof(length)) + sizeof(length);
	memcpy(end, value.bytes, length);
	spool->used = (uint32) (end + length - spool->batch);
	spool->count++;
	spool->bytes += length;
	if (spool->used >= SPOOL_BATCH_SIZE)
		value_spool_write_batch(spool);
}

/* The value is not aligned, and lasts until the next is read.  Returns false at the end. */
static inline bool
value_spool_read(ValueSpool *spool, Image *value)
{
	uint32 length;

	if (spool->next == spool->used && !value_spool_read_batch(spool))
		return false;
	length = (uint8) spool->batch[spool->next++];
	if (length == LONG_VALUE)
	{
		memcpy(&length, spool->batch + spool->next, sizeof(length));
		spool->next += sizeof(length);
	}
	*value = (Image){spool->batch + spool->next, length};
	spool->next += length;
	return true;
}

#endif
