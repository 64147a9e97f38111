/*
 * catalog.c
 *	  Runs queries on the extension's private tables, and keeps other roles from writing to them.
 */
#include "compat.h"

#include "access/detoast.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "store/catalog.h"

SQL_FUNCTION(cod3_require_owner);

typedef struct KeptPlan
{
	const char *sql; /* the address is the hash key */
	SPIPlanPtr plan;
} KeptPlan;

typedef struct RowStream
{
	DestReceiver dest;
	Budget *budget;
	CatalogVisitor visit;
	void *arg;
	MemoryContext row_context;
} RowStream;

/*
 * Begins a series of queries, run as the extension's owner.  They share "snapshot", or with NULL
 * a new one, whatever the transaction's isolation level; each also sees what the others wrote.
 * The caller's memory context stays current.
 */
Catalog
catalog_open(Snapshot snapshot)
{
	Catalog catalog = {identity_assume(extension_require().owner), CurrentMemoryContext};

	PushActiveSnapshot(snapshot != NULL ? snapshot : GetLatestSnapshot());
	SPI_connect();
	MemoryContextSwitchTo(catalog.caller);
	return catalog;
}

void
catalog_close(const Catalog *catalog)
{
	SPI_finish();
	PopActiveSnapshot();
	identity_restore(&catalog->identity);
}

static SPIPlanPtr
plan_for(const char *sql, const Parameter *parameters, int count)
{
	static HTAB *plans = NULL;
	Oid *types;
	KeptPlan *kept;
	SPIPlanPtr plan;

	if (plans == NULL)
		plans = hash_create("cod3 plans", 32,
							&(HASHCTL){.keysize = sizeof(char *), .entrysize = sizeof(KeptPlan)},
							HASH_ELEM | HASH_BLOBS);
	kept = hash_search(plans, &sql, HASH_FIND, NULL);
	if (kept != NULL)
		return kept->plan;

	types = palloc(count * sizeof(Oid));
	for (int i = 0; i < count; i++)
		types[i] = parameters[i].type;
	plan = SPI_prepare_cursor(sql, count, types, CURSOR_OPT_GENERIC_PLAN);
	if (plan == NULL || SPI_keepplan(plan) != 0)
		elog(ERROR, "could not prepare \"%s\"", sql);
	kept = hash_search(plans, &sql, HASH_ENTER, NULL);
	kept->plan = plan;
	return plan;
}

List *
catalog_execute(const char *sql, const Parameter *parameters, int count)
{
	MemoryContext caller = CurrentMemoryContext;
	Datum *values = palloc(count * sizeof(Datum));
	char *nulls = palloc(count);
	List *rows = NIL;

	for (int i = 0; i < count; i++)
	{
		values[i] = parameters[i].value;
		nulls[i] = parameters[i].is_null ? 'n' : ' ';
	}
	if (SPI_execute_snapshot(plan_for(sql, parameters, count), values, nulls, GetActiveSnapshot(),
							 InvalidSnapshot, false, true, 0) < 0)
		elog(ERROR, "could not execute \"%s\"", sql);
	MemoryContextSwitchTo(caller);

	for (uint64 i = 0; SPI_tuptable != NULL && i < SPI_tuptable->numvals; i++)
	{
		CatalogRow *row = palloc(sizeof(CatalogRow));

		*row = (CatalogRow){SPI_tuptable->vals[i], SPI_tuptable->tupdesc};
		rows = lappend(rows, row);
	}
	return rows;
}

/* Raises an error unless a budget can hold the row's values, once decompressed and once copied. */
void
row_require_room(const CatalogRow *row, const Budget *budget)
{
	Size size = 0;

	for (int i = 0; i < row->descriptor->natts; i++)
	{
		bool is_null;
		Datum value = SPI_getbinval(row->tuple, row->descriptor, i + 1, &is_null);

		if (!is_null && TupleDescAttr(row->descriptor, i)->attlen == -1)
			size += toast_raw_datum_size(value);
	}
	budget_check(budget, 2 * size);
}

static bool
receive_row(TupleTableSlot *slot, DestReceiver *dest)
{
	RowStream *stream = (RowStream *) dest;
	MemoryContext caller = MemoryContextSwitchTo(stream->row_context);
	CatalogRow row = {ExecCopySlotHeapTuple(slot), slot->tts_tupleDescriptor};

	row_require_room(&row, stream->budget);
	stream->visit(stream->arg, &row);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(stream->row_context);
	return true;
}

void
catalog_execute_streaming(Budget *budget, CatalogVisitor visit, void *arg, const char *sql,
						  const Parameter *parameters, int count)
{
	MemoryContext caller = CurrentMemoryContext;
	RowStream stream = {
		*None_Receiver, budget, visit, arg,
		AllocSetContextCreate(budget->context, "cod3 stored row", ALLOCSET_DEFAULT_SIZES)};
	SPIExecuteOptions options = {makeParamList(count), .read_only = true, .dest = &stream.dest};

	stream.dest.receiveSlot = receive_row;
	for (int i = 0; i < count; i++)
		options.params->params[i] = (ParamExternData){parameters[i].value, parameters[i].is_null,
													  PARAM_FLAG_CONST, parameters[i].type};
	if (SPI_execute_plan_extended(plan_for(sql, parameters, count), &options) < 0)
		elog(ERROR, "could not execute \"%s\"", sql);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(stream.row_context);
}

/* A NULL pointer is a null. */
Parameter
text_parameter(const char *text)
{
	return (Parameter){text != NULL ? CStringGetTextDatum(text) : (Datum) 0, TEXTOID, text == NULL};
}

Datum
row_datum(CatalogRow *row)
{
	return SPI_getbinval(row->tuple, row->descriptor, ++row->column, &row->was_null);
}

char *
row_text(CatalogRow *row)
{
	Datum value = row_datum(row);

	return row->was_null ? NULL : TextDatumGetCString(value);
}

List *
row_names(CatalogRow *row)
{
	Datum value = row_datum(row);

	return row->was_null ? NIL : array_names(value);
}

/* Workers and readers trust what is stored, and a filter's tree even says who approved of it. */
Datum
cod3_require_owner(PG_FUNCTION_ARGS)
{
	const TriggerData *data = (const TriggerData *) fcinfo->context;

	if (!CALLED_AS_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("this function can only run as a trigger"),
				errhint("The extension creates the triggers that it needs."));
	if (!owns_relation(RelationGetRelid(data->tg_relation), GetUserId()))
		ereport(
			ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
			errmsg("permission denied for table %s", RelationGetRelationName(data->tg_relation)),
			errhint("Change monitors and watches through the functions of cod3."));
	return PointerGetDatum(NULL);
}
