/*
 * value_spool.c
 *	  Sequences of values in one temporary file, written once and then read any number of times.
 *
 * Most values are a few bytes long, so they go to the file in batches, each after its length.
 * Within a batch a value follows its own length, which takes one byte unless it is long.
 */
#include "compat.h"

#include "references/value_spool.h"

#define BATCH_SIZE 1024
#define LONG_VALUE 0xFF

/* The spool is freed with the budget, and its disk space with the set. */
ValueSpool *
value_spool_create(LogicalTapeSet *set, Budget *budget)
{
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	ValueSpool *spool = budget_resize(budget, NULL, sizeof(ValueSpool));

	*spool = (ValueSpool){budget, LogicalTapeCreate(set)};
	MemoryContextSwitchTo(caller);
	return spool;
}

/* A LogicalTape allocates its buffer when first used, which must not be in a row's context. */
static void
write_batch(ValueSpool *spool)
{
	MemoryContext caller = MemoryContextSwitchTo(spool->budget->context);

	LogicalTapeWrite(spool->file, &spool->used, sizeof(spool->used));
	LogicalTapeWrite(spool->file, spool->batch, spool->used);
	spool->used = 0;
	MemoryContextSwitchTo(caller);
}

static inline void
append(ValueSpool *spool, const void *bytes, Size length)
{
	memcpy(spool->batch + spool->used, bytes, length);
	spool->used += length;
}

void
value_spool_write(ValueSpool *spool, Image value)
{
	uint8 brief = (uint8) Min(value.length, LONG_VALUE);
	uint32 length = (uint32) value.length;
	Size needed = spool->used + sizeof(brief) + sizeof(length) + length;

	if (needed > spool->capacity)
		spool->batch = budget_reserve(spool->budget, spool->batch, &spool->capacity, needed, 1);
	append(spool, &brief, sizeof(brief));
	if (brief == LONG_VALUE)
		append(spool, &length, sizeof(length));
	append(spool, value.bytes, length);
	if (spool->used >= BATCH_SIZE)
		write_batch(spool);
	spool->count++;
	spool->bytes += length;
}

/* Ends the writing, if that has not ended. */
void
value_spool_rewind(ValueSpool *spool)
{
	if (spool->frozen)
		LogicalTapeRewindForRead(spool->file, BLCKSZ);
	else
	{
		write_batch(spool);
		LogicalTapeFreeze(spool->file, NULL);
	}
	spool->frozen = true;
	spool->used = spool->next = 0;
}

/* Only the last batch can be empty. */
static bool
read_batch(ValueSpool *spool)
{
	MemoryContext caller = MemoryContextSwitchTo(spool->budget->context);

	budget_poll(spool->budget);
	spool->used = spool->next = 0;
	LogicalTapeRead(spool->file, &spool->used, sizeof(spool->used));
	if (spool->used > spool->capacity ||
		LogicalTapeRead(spool->file, spool->batch, spool->used) != spool->used)
		elog(ERROR, "temporary file of values is cut short");
	MemoryContextSwitchTo(caller);
	return spool->used > 0;
}

/* The value is not aligned, and lasts until the next is read.  Returns false at the end. */
bool
value_spool_read(ValueSpool *spool, Image *value)
{
	uint32 length;

	if (spool->next == spool->used && !read_batch(spool))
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
