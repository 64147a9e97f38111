/*
 * value_spool.c
 *	  Sequences of values in one temporary file, written once and then read any number of times.
 *
 * Most values are a few bytes long, so they go to the file in batches, each after its length.
 * Within a batch a value follows its own length, which takes one byte unless it is long.
 */
#include "compat.h"

#include "references/value_spool.h"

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
void
value_spool_write_batch(ValueSpool *spool)
{
	MemoryContext caller = MemoryContextSwitchTo(spool->budget->context);

	LogicalTapeWrite(spool->file, &spool->used, sizeof(spool->used));
	LogicalTapeWrite(spool->file, spool->batch, spool->used);
	spool->used = 0;
	MemoryContextSwitchTo(caller);
}

/* Ends the writing, if that has not ended. */
void
value_spool_rewind(ValueSpool *spool)
{
	if (spool->frozen)
		LogicalTapeRewindForRead(spool->file, BLCKSZ);
	else
	{
		value_spool_write_batch(spool);
		LogicalTapeFreeze(spool->file, NULL);
	}
	spool->frozen = true;
	spool->used = spool->next = 0;
}

/* Only the last batch can be empty. */
bool
value_spool_read_batch(ValueSpool *spool)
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
