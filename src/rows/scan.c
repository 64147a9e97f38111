/*
 * scan.c
 *	  Reads a scope's rows with an ordinary query.
 *
 * The executor takes care of views, partitions, foreign tables, privileges and row security, and
 * hands each row straight to the sink.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "common/pg_prng.h"
#include "executor/spi.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "tcop/pquery.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "rows/filter.h"
#include "rows/scan.h"

#define SAMPLE_SEED 3
#define ROWS_PER_POLL 1024

struct RowScan
{
	DestReceiver dest;
	const Scope *scope;
	ScanRequest request;
	RowSink sink;
	MemoryContext row_context;
	ParamListInfo parameters; /* NULL unless it is polled; see build_query */
	char *cursor;			  /* the name of scan_open's portal */
	int64 nreceived;
	int64 nrows;

	/* A reservoir sample. */
	TupleDesc descriptor;
	HeapTuple *sample;
	Size sample_capacity;
	pg_prng_state random;
};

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

/*
 * The executor would pass over any number of rows that fail the condition without a word.  So a
 * scan that must be polled first has it fetch a parameter for each row, which count_row provides.
 * The column only keeps the planner from testing that once and for all.
 */
static char *
build_query(const RowScan *scan)
{
	const Scope *scope = scan->scope;
	Relation rel = RelationIdGetRelation(scope->relid);
	Node *condition = make_and_qual((Node *) scope->filter, (Node *) scan->request.condition);
	List *values = NIL;
	StringInfoData query;
	ListCell *cell;

	for (int i = 0; i < scope->ncolumns; i++)
		values = lappend(values, unconstify(char *, quote_identifier(scope->columns[i].name)));
	foreach(cell, scope->extras)
		values = lappend(values, expression_to_sql(rel, lfirst(cell)));

	initStringInfo(&query);
	appendStringInfo(&query, "SELECT %s FROM %s", join_names(values), relation_sql(rel));
	if (condition != NULL)
		appendStringInfo(&query, " WHERE %s(%s)",
						 scan->parameters != NULL ? "coalesce($1, ctid IS NULL) AND " : "",
						 expression_to_sql(rel, (Expr *) condition));
	if (scan->request.ending != NULL)
		appendStringInfo(&query, " %s", scan->request.ending);
	RelationClose(rel);
	return query.data;
}

static void
poll_now_and_then(RowScan *scan)
{
	if (++scan->nreceived % ROWS_PER_POLL == 0)
		budget_poll(scan->request.budget);
}

static ParamExternData *
count_row(ParamListInfo parameters, int number, bool speculative, ParamExternData *workspace)
{
	poll_now_and_then(parameters->paramFetchArg);
	*workspace = (ParamExternData){.value = BoolGetDatum(true), .ptype = BOOLOID};
	return workspace;
}

static void
deliver(RowScan *scan, const Datum *values, const bool *nulls)
{
	MemoryContext caller = MemoryContextSwitchTo(scan->row_context);

	scan->sink.accept(scan->sink.arg, values, nulls, 1);
	MemoryContextSwitchTo(caller);
	if (!scan->row_context->isReset)
		MemoryContextReset(scan->row_context);
}

static void
offer_to_sample(RowScan *scan, TupleTableSlot *slot)
{
	Budget *budget = scan->request.budget;
	int64 at = scan->nrows;
	MemoryContext caller;

	if (at < scan->request.sample_rows)
		scan->sample =
			budget_reserve(budget, scan->sample, &scan->sample_capacity, at + 1, sizeof(HeapTuple));
	else
	{
		at = (int64) pg_prng_uint64_range(&scan->random, 0, at);
		if (at >= scan->request.sample_rows)
			return;
		heap_freetuple(scan->sample[at]);
	}
	caller = MemoryContextSwitchTo(budget->context);
	scan->sample[at] = heap_form_tuple(scan->descriptor, slot->tts_values, slot->tts_isnull);
	MemoryContextSwitchTo(caller);
	budget_check(budget, 0);
}

static bool
receive_row(TupleTableSlot *slot, DestReceiver *dest)
{
	RowScan *scan = (RowScan *) dest;

	poll_now_and_then(scan);
	slot_getallattrs(slot);
	if (scan->request.sample_rows > 0)
		offer_to_sample(scan, slot);
	else
		deliver(scan, slot->tts_values, slot->tts_isnull);
	return (uint64) ++scan->nrows != scan->request.stop_after;
}

static void
deliver_sample(RowScan *scan)
{
	int64 size = Min(scan->nrows, scan->request.sample_rows);
	Datum *values = palloc((scope_width(scan->scope) + 1) * sizeof(Datum));
	bool *nulls = palloc(scope_width(scan->scope) + 1);

	ereport(NOTICE,
			errmsg("using a random sample of %lld of the %lld rows of \"%s\"", (long long) size,
				   (long long) scan->nrows, get_rel_name(scan->scope->relid)),
			size < scan->nrows ? errdetail("What holds in a sample need not hold in all rows.")
							   : 0);
	for (int64 i = 0; i < size; i++)
	{
		heap_deform_tuple(scan->sample[i], scan->descriptor, values, nulls);
		deliver(scan, values, nulls);
		heap_freetuple(scan->sample[i]);
		budget_poll(scan->request.budget);
	}
	budget_resize(scan->request.budget, scan->sample, 0);
	scan->nrows = size;
}

static void
ignore_startup(DestReceiver *dest, int operation, TupleDesc descriptor)
{
}

static void
ignore_ending(DestReceiver *dest)
{
}

static RowScan *
create_scan(const Scope *scope, const ScanRequest *request, RowSink sink)
{
	RowScan *scan = palloc(sizeof(RowScan));

	*scan = (RowScan){
		.dest = {receive_row, ignore_startup, ignore_ending, ignore_ending, DestTuplestore},
		.scope = scope,
		.request = *request,
		.sink = sink,
		.row_context =
			AllocSetContextCreate(CurrentMemoryContext, "cod3 row", ALLOCSET_DEFAULT_SIZES),
		.descriptor = scope_row_descriptor(scope),
	};
	pg_prng_seed(&scan->random, SAMPLE_SEED);
	return scan;
}

/* The caller undoes it by passing the result to AtEOXact_GUC. */
static int
pin_scan_settings(const ScanRequest *request)
{
	int level = NewGUCNestLevel();

	/* Values without equality are compared as text, which must then be exact. */
	if (extra_float_digits < 1)
		set_nested_option("extra_float_digits", "1");

	/* The same table must give the same sample, so its scan must start at the same place. */
	if (request->sample_rows > 0)
		set_nested_option("synchronize_seqscans", "off");
	return level;
}

/*
 * Feeds the sink, as the current user and under the active snapshot, and returns how many rows
 * it got.  The caller has the relation locked.  The sink runs in a memory context that is reset
 * after each row.
 */
int64
scan_rows(const Scope *scope, const ScanRequest *request, RowSink sink)
{
	int level = pin_scan_settings(request);
	int64 nrows;
	RowScan *scan;

	SPI_connect();
	scan = create_scan(scope, request, sink);
	if (request->budget->poll != NULL)
	{
		scan->parameters = makeParamList(1);
		scan->parameters->paramFetch = count_row;
		scan->parameters->paramFetchArg = scan;
	}
	if (SPI_execute_extended(
			build_query(scan),
			&(SPIExecuteOptions){scan->parameters, .read_only = true, .dest = &scan->dest}) < 0)
		elog(ERROR, "could not scan relation %u", scope->relid);
	if (request->sample_rows > 0)
		deliver_sample(scan);
	nrows = scan->nrows;
	SPI_finish();
	AtEOXact_GUC(true, level);
	return nrows;
}

/* Starts a scan, of all rows, that keeps the active snapshot for itself. */
RowScan *
scan_open(const Scope *scope, const ScanRequest *request, RowSink sink)
{
	RowScan *scan = create_scan(scope, request, sink);
	Portal portal;

	SPI_connect();
	portal = SPI_cursor_parse_open(
		NULL, build_query(scan),
		&(SPIParseOpenOptions){.cursorOptions = CURSOR_OPT_NO_SCROLL, .read_only = true});
	SPI_finish();
	scan->cursor = pstrdup(portal->name);
	return scan;
}

/* Feeds the sink up to so many more rows.  Returns false if that was the last of them. */
bool
scan_more(RowScan *scan, long count)
{
	Portal portal = SPI_cursor_find(scan->cursor);
	int level = pin_scan_settings(&scan->request);
	uint64 fetched;

	if (portal == NULL)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_CURSOR),
				errmsg("the cursor of a cod3 function was closed"),
				errhint("Do not close all cursors while its results are being fetched."));
	fetched = PortalRunFetch(portal, FETCH_FORWARD, count, &scan->dest);
	AtEOXact_GUC(true, level);
	return fetched == (uint64) count;
}

/* At the end of a transaction, the portal may be gone already. */
void
scan_close(RowScan *scan)
{
	Portal portal = SPI_cursor_find(scan->cursor);

	if (portal != NULL)
		SPI_cursor_close(portal);
}
