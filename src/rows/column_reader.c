/*
 * column_reader.c
 *	  Reads the rows of a plain table a batch at a time, and takes them apart by column.
 *
 * The executor finds where a value lies only after the one before it, and has to ask what kind each
 * is.  Here a batch of tuples is copied, and one column at a time is taken from all of them, in a
 * loop whose steps are alike and do not wait for each other.
 *
 * This takes the place of running a plan that only scans heap tables in sequence.  The executor has
 * been started, and so has checked the privileges.  Filters and policies are in the nodes' own
 * conditions, which are tested on each row.
 */
#include "compat.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "executor/executor.h"

#include "rows/column_reader.h"

/* The tuples take at most this part of the memory that is left, and what comes of them another. */
#define BATCH_SHARE 32
#define MAX_TUPLE_BYTES ((Size) 256 << 10)

/* A value's datum and code, and what it adds to a dictionary besides its bytes. */
#define VALUE_SIZE 48

/* With less than either, batches would not pay. */
#define MIN_TUPLE_BYTES ((Size) 2 * BLCKSZ)
#define MIN_BATCH_ROWS 16

#define MAX_BITMAP_SIZE (MaxHeapAttributeNumber / BITS_PER_BYTE + 1)

/* Where the tuples of a batch have got to. */
typedef struct TupleCursors
{
	const char *next[MAX_RUN_LENGTH]; /* after the values that have been passed */
	const bits8 *present[MAX_RUN_LENGTH];
	int natts[MAX_RUN_LENGTH];
	int fewest_atts;
} TupleCursors;

struct ColumnReader
{
	Budget *budget;
	ColumnBatch batch;
	int ncolumns;
	int capacity;
	TupleTableSlot *slot;
	char *tuples;
	Size tuple_bytes; /* a batch ends with the tuple that passes this */
	TupleCursors cursors;
	DatumRun *runs; /* by position; a column that is wanted twice fills only its first */
	DatumRun unwanted;
	bits8 all_present[MAX_BITMAP_SIZE]; /* for tuples without a bitmap */

	ScanState *node; /* NULL once it has no more rows */
	int natts;		 /* up to the last that is wanted */
	DatumRun *destinations[MaxHeapAttributeNumber];
};

/* The nodes whose rows, one node after another, are the plan's. */
int
query_top_nodes(QueryDesc *query, PlanState ***nodes)
{
	if (!IsA(query->planstate, AppendState))
	{
		*nodes = &query->planstate;
		return 1;
	}
	*nodes = ((AppendState *) query->planstate)->appendplans;
	return ((AppendState *) query->planstate)->as_nplans;
}

/* Does it scan a heap in sequence, and give some of its columns as they are? */
static bool
can_read(const PlanState *node)
{
	ListCell *cell;

	if (!IsA(node, SeqScanState) ||
		((const ScanState *) node)->ss_currentRelation->rd_tableam != GetHeapamTableAmRoutine())
		return false;
	foreach(cell, node->plan->targetlist)
	{
		const Var *column = (const Var *) lfirst_node(TargetEntry, cell)->expr;

		if (!IsA(column, Var) || column->varattno <= 0)
			return false;
	}
	return true;
}

static DatumRun
create_run(const ColumnReader *reader)
{
	return (DatumRun){budget_resize(reader->budget, NULL, reader->capacity * sizeof(Datum)),
					  budget_resize(reader->budget, NULL, reader->capacity * sizeof(bool))};
}

/* Takes a query that has been started.  Returns NULL if the executor must run it. */
ColumnReader *
column_reader_create(QueryDesc *query, Budget *budget)
{
	Size share = budget_left(budget) / BATCH_SHARE;
	int ncolumns = query->tupDesc->natts;
	Size capacity = Min(MAX_RUN_LENGTH, share / VALUE_SIZE / (ncolumns + 1));
	PlanState **nodes;
	int nnodes = query_top_nodes(query, &nodes);
	ColumnReader *reader;
	MemoryContext caller;

	if (share < MIN_TUPLE_BYTES || capacity < MIN_BATCH_ROWS || query->plannedstmt->subplans != NIL)
		return NULL;
	for (int i = 0; i < nnodes; i++)
		if (!can_read(nodes[i]))
			return NULL;

	budget = budget_within(budget);
	reader = budget_zeroed(budget, sizeof(ColumnReader));
	reader->budget = budget;
	reader->ncolumns = ncolumns;
	reader->capacity = (int) capacity;
	reader->tuple_bytes = Min(share, MAX_TUPLE_BYTES);
	reader->tuples = budget_resize(budget, NULL, reader->tuple_bytes + BLCKSZ + RUN_SLACK);
	memset(reader->all_present, 0xFF, sizeof(reader->all_present));
	reader->unwanted = create_run(reader);
	reader->batch.columns = budget_resize(budget, NULL, (ncolumns + 1) * sizeof(DatumRun));
	reader->runs = budget_resize(budget, NULL, (ncolumns + 1) * sizeof(DatumRun));
	for (int i = 0; i < ncolumns; i++)
		reader->runs[i] = create_run(reader);

	caller = MemoryContextSwitchTo(query->estate->es_query_cxt);
	reader->slot = ExecInitExtraTupleSlot(query->estate, query->tupDesc, &TTSOpsVirtual);
	MemoryContextSwitchTo(caller);
	return reader;
}

/* Goes on to one of the query's top nodes, whose scan the caller may have begun and limited. */
void
column_reader_start(ColumnReader *reader, ScanState *node)
{
	ListCell *cell;

	reader->node = node;
	reader->natts = 0;
	foreach(cell, node->ps.plan->targetlist)
	{
		AttrNumber attnum = castNode(Var, lfirst_node(TargetEntry, cell)->expr)->varattno;

		while (reader->natts < attnum)
			reader->destinations[reader->natts++] = &reader->unwanted;
		if (reader->destinations[attnum - 1] == &reader->unwanted)
			reader->destinations[attnum - 1] = &reader->runs[foreach_current_index(cell)];
		reader->batch.columns[foreach_current_index(cell)] = *reader->destinations[attnum - 1];
	}
}

static bool
meets_condition(ScanState *node, HeapTuple tuple)
{
	ExprContext *context = node->ps.ps_ExprContext;

	ResetExprContext(context);
	context->ecxt_scantuple = ExecStoreBufferHeapTuple(
		tuple, node->ss_ScanTupleSlot, ((HeapScanDesc) node->ss_currentScanDesc)->rs_cbuf);
	return ExecQual(node->ps.qual, context);
}

/* Copies the next batch of tuples, and returns their number. */
static int
copy_tuples(ColumnReader *reader)
{
	ScanState *node = reader->node;
	TupleCursors *cursors = &reader->cursors;
	Size used = 0;
	int count = 0;

	if (node->ss_currentScanDesc == NULL)
		node->ss_currentScanDesc =
			table_beginscan(node->ss_currentRelation, node->ps.state->es_snapshot, 0, NULL);
	cursors->fewest_atts = INT_MAX;
	while (count < reader->capacity && used < reader->tuple_bytes)
	{
		HeapTuple tuple = heap_getnext(node->ss_currentScanDesc, ForwardScanDirection);
		char *copy = reader->tuples + used;

		if (tuple == NULL)
		{
			ExecClearTuple(node->ss_ScanTupleSlot);
			reader->node = NULL;
			break;
		}
		if (node->ps.qual != NULL && !meets_condition(node, tuple))
			continue;
		memcpy(copy, tuple->t_data, tuple->t_len);
		used += MAXALIGN(tuple->t_len);
		cursors->next[count] = copy + tuple->t_data->t_hoff;
		cursors->present[count] =
			HeapTupleHasNulls(tuple) ? ((HeapTupleHeader) copy)->t_bits : reader->all_present;
		cursors->natts[count] = HeapTupleHeaderGetNatts(tuple->t_data);
		cursors->fewest_atts = Min(cursors->fewest_atts, cursors->natts[count]);
		count++;
	}
	memset(reader->tuples + used, 0, RUN_SLACK);
	return count;
}

/* Takes values of a fixed length.  For a NULL it reads what follows, and ignores it. */
static pg_attribute_always_inline void
take_fixed(TupleCursors *cursors, int count, int att, bool by_value, int length, Size alignment,
		   DatumRun run)
{
	for (int row = 0; row < count; row++)
	{
		bool is_null = att_isnull(att, cursors->present[row]);
		const char *next = cursors->next[row];
		const char *value = (const char *) TYPEALIGN(alignment, next);

		run.nulls[row] = is_null;
		run.values[row] = fetch_att(value, by_value, length);
		cursors->next[row] = is_null ? next : value + length;
	}
}

/* Returns false if a value is compressed, or lies in a TOAST table. */
static bool
take_varlenas(TupleCursors *cursors, int count, int att, Size alignment, DatumRun run)
{
	bool are_plain = true;

	for (int row = 0; row < count; row++)
	{
		bool is_null = att_isnull(att, cursors->present[row]);
		const char *value = cursors->next[row];
		Size size = is_null ? 0 : VARSIZE_1B(value);

		if (unlikely(!is_null && (!VARATT_IS_1B(value) || VARATT_IS_1B_E(value))))
		{
			if (!VARATT_NOT_PAD_BYTE(value))
				value = (const char *) TYPEALIGN(alignment, value);
			size = VARSIZE_ANY(value);
			are_plain &= VARATT_IS_4B_U(value);
		}
		run.nulls[row] = is_null;
		run.values[row] = PointerGetDatum(value);
		cursors->next[row] = value + size;
	}
	return are_plain;
}

static bool
take_values(TupleCursors *cursors, int count, int att, Form_pg_attribute column, DatumRun run)
{
	Size alignment = att_align_nominal(1, column->attalign);

	if (column->attlen < 0)
		return take_varlenas(cursors, count, att, alignment, run);
	if (!column->attbyval)
		take_fixed(cursors, count, att, false, column->attlen, alignment, run);
	else if (column->attlen == sizeof(int32))
		take_fixed(cursors, count, att, true, sizeof(int32), alignment, run);
	else
		take_fixed(cursors, count, att, true, column->attlen, alignment, run);
	return true;
}

/* A tuple from before the column was added is read as NULL, and then given the default. */
static bool
take_column(ColumnReader *reader, TupleDesc descriptor, int att)
{
	static const bits8 none_present[MAX_BITMAP_SIZE] = {0};
	Form_pg_attribute column = TupleDescAttr(descriptor, att);
	TupleCursors *cursors = &reader->cursors;
	DatumRun run = *reader->destinations[att];
	int count = reader->batch.nrows;
	bool are_plain;
	Datum missing;
	bool is_null;

	if (att < cursors->fewest_atts)
		return take_values(cursors, count, att, column, run);

	for (int row = 0; row < count; row++)
		if (att >= cursors->natts[row])
			cursors->present[row] = none_present;
	are_plain = take_values(cursors, count, att, column, run);
	missing = getmissingattr(descriptor, att + 1, &is_null);
	for (int row = 0; row < count && !is_null; row++)
		if (att >= cursors->natts[row])
		{
			run.nulls[row] = false;
			run.values[row] = missing;
		}

	/* A default that is passed by reference has no RUN_SLACK after it. */
	return are_plain && (is_null || column->attbyval);
}

/* Returns the node's next rows, which last until the next call, or NULL at its end. */
const ColumnBatch *
column_reader_next(ColumnReader *reader)
{
	ScanState *node = reader->node;
	ColumnBatch *batch = &reader->batch;
	MemoryContext caller;

	if (node == NULL)
		return NULL;
	caller = MemoryContextSwitchTo(node->ps.state->es_query_cxt);
	batch->nrows = copy_tuples(reader);
	batch->is_plain = true;
	for (int att = 0; att < reader->natts; att++)
		batch->is_plain &= take_column(reader, RelationGetDescr(node->ss_currentRelation), att) ||
						   reader->destinations[att] == &reader->unwanted;
	MemoryContextSwitchTo(caller);
	budget_poll(reader->budget);
	return batch->nrows > 0 ? batch : NULL;
}

/* One row of the last batch, as the executor would have given it. */
TupleTableSlot *
column_reader_row(ColumnReader *reader, int row)
{
	TupleTableSlot *slot = ExecClearTuple(reader->slot);

	for (int i = 0; i < reader->ncolumns; i++)
	{
		slot->tts_values[i] = reader->batch.columns[i].values[row];
		slot->tts_isnull[i] = reader->batch.columns[i].nulls[row];
	}
	return ExecStoreVirtualTuple(slot);
}

void
column_reader_free(ColumnReader *reader)
{
	budget_release(reader->budget);
}
