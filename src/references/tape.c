/*
 * tape.c
 *	  Sequences of values in one temporary file, written once and then read any number of times.
 *
 * Most values are a few bytes long, so they go to the file in batches, each after its length.
 * Within a batch a value follows its own length, which takes one byte unless it is long.
 */
#include "compat.h"

#include "references/tape.h"

#define BATCH_SIZE 1024
#define LONG_VALUE 0xFF

/* The tape is freed with the budget, and its disk space with the set. */
Tape *
tape_create(LogicalTapeSet *set, Budget *budget)
{
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	Tape *tape = budget_resize(budget, NULL, sizeof(Tape));

	*tape = (Tape){budget, LogicalTapeCreate(set)};
	MemoryContextSwitchTo(caller);
	return tape;
}

/* A LogicalTape allocates its buffer when first used, which must not be in a row's context. */
static void
write_batch(Tape *tape)
{
	MemoryContext caller = MemoryContextSwitchTo(tape->budget->context);

	LogicalTapeWrite(tape->file, &tape->used, sizeof(tape->used));
	LogicalTapeWrite(tape->file, tape->batch, tape->used);
	tape->used = 0;
	MemoryContextSwitchTo(caller);
}

static inline void
append(Tape *tape, const void *bytes, Size length)
{
	memcpy(tape->batch + tape->used, bytes, length);
	tape->used += length;
}

void
tape_write(Tape *tape, Image value)
{
	uint8 brief = (uint8) Min(value.length, LONG_VALUE);
	uint32 length = (uint32) value.length;
	Size needed = tape->used + sizeof(brief) + sizeof(length) + length;

	if (needed > tape->capacity)
		tape->batch = budget_reserve(tape->budget, tape->batch, &tape->capacity, needed, 1);
	append(tape, &brief, sizeof(brief));
	if (brief == LONG_VALUE)
		append(tape, &length, sizeof(length));
	append(tape, value.bytes, length);
	if (tape->used >= BATCH_SIZE)
		write_batch(tape);
	tape->count++;
	tape->bytes += length;
}

/* Ends the writing, if that has not ended. */
void
tape_rewind(Tape *tape)
{
	if (tape->frozen)
		LogicalTapeRewindForRead(tape->file, BLCKSZ);
	else
	{
		write_batch(tape);
		LogicalTapeFreeze(tape->file, NULL);
	}
	tape->frozen = true;
	tape->used = tape->next = 0;
}

/* Only the last batch can be empty. */
static bool
read_batch(Tape *tape)
{
	MemoryContext caller = MemoryContextSwitchTo(tape->budget->context);

	budget_poll(tape->budget);
	tape->used = tape->next = 0;
	LogicalTapeRead(tape->file, &tape->used, sizeof(tape->used));
	if (tape->used > tape->capacity ||
		LogicalTapeRead(tape->file, tape->batch, tape->used) != tape->used)
		elog(ERROR, "unexpected end of tape");
	MemoryContextSwitchTo(caller);
	return tape->used > 0;
}

/* The value is not aligned, and lasts until the next is read.  Returns false at the end. */
bool
tape_read(Tape *tape, Image *value)
{
	uint32 length;

	if (tape->next == tape->used && !read_batch(tape))
		return false;
	length = (uint8) tape->batch[tape->next++];
	if (length == LONG_VALUE)
	{
		memcpy(&length, tape->batch + tape->next, sizeof(length));
		tape->next += sizeof(length);
	}
	*value = (Image){tape->batch + tape->next, length};
	tape->next += length;
	return true;
}
