/*
 * ordered_scan.c
 *	  Reads rows in the order of a window's key, without sorting if they lie nearly in that order.
 *
 * Where the planner would sort, the keys are read first, which costs a fraction of sorting whole
 * rows (early_rows.c).  If few rows lie too early, the table is read as it lies, and those rows are
 * held back until their turn comes.  All others keep their batches.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "lib/pairingheap.h"
#include "optimizer/optimizer.h"

#include "window/early_rows.h"
#include "window/ordered_scan.h"

/* The rows that are held back take at most this part of the memory that is left. */
#define HELD_SHARE 8

typedef struct HeldRow
{
	pairingheap_node node; /* must be first */
	Datum key;			   /* may point into the tuple */
	HeapTuple tuple;
} HeldRow;

typedef struct OrderedScan
{
	Budget *budget;
	const WindowSpec *spec;
	RowSink sink;
	BatchCallback accept_batch;

	EarlyRows early; /* those still to come */
	int64 nrows;	 /* that have come with a key */
	KeyOrder order;
	pairingheap *held;

	/* Room for one row, and for a part of a batch. */
	TupleDesc descriptor;
	Datum *values;
	bool *nulls;
	DatumRun *runs;
	MemoryContext row_context;
} OrderedScan;

/* The heap gives its greatest entry first. */
static int
compare_held(const pairingheap_node *a, const pairingheap_node *b, void *arg)
{
	return key_order_compare(arg, ((const HeldRow *) b)->key, ((const HeldRow *) a)->key);
}

static void
hold_back(OrderedScan *scan, const Datum *values, const bool *nulls)
{
	MemoryContext caller = MemoryContextSwitchTo(scan->budget->context);
	HeldRow *row = palloc(sizeof(HeldRow));
	bool is_null;

	row->tuple = heap_form_tuple(scan->descriptor, (Datum *) values, (bool *) nulls);
	MemoryContextSwitchTo(caller);
	row->key = window_key(
		scan->spec, heap_getattr(row->tuple, scan->spec->position + 1, scan->descriptor, &is_null));
	pairingheap_add(scan->held, &row->node);
}

static void
release_first(OrderedScan *scan)
{
	HeldRow *row = (HeldRow *) pairingheap_remove_first(scan->held);

	heap_deform_tuple(row->tuple, scan->descriptor, scan->values, scan->nulls);
	sink_accept_in(scan->row_context, scan->sink, &(Row){scan->values, scan->nulls}, 1);
	heap_freetuple(row->tuple);
	pfree(row);
	budget_poll(scan->budget);
}

static void
release_all(void *arg)
{
	OrderedScan *scan = arg;

	while (!pairingheap_is_empty(scan->held))
		release_first(scan);
}

/* Must a row that is held back go before one with this value for its key? */
static inline bool
is_held_row_due(OrderedScan *scan, Datum value)
{
	return !pairingheap_is_empty(scan->held) &&
		   key_order_compare(&scan->order, ((HeldRow *) pairingheap_first(scan->held))->key,
							 window_key(scan->spec, value)) < 0;
}

/* To be called once for each row that has a key. */
static inline bool
next_is_early(OrderedScan *scan)
{
	int64 number = scan->nrows++;

	if (scan->early.count == 0 || scan->early.numbers[0] != number)
		return false;
	scan->early.numbers++;
	scan->early.count--;
	return true;
}

static void
order_row(void *arg, Row *row, int64 copies)
{
	OrderedScan *scan = arg;
	int position = scan->spec->position;

	if (row->nulls[position])
		return;
	if (next_is_early(scan))
	{
		hold_back(scan, row->values, row->nulls);
		return;
	}
	while (is_held_row_due(scan, row->values[position]))
		release_first(scan);
	sink_accept(scan->sink, row, copies);
}

static void
pass_on(OrderedScan *scan, const ColumnBatch *batch, int start, int end)
{
	MemoryContext caller;

	if (start == end)
		return;
	for (int i = 0; i < scan->descriptor->natts; i++)
		scan->runs[i] =
			(DatumRun){batch->columns[i].values + start, batch->columns[i].nulls + start};
	caller = MemoryContextSwitchTo(scan->row_context);
	scan->accept_batch(scan->sink.arg, &(ColumnBatch){end - start, scan->runs, true});
	MemoryContextSwitchTo(caller);
	reset_scratch(scan->row_context);
}

static void
hold_back_from_batch(OrderedScan *scan, const ColumnBatch *batch, int row)
{
	for (int i = 0; i < scan->descriptor->natts; i++)
	{
		scan->values[i] = batch->columns[i].values[row];
		scan->nulls[i] = batch->columns[i].nulls[row];
	}
	hold_back(scan, scan->values, scan->nulls);
}

/* Cuts the batch wherever a row must be left out or put in. */
static void
order_batch(void *arg, const ColumnBatch *batch)
{
	OrderedScan *scan = arg;
	DatumRun keys = batch->columns[scan->spec->position];
	int start = 0;

	for (int row = 0; row < batch->nrows; row++)
	{
		if (keys.nulls[row] || next_is_early(scan))
		{
			pass_on(scan, batch, start, row);
			start = row + 1;
			if (!keys.nulls[row])
				hold_back_from_batch(scan, batch, row);
		}
		else if (is_held_row_due(scan, keys.values[row]))
		{
			pass_on(scan, batch, start, row);
			start = row;
			while (is_held_row_due(scan, keys.values[row]))
				release_first(scan);
		}
	}
	pass_on(scan, batch, start, batch->nrows);
}

static PlannedStmt *
plan_of(const Scope *scope, const ScanRequest *request)
{
	bool is_parallel_safe;

	return scan_query_plan(scope, request, NULL, &is_parallel_safe);
}

/* Under one snapshot, all such scans of a table give the same rows in the same order. */
static bool
is_repeatable(const PlannedStmt *statement)
{
	const Plan *plan = statement->planTree;

	return IsA(plan, SeqScan) && statement->subplans == NIL &&
		   !contain_volatile_functions((Node *) list_make2(plan->qual, plan->targetlist));
}

/* If so, a row takes about a page at most, and to read one that is not wanted raises no error. */
static bool
has_stored_columns(const Scope *scope, const Plan *plan)
{
	if (!IsA(plan, SeqScan) || list_length(plan->targetlist) < scope->ncolumns)
		return false;
	for (int i = 0; i < scope->ncolumns; i++)
		if (!IsA(list_nth_node(TargetEntry, plan->targetlist, i)->expr, Var))
			return false;
	return true;
}

/* Takes the order out of the request, if it would need a sort that can be done without. */
static void
avoid_sorting(OrderedScan *scan, const Scope *scope, ScanRequest *request)
{
	Scope keys = scope_of_expressions(scope, list_make1(scan->spec->key));
	ScanRequest unsorted = {scan->budget, .condition = request->condition};
	const Plan *sorted = plan_of(scope, request)->planTree;
	Size limit = 0;

	if (!IsA(sorted, Sort))
		return;
	if (has_stored_columns(scope, outerPlan(sorted)))
	{
		limit = budget_left(scan->budget) / HELD_SHARE / BLCKSZ;

		/* Rows without a key are passed over here, for less than the executor would take. */
		if (IsA(unsorted.condition, NullTest))
			unsorted.condition = NULL;
	}
	if (is_repeatable(plan_of(scope, &unsorted)) && is_repeatable(plan_of(&keys, &unsorted)) &&
		find_early_rows(&keys, scan->spec, &unsorted, limit, &scan->early))
		*request = unsorted;
}

/*
 * Like scan_open, by the key of the scope's window.  The condition must leave out NULL keys.  If
 * "accept_batch" is not NULL, rows may go there instead of to the sink, with the sink's argument.
 */
RowScan *
ordered_scan_open(const Scope *scope, Budget *budget, Expr *condition, RowSink sink,
				  BatchCallback accept_batch)
{
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	OrderedScan *scan = palloc(sizeof(OrderedScan));
	int width = scope_width(scope);
	ScanRequest request = {budget, .condition = condition,
						   .order = &(ScanOrder){scope->window->position}};
	RowScan *rows;

	*scan = (OrderedScan){
		.budget = budget,
		.spec = scope->window,
		.sink = sink,
		.accept_batch = accept_batch,
		.held = pairingheap_allocate(compare_held, &scan->order),
		.descriptor = scope_row_descriptor(scope),
		.values = palloc(width * sizeof(Datum)),
		.nulls = palloc(width * sizeof(bool)),
		.runs = palloc(width * sizeof(DatumRun)),
		.row_context = AllocSetContextCreate(budget->context, "cod3 row", ALLOCSET_DEFAULT_SIZES),
	};
	key_order_init(&scan->order, scan->spec, budget->context);
	avoid_sorting(scan, scope, &request);
	rows = scan_open(scope, &request, (RowSink){order_row, scan});
	scan_call_at_end(rows, release_all);
	if (accept_batch != NULL)
		scan_allow_batches(rows, order_batch);
	MemoryContextSwitchTo(caller);
	return rows;
}
