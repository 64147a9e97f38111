/*
 * scan.c
 *	  Reads a scope's rows with an ordinary query.
 *
 * The executor takes care of views, partitions, foreign tables, privileges and row security, and
 * hands each row straight to the sink.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "common/pg_prng.h"
#include "executor/spi.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "rows/filter.h"
#include "rows/scan.h"

#define SAMPLE_SEED 3
#define ROWS_PER_POLL 1024

typedef struct Receiver
{
	DestReceiver dest;
	const Scope *scope;
	const ScanRequest *options;
	RowSink sink;
	MemoryContext row_context;
	bool filter_is_column; /* see build_query */
	int64 nreceived;
	int64 nrows;

	/* A reservoir sample. */
	TupleDesc descriptor;
	HeapTuple *sample;
	Size sample_capacity;
	pg_prng_state random;
} Receiver;

/* Describes a row as a sink gets it. */
TupleDesc
scope_row_descriptor(const Scope *scope)
{
	TupleDesc descriptor = CreateTemplateTupleDesc(scope->ncolumns);

	for (int i = 0; i < scope->ncolumns; i++)
		TupleDescInitEntry(descriptor, (AttrNumber) (i + 1), NULL, scope->columns[i].type, -1, 0);
	return descriptor;
}

/*
 * A scan that must be polled gets every row, and the filter's verdict as a last column, since
 * the executor would otherwise pass over any number of rows without a word.
 */
static char *
build_query(const Scope *scope, bool filter_is_column)
{
	Relation rel = RelationIdGetRelation(scope->relid);
	char *filter = scope->filter != NULL ? expression_to_sql(rel, scope->filter) : NULL;
	StringInfoData query;

	initStringInfo(&query);
	appendStringInfoString(&query, "SELECT");
	for (int i = 0; i < scope->ncolumns; i++)
		appendStringInfo(&query, "%s %s", i > 0 ? "," : "",
						 quote_identifier(scope->columns[i].name));
	if (filter_is_column)
		appendStringInfo(&query, ", (%s) IS TRUE", filter);
	appendStringInfo(&query, " FROM %s",
					 quote_qualified_identifier(get_namespace_name(RelationGetNamespace(rel)),
												RelationGetRelationName(rel)));
	if (filter != NULL && !filter_is_column)
		appendStringInfo(&query, " WHERE %s", filter);
	RelationClose(rel);
	return query.data;
}

static void
deliver(Receiver *receiver, const Datum *values, const bool *nulls)
{
	MemoryContext caller = MemoryContextSwitchTo(receiver->row_context);

	receiver->sink.accept(receiver->sink.arg, values, nulls, 1);
	MemoryContextSwitchTo(caller);
	if (!receiver->row_context->isReset)
		MemoryContextReset(receiver->row_context);
}

static void
offer_to_sample(Receiver *receiver, TupleTableSlot *slot)
{
	Budget *budget = receiver->options->budget;
	int64 at = receiver->nrows;
	MemoryContext caller;

	if (at < receiver->options->sample_rows)
		receiver->sample = budget_reserve(budget, receiver->sample, &receiver->sample_capacity,
										  at + 1, sizeof(HeapTuple));
	else
	{
		at = (int64) pg_prng_uint64_range(&receiver->random, 0, at);
		if (at >= receiver->options->sample_rows)
			return;
		heap_freetuple(receiver->sample[at]);
	}
	caller = MemoryContextSwitchTo(budget->context);
	receiver->sample[at] =
		heap_form_tuple(receiver->descriptor, slot->tts_values, slot->tts_isnull);
	MemoryContextSwitchTo(caller);
	budget_check(budget, 0);
}

static bool
receive_row(TupleTableSlot *slot, DestReceiver *dest)
{
	Receiver *receiver = (Receiver *) dest;

	if (++receiver->nreceived % ROWS_PER_POLL == 0)
		budget_poll(receiver->options->budget);
	slot_getallattrs(slot);
	if (receiver->filter_is_column && !DatumGetBool(slot->tts_values[receiver->scope->ncolumns]))
		return true;

	if (receiver->options->sample_rows > 0)
		offer_to_sample(receiver, slot);
	else
		deliver(receiver, slot->tts_values, slot->tts_isnull);
	return (uint64) ++receiver->nrows != receiver->options->stop_after;
}

static void
deliver_sample(Receiver *receiver)
{
	int64 size = Min(receiver->nrows, receiver->options->sample_rows);
	Datum *values = palloc((receiver->scope->ncolumns + 1) * sizeof(Datum));
	bool *nulls = palloc(receiver->scope->ncolumns + 1);

	ereport(NOTICE,
			errmsg("using a random sample of %lld of the %lld rows of \"%s\"", (long long) size,
				   (long long) receiver->nrows, get_rel_name(receiver->scope->relid)),
			size < receiver->nrows ? errdetail("What holds in a sample need not hold in all rows.")
								   : 0);
	for (int64 i = 0; i < size; i++)
	{
		heap_deform_tuple(receiver->sample[i], receiver->descriptor, values, nulls);
		deliver(receiver, values, nulls);
		heap_freetuple(receiver->sample[i]);
		budget_poll(receiver->options->budget);
	}
	budget_resize(receiver->options->budget, receiver->sample, 0);
	receiver->nrows = size;
}

static void
ignore_startup(DestReceiver *dest, int operation, TupleDesc descriptor)
{
}

static void
ignore_ending(DestReceiver *dest)
{
}

/*
 * Feeds the sink, as the current user and under the active snapshot, and returns how many rows
 * it got.  The caller has the relation locked.  The sink runs in a memory context that is reset
 * after each row.
 */
int64
scan_rows(const Scope *scope, const ScanRequest *options, RowSink sink)
{
	int level = NewGUCNestLevel();
	Receiver receiver = {
		.dest = {receive_row, ignore_startup, ignore_ending, ignore_ending, DestTuplestore},
		.scope = scope,
		.options = options,
		.sink = sink,
		.filter_is_column = scope->filter != NULL && options->budget->poll != NULL,
	};
	SPIExecuteOptions execute = {.read_only = true, .dest = &receiver.dest};

	/* Values without equality are compared as text, which must then be exact. */
	if (extra_float_digits < 1)
		set_config_option("extra_float_digits", "1", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE,
						  true, 0, false);

	/* The same table must give the same sample, so its scan must start at the same place. */
	if (options->sample_rows > 0)
		set_config_option("synchronize_seqscans", "off", PGC_USERSET, PGC_S_SESSION,
						  GUC_ACTION_SAVE, true, 0, false);
	pg_prng_seed(&receiver.random, SAMPLE_SEED);

	SPI_connect();
	receiver.descriptor = scope_row_descriptor(scope);
	receiver.row_context =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 row", ALLOCSET_DEFAULT_SIZES);
	if (SPI_execute_extended(build_query(scope, receiver.filter_is_column), &execute) < 0)
		elog(ERROR, "could not scan relation %u", scope->relid);
	if (options->sample_rows > 0)
		deliver_sample(&receiver);
	SPI_finish();

	AtEOXact_GUC(true, level);
	return receiver.nrows;
}
