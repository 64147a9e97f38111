/*
 * early_rows.c
 *	  Finds the few rows that keep a table from lying in the order of a window's key.
 *
 * Rows that are only appended lie in order, but for the short ones that went into the space left on
 * an earlier page.  One pass over the keys finds those.  It keeps a stack of ascending keys, and a
 * row is early if a lesser key pops it.  The pass stops as soon as it is clear that sorting is
 * needed, which for rows in no order is at once.
 */
#include "compat.h"

#include "utils/datum.h"

#include "rows/scan.h"
#include "window/early_rows.h"

/* Only the top of the stack is kept, so no row may lie later than this many from its place. */
#define STACK_DEPTH 256

/* If more than this part of the rows are early, sorting all is as quick as holding those back. */
#define EARLY_SHARE 8

typedef struct NumberedKey
{
	Datum key;
	int64 number;
} NumberedKey;

typedef struct KeyPass
{
	Budget *budget;
	const WindowSpec *spec;
	KeyOrder order;
	int64 nrows;
	bool failed;

	/* The entries from "bottom" up to "top" are kept, in a ring. */
	NumberedKey stack[STACK_DEPTH];
	uint64 bottom;
	uint64 top;

	EarlyRows early;
	Size capacity;
	Size limit;
} KeyPass;

static inline NumberedKey *
stack_entry(KeyPass *pass, uint64 height)
{
	return &pass->stack[height % STACK_DEPTH];
}

static inline void
free_key(const KeyPass *pass, const NumberedKey *entry)
{
	if (!pass->order.typbyval)
		pfree(DatumGetPointer(entry->key));
}

static void
pop_early_row(KeyPass *pass)
{
	EarlyRows *early = &pass->early;
	const NumberedKey *entry = stack_entry(pass, --pass->top);

	early->numbers = budget_reserve(pass->budget, early->numbers, &pass->capacity, early->count + 1,
									sizeof(int64));
	early->numbers[early->count++] = entry->number;
	free_key(pass, entry);
	pass->failed |= (pass->top == pass->bottom && pass->bottom > 0) || early->count > pass->limit ||
					early->count > (Size) pass->nrows / EARLY_SHARE + STACK_DEPTH;
}

static inline void
push_key(KeyPass *pass, Datum value)
{
	Datum key = window_key(pass->spec, value);

	while (pass->top > pass->bottom &&
		   key_order_compare(&pass->order, stack_entry(pass, pass->top - 1)->key, key) > 0)
		pop_early_row(pass);
	if (pass->top - pass->bottom == STACK_DEPTH)
		free_key(pass, stack_entry(pass, pass->bottom++));
	if (!pass->order.typbyval)
	{
		MemoryContext caller = MemoryContextSwitchTo(pass->budget->context);

		key = datumCopy(key, false, pass->order.typlen);
		MemoryContextSwitchTo(caller);
	}
	*stack_entry(pass, pass->top++) = (NumberedKey){key, pass->nrows++};
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	if (!row->nulls[0])
		push_key(arg, row->values[0]);
}

static void
accept_batch(void *arg, const ColumnBatch *batch)
{
	DatumRun keys = batch->columns[0];

	for (int row = 0; row < batch->nrows; row++)
		if (!keys.nulls[row])
			push_key(arg, keys.values[row]);
}

static int
compare_numbers(const void *a, const void *b)
{
	return (*(const int64 *) a > *(const int64 *) b) - (*(const int64 *) a < *(const int64 *) b);
}

/*
 * Scans a scope of just the window's key.  Returns false if more than "limit" rows are early, or if
 * the rows are better sorted.  What it finds is in the request's budget.
 */
bool
find_early_rows(const Scope *keys, const WindowSpec *spec, const ScanRequest *request, Size limit,
				EarlyRows *early)
{
	KeyPass pass = {.budget = budget_within(request->budget), .spec = spec, .limit = limit};
	RowScan *scan = scan_open(keys, request, (RowSink){accept_row, &pass});

	key_order_init(&pass.order, spec, pass.budget->context);
	scan_allow_batches(scan, accept_batch);
	while (!pass.failed && scan_more(scan, SINK_ROWS_PER_POLL))
		continue;
	scan_close(scan);

	*early = (EarlyRows){NULL, pass.failed ? 0 : pass.early.count};
	if (early->count > 0)
	{
		early->numbers = budget_resize(request->budget, NULL, early->count * sizeof(int64));
		memcpy(early->numbers, pass.early.numbers, early->count * sizeof(int64));
		qsort(early->numbers, early->count, sizeof(int64), compare_numbers);
	}
	budget_release(pass.budget);
	return !pass.failed;
}
