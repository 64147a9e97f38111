/*
 * shared_coder.c
 *	  The coders through which kept pairs compare values by their type's own equality.
 *
 * Equal values of a type such as citext need not have the same bytes, so both ends of a pair must
 * code them with one dictionary.  The ends belong to two monitors, either of which may go at any
 * time.  So a worker has one coder for each type and collation, with a limit of its own, for as
 * long as any holds it.
 *
 * It cannot renumber its values, since their codes lie within the bytes that its holders count.  It
 * is retired instead once most of them have gone, and also if an error may have left it half
 * changed.
 */
#include "compat.h"

#include "nodes/pg_list.h"
#include "utils/memutils.h"

#include "kept/shared_coder.h"

/* So few values are not worth forgetting. */
#define LEAST_GARBAGE 4096

uint64 retired_coders;

static List *coders;

static void
let_go(void *arg)
{
	SharedCoder *shared = arg;

	if (--shared->holders > 0)
		return;
	coders = list_delete_ptr(coders, shared);
	budget_release(shared->budget);
}

static SharedCoder *
find_or_create(const ColumnType *type)
{
	MemoryContext caller;
	SharedCoder *shared;
	Budget *budget;
	ListCell *cell;

	foreach(cell, coders)
	{
		shared = lfirst(cell);
		if (!shared->is_retired && shared->type.id == type->id &&
			shared->type.collation == type->collation)
			return shared;
	}

	/* Until it is complete, it goes with the caller's memory. */
	budget = budget_for_monitor(CurrentMemoryContext);
	budget->ways_out = "a reset of refs";
	shared = budget_resize(budget, NULL, sizeof(SharedCoder));
	*shared = (SharedCoder){coder_for_type(budget, type->id, type->collation), .budget = budget,
							.type = *type};
	caller = MemoryContextSwitchTo(TopMemoryContext);
	coders = lappend(coders, shared);
	MemoryContextSwitchTo(caller);
	MemoryContextSetParent(budget->context, TopMemoryContext);
	return shared;
}

/* It is held until a memory context is deleted. */
SharedCoder *
shared_coder_hold(const ColumnType *type, MemoryContext holder)
{
	MemoryContextCallback *callback = MemoryContextAlloc(holder, sizeof(MemoryContextCallback));
	SharedCoder *shared = find_or_create(type);

	*callback = (MemoryContextCallback){let_go, shared};
	MemoryContextRegisterResetCallback(holder, callback);
	shared->holders++;
	return shared;
}

void
shared_coder_retire(SharedCoder *shared)
{
	retired_coders += !shared->is_retired;
	shared->is_retired = true;
}

void
shared_coder_retire_if_sparse(SharedCoder *shared)
{
	if (dictionary_size(coder_dictionary(shared->coder)) > 2 * shared->in_use + LEAST_GARBAGE)
		shared_coder_retire(shared);
}
