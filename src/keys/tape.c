/*
 * tape.c
 *	  Sequences of values in one temporary file, written once and then read any number of times.
 *
 * A value follows its length, which takes one byte unless it is long.
 */
#include "compat.h"

#include "miscadmin.h"

#include "keys/tape.h"

#define LONG_VALUE 0xFF

/* The tape is freed with the budget, and its disk space with the set. */
Tape *
tape_create(LogicalTapeSet *set, Budget *budget)
{
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	Tape *tape = budget_resize(budget, NULL, sizeof(Tape));
	char opening = 0;

	/* The first write allocates a buffer, which must not land in a row's memory context. */
	*tape = (Tape){budget, LogicalTapeCreate(set)};
	LogicalTapeWrite(tape->file, &opening, 1);
	MemoryContextSwitchTo(caller);
	return tape;
}

void
tape_write(Tape *tape, Image value)
{
	uint8 brief = (uint8) Min(value.length, LONG_VALUE);
	uint32 length = (uint32) value.length;

	LogicalTapeWrite(tape->file, &brief, sizeof(brief));
	if (brief == LONG_VALUE)
		LogicalTapeWrite(tape->file, &length, sizeof(length));
	LogicalTapeWrite(tape->file, unconstify(char *, value.bytes), length);
	tape->count++;
	tape->bytes += length;
}

/* Ends the writing, if that has not ended. */
void
tape_rewind(Tape *tape)
{
	MemoryContext caller = MemoryContextSwitchTo(tape->budget->context);
	char opening;

	if (tape->frozen)
		LogicalTapeRewindForRead(tape->file, BLCKSZ);
	else
		LogicalTapeFreeze(tape->file, NULL);
	tape->frozen = true;
	LogicalTapeRead(tape->file, &opening, 1);
	MemoryContextSwitchTo(caller);
}

static inline void
read_exactly(Tape *tape, void *bytes, size_t length)
{
	if (LogicalTapeRead(tape->file, bytes, length) != length)
		elog(ERROR, "unexpected end of tape");
}

/* Reads the next value into the buffer.  Returns false at the end. */
bool
tape_read(Tape *tape, StringInfo buffer, Image *value)
{
	uint8 brief;
	uint32 length;

	CHECK_FOR_INTERRUPTS();
	if (LogicalTapeRead(tape->file, &brief, sizeof(brief)) == 0)
		return false;
	length = brief;
	if (brief == LONG_VALUE)
		read_exactly(tape, &length, sizeof(length));
	if (length >= (uint32) buffer->maxlen)
		enlargeStringInfo(buffer, (int) length);
	read_exactly(tape, buffer->data, length);
	*value = (Image){buffer->data, length};
	return true;
}
