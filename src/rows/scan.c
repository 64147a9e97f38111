/*
 * scan.c
 *	  Reads a scope's rows with an ordinary query.
 *
 * The executor takes care of views, partitions, foreign tables, privileges and row security, and
 * hands each row straight to the sink.  A scan that is read a few rows at a time keeps its executor
 * as a set-returning SQL function does.  It has no portal, which a user could move or close.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "parser/parser.h"
#include "utils/float.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "rows/parallel_scan.h"
#include "rows/scan.h"
#include "support/pinned_settings.h"
#include "support/progress.h"
#include "support/storage.h"

/* The planner's estimate for a view can be more than an int64 holds. */
#define MAX_ESTIMATE 1e18

struct RowScan
{
	DestReceiver dest;
	const Scope *scope;
	ScanRequest request;
	RowSink sink;
	MemoryContext context;	   /* holds the scan and its executor */
	MemoryContext row_context; /* in the budget, since the work on one row can take much */
	QueryDesc *query;
	bool is_parallel_safe;
	int64 nreceived;
	int64 nrows;

	/* Only for a scan that is read a few rows at a time, and then each may be NULL. */
	ColumnReader *reader;
	BatchCallback accept_batch;
	void (*at_end)(void *arg);
};

static uint64 nscans;

/* Describes a row as a sink gets it. */
TupleDesc
scope_row_descriptor(const Scope *scope)
{
	TupleDesc descriptor = CreateTemplateTupleDesc(scope_width(scope));

	for (int i = 0; i < descriptor->natts; i++)
		TupleDescInitEntry(descriptor, (AttrNumber) (i + 1), NULL,
						   i < scope->ncolumns
							   ? scope->columns[i].type
							   : exprType(list_nth(scope->extras, i - scope->ncolumns)),
						   -1, 0);
	return descriptor;
}

static void
poll_now_and_then(RowScan *scan)
{
	if (++scan->nreceived % SINK_ROWS_PER_POLL != 0)
		return;
	budget_poll(scan->request.budget);
	progress_set(scan->nrows);
}

static ParamExternData *
count_row(ParamListInfo parameters, int number, bool speculative, ParamExternData *workspace)
{
	poll_now_and_then(parameters->paramFetchArg);
	*workspace = (ParamExternData){.value = BoolGetDatum(true), .ptype = BOOLOID};
	return workspace;
}

static bool
receive_row(TupleTableSlot *slot, DestReceiver *dest)
{
	RowScan *scan = (RowScan *) dest;

	poll_now_and_then(scan);
	slot_getallattrs(slot);
	sink_accept_in(scan->row_context, scan->sink, &(Row){slot->tts_values, slot->tts_isnull}, 1);
	return (uint64) ++scan->nrows != scan->request.stop_after;
}

static void
ignore_startup(DestReceiver *dest, int operation, TupleDesc descriptor)
{
}

static void
ignore_ending(DestReceiver *dest)
{
}

/* The caller undoes it by passing the result to AtEOXact_GUC. */
static int
pin_scan_settings(Oid relid)
{
	int level = NewGUCNestLevel();

	/* Values without equality are compared as text, which must then be exact. */
	if (extra_float_digits < 1)
		set_nested_option("extra_float_digits", "1");

	/* Citus prints a filter's strings by this setting, and its nodes read them by the standard. */
	if (!standard_conforming_strings && relation_is_distributed(relid))
		set_nested_option("standard_conforming_strings", "on");

	/* Samples, examples and ties go by the order of the rows, so a scan must not join another. */
	set_nested_option("synchronize_seqscans", "off");
	return level;
}

static ParamListInfo
make_poll_parameter(RowScan *scan)
{
	ParamListInfo parameters = makeParamList(1);

	parameters->paramFetch = count_row;
	parameters->paramFetchArg = scan;
	return parameters;
}

static RowScan *
start_scan(const Scope *scope, const ScanRequest *request, RowSink sink)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 scan", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(context);
	RowScan *scan = palloc(sizeof(RowScan));
	ParamListInfo poll = request->budget->poll != NULL ? make_poll_parameter(scan) : NULL;

	*scan = (RowScan){
		.dest = {receive_row, ignore_startup, ignore_ending, ignore_ending, DestTuplestore},
		.scope = scope,
		.request = *request,
		.sink = sink,
		.context = context,
		.row_context =
			AllocSetContextCreate(request->budget->context, "cod3 row", ALLOCSET_DEFAULT_SIZES),
	};
	nscans++;
	scan->query = CreateQueryDesc(scan_query_plan(scope, request, poll, &scan->is_parallel_safe),
								  SCAN_QUERY_TEXT, GetActiveSnapshot(), InvalidSnapshot,
								  &scan->dest, poll, NULL, 0);
	ExecutorStart(scan->query, 0);
	progress_relation(scope->relid);
	progress_phase("reading rows",
				   (int64) Min(scan->query->plannedstmt->planTree->plan_rows, MAX_ESTIMATE));
	MemoryContextSwitchTo(caller);
	return scan;
}

/* Returns false, having read nothing, unless the request and the plan both allow batches. */
static bool
run_in_batches(RowScan *scan)
{
	const ScanPartSink *parts = scan->request.parts;
	ColumnReader *reader = parts != NULL && parts->accept_batch != NULL
							   ? column_reader_create(scan->query, scan->request.budget)
							   : NULL;
	PlanState **nodes;
	int nnodes = query_top_nodes(scan->query, &nodes);

	if (reader == NULL)
		return false;
	for (int i = 0; i < nnodes; i++)
	{
		column_reader_start(reader, (ScanState *) nodes[i]);
		while (part_sink_read_batch(*parts, reader, &scan->dest, scan->row_context, &scan->nrows))
			continue;
	}
	column_reader_free(reader);
	return true;
}

static bool
run_in_parallel(RowScan *scan)
{
	return scan->is_parallel_safe &&
		   parallel_scan_run(scan->query, scan->scope, scan->request.budget, *scan->request.parts,
							 &scan->nrows);
}

/*
 * Feeds the sink, as the current user and under the active snapshot, and returns how many rows
 * it got.  The caller has the relation locked.  The sink runs in a memory context that is reset
 * after each row.
 */
int64
scan_rows(const Scope *scope, const ScanRequest *request, RowSink sink)
{
	int level = pin_scan_settings(scope->relid);
	RowScan *scan = start_scan(scope, request, sink);
	int64 nrows;

	if (request->stop_after > 0 || !(run_in_parallel(scan) || run_in_batches(scan)))
		run_executor(scan->query, 0);
	nrows = scan->nrows;
	scan_close(scan);
	AtEOXact_GUC(true, level);
	return nrows;
}

static void
ignore_row(void *arg, Row *row, int64 copies)
{
}

int64
scan_count(const Scope *scope, const ScanRequest *request)
{
	return scan_rows(scope, request, (RowSink){ignore_row});
}

/* In this process.  It tells a caller whether some work has read a table. */
uint64
scans_started(void)
{
	return nscans;
}

/*
 * Starts a scan, of all rows, that keeps the active snapshot for itself.  What it holds belongs to
 * the current resource owner, which frees that after an error.  Otherwise it must be closed.
 */
RowScan *
scan_open(const Scope *scope, const ScanRequest *request, RowSink sink)
{
	return start_scan(scope, request, sink);
}

/*
 * If the plan scans one table, scan_more will read a batch at a time, whatever the count.  Plain
 * batches then go to "accept_batch", with the sink's argument.
 */
void
scan_allow_batches(RowScan *scan, BatchCallback accept_batch)
{
	if (!IsA(scan->query->planstate, SeqScanState))
		return;
	scan->accept_batch = accept_batch;
	scan->reader = column_reader_create(scan->query, scan->request.budget);
	if (scan->reader != NULL)
		column_reader_start(scan->reader, (ScanState *) scan->query->planstate);
}

/* After the last row, scan_more will call this as it does the sink, and with its argument. */
void
scan_call_at_end(RowScan *scan, void (*at_end)(void *arg))
{
	scan->at_end = at_end;
}

static bool
read_batch(RowScan *scan)
{
	ScanPartSink sink = {.accept_batch = scan->accept_batch, .arg = scan->sink.arg};

	return part_sink_read_batch(sink, scan->reader, &scan->dest, scan->row_context, &scan->nrows);
}

static bool
read_rows(RowScan *scan, long count)
{
	int64 before = scan->nrows;

	run_executor(scan->query, count);
	return scan->nrows - before == count;
}

/* Feeds the sink up to so many more rows.  Returns false if that was the last of them. */
bool
scan_more(RowScan *scan, long count)
{
	int level = pin_scan_settings(scan->scope->relid);
	bool has_more;

	PushActiveSnapshot(scan->query->snapshot);
	has_more = scan->reader != NULL ? read_batch(scan) : read_rows(scan, count);
	if (!has_more && scan->at_end != NULL)
		scan->at_end(scan->sink.arg);
	PopActiveSnapshot();
	AtEOXact_GUC(true, level);
	return has_more;
}

void
scan_close(RowScan *scan)
{
	PushActiveSnapshot(scan->query->snapshot);
	ExecutorFinish(scan->query);
	ExecutorEnd(scan->query);
	PopActiveSnapshot();
	FreeQueryDesc(scan->query);
	if (scan->reader != NULL)
		column_reader_free(scan->reader);
	MemoryContextDelete(scan->row_context);
	MemoryContextDelete(scan->context);
}
