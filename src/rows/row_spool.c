/*
 * row_spool.c
 *	  A scope's rows, set aside to be given to a sink later.
 *
 * Past a small part of the budget they go to a temporary file.  They keep their pointers to TOASTed
 * values, so the snapshot that saw them must last as long as the spool.
 */
#include "compat.h"

#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "rows/row_spool.h"
#include "rows/scan.h"

#define BUDGET_SHARE 16

struct RowSpool
{
	Budget *budget;
	TupleDesc descriptor;
	Tuplestorestate *rows;
};

RowSpool *
row_spool_create(Budget *budget, const Scope *scope)
{
	Budget *own = budget_within(budget);
	MemoryContext caller = MemoryContextSwitchTo(own->context);
	RowSpool *spool = palloc(sizeof(RowSpool));

	*spool = (RowSpool){
		own, scope_row_descriptor(scope),
		tuplestore_begin_heap(false, false, (int) (budget_limit(budget) / BUDGET_SHARE / 1024))};
	MemoryContextSwitchTo(caller);
	return spool;
}

void
row_spool_add(RowSpool *spool, const Row *row)
{
	tuplestore_putvalues(spool->rows, spool->descriptor, (Datum *) row->values,
						 (bool *) row->nulls);
}

/* Gives the sink all rows in order.  It runs in a memory context that is reset after each. */
void
row_spool_feed(RowSpool *spool, RowSink sink)
{
	TupleTableSlot *slot = MakeSingleTupleTableSlot(spool->descriptor, &TTSOpsMinimalTuple);
	MemoryContext row_context =
		AllocSetContextCreate(spool->budget->context, "cod3 row", ALLOCSET_DEFAULT_SIZES);

	tuplestore_rescan(spool->rows);
	for (uint64 count = 1; tuplestore_gettupleslot(spool->rows, true, false, slot); count++)
	{
		MemoryContext caller = MemoryContextSwitchTo(row_context);

		if (count % SINK_ROWS_PER_POLL == 0)
			budget_poll(spool->budget);
		CHECK_FOR_INTERRUPTS();
		slot_getallattrs(slot);
		sink_accept(sink, &(Row){slot->tts_values, slot->tts_isnull}, 1);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(row_context);
	}
	MemoryContextDelete(row_context);
	ExecDropSingleTupleTableSlot(slot);
}

void
row_spool_close(RowSpool *spool)
{
	tuplestore_end(spool->rows);
	budget_release(spool->budget);
}
