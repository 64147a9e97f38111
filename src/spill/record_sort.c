/*
 * record_sort.c
 *	  Records of any number, sorted by a few keys within a part of a budget.
 *
 * The server's tuplesort does the work, in temporary files if need be.  It keeps no order among
 * records with equal keys.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/tuplesort.h"
#include "utils/typcache.h"

#include "spill/record_sort.h"

/* A sort gets this part of what is left.  The blocks that it holds can take twice as much. */
#define MEMORY_SHARE 8

struct RecordSort
{
	Budget *budget;
	int nkeys;
	Tuplesortstate *state;
	TupleTableSlot *input;
	TupleTableSlot *output; /* NULL until the first record is read */
};

/*
 * Keys ascend in their types' default order, and the collation is for those that need one.  Unless
 * an error comes first, the result must be closed before the budget is released.
 */
RecordSort *
record_sort_create(Budget *budget, int nkeys, const Oid *types, Oid collation)
{
	Budget *own = budget_within(budget);
	MemoryContext caller = MemoryContextSwitchTo(own->context);
	RecordSort *sort = palloc0(sizeof(RecordSort));
	TupleDesc descriptor = CreateTemplateTupleDesc(nkeys + 1);
	AttrNumber columns[MAX_SORT_KEYS];
	Oid operators[MAX_SORT_KEYS];
	Oid collations[MAX_SORT_KEYS];
	bool nulls_first[MAX_SORT_KEYS] = {0};

	Assert(nkeys <= MAX_SORT_KEYS);
	for (int i = 0; i < nkeys; i++)
	{
		columns[i] = (AttrNumber) (i + 1);
		operators[i] = lookup_type_cache(types[i], TYPECACHE_LT_OPR)->lt_opr;
		collations[i] = collation;
		TupleDescInitEntry(descriptor, columns[i], NULL, types[i], -1, 0);
	}
	TupleDescInitEntry(descriptor, (AttrNumber) (nkeys + 1), NULL, BYTEAOID, -1, 0);
	sort->budget = own;
	sort->nkeys = nkeys;
	sort->input = MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual);
	sort->state =
		tuplesort_begin_heap(descriptor, nkeys, columns, operators, collations, nulls_first,
							 (int) (budget_left(own) / MEMORY_SHARE / 1024), NULL, TUPLESORT_NONE);
	MemoryContextSwitchTo(caller);
	return sort;
}

/* No key may be NULL. */
void
record_sort_add(RecordSort *sort, SortedRecord record)
{
	TupleTableSlot *slot = ExecClearTuple(sort->input);
	bytea *data = palloc(VARHDRSZ + record.size);

	Assert(sort->output == NULL);
	SET_VARSIZE(data, VARHDRSZ + record.size);
	memcpy(VARDATA(data), record.data, record.size);
	memcpy(slot->tts_values, record.keys, sort->nkeys * sizeof(Datum));
	slot->tts_values[sort->nkeys] = PointerGetDatum(data);
	memset(slot->tts_isnull, false, sort->nkeys + 1);
	tuplesort_puttupleslot(sort->state, ExecStoreVirtualTuple(slot));
	pfree(data);
}

/* The record lasts until the next is read.  Returns false at the end. */
bool
record_sort_read(RecordSort *sort, SortedRecord *record)
{
	const char *data;

	if (sort->output == NULL)
	{
		MemoryContext caller = MemoryContextSwitchTo(sort->budget->context);

		sort->output =
			MakeSingleTupleTableSlot(sort->input->tts_tupleDescriptor, &TTSOpsMinimalTuple);
		MemoryContextSwitchTo(caller);
		tuplesort_performsort(sort->state);
	}
	CHECK_FOR_INTERRUPTS();
	if (!tuplesort_gettupleslot(sort->state, true, false, sort->output, NULL))
		return false;
	slot_getallattrs(sort->output);
	data = DatumGetPointer(sort->output->tts_values[sort->nkeys]);
	*record = (SortedRecord){sort->output->tts_values, VARDATA_ANY(data), VARSIZE_ANY_EXHDR(data)};
	return true;
}

void
record_sort_close(RecordSort *sort)
{
	tuplesort_end(sort->state);
	budget_release(sort->budget);
}
