/*
 * answers.c
 *	  cod3_fds, cod3_keys, cod3_sync and cod3_verify.
 */
#include "compat.h"

#include "utils/timestamp.h"

#include "api/arguments.h"
#include "api/results.h"
#include "readers/answer_reader.h"
#include "readers/freshness.h"
#include "readers/history_reader.h"
#include "readers/past_dependencies.h"
#include "readers/search_limit.h"
#include "readers/verify.h"
#include "store/catalog.h"
#include "store/stored_definition.h"

SQL_FUNCTION(cod3_fds);
SQL_FUNCTION(cod3_keys);
SQL_FUNCTION(cod3_sync);
SQL_FUNCTION(cod3_verify);

enum
{
	ARG_REL,
	ARG_MONITOR,
	ARG_WAIT,
	ARG_AS_OF
};

static AnswerRequest
request_from(FunctionCallInfo fcinfo, bool keys)
{
	return (AnswerRequest){
		.relid = relation_argument(fcinfo, ARG_REL),
		.monitor = text_argument(fcinfo, ARG_MONITOR, NULL),
		.wait = bool_argument(fcinfo, ARG_WAIT, true),
		.keys = keys,
		.grouped = !keys,
	};
}

/* The dependencies that were published at a time.  They last until the caller closes *source. */
static Answer *
past_answer(const AnswerRequest *request, TimestampTz time, Source **source)
{
	HistoryReader reader =
		history_reader_open(&(HistoryRequest){request->relid, request->monitor, request->wait, time,
											  .needs_fds = true, .needs_answer = true});

	history_reader_require_time(&reader, time);
	if (time > Max(GetCurrentTimestamp(), reader.history->published->published_at))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"as_of\" is in the future"),
				errhint("Leave it out for the present answer."));
	*source = reader.source;
	return dependencies_as_of(reader.source->budget, reader.history, reader.present, time);
}

typedef struct AnswerCall
{
	Results *results;
	AnswerRequest request;
} AnswerCall;

static void
put_present_answer(void *arg)
{
	const AnswerCall *call = arg;
	Source *source;
	Answer *answer = read_answer(&call->request, &source);

	if (call->request.keys)
		results_keys(call->results, source->budget, answer, source->options.max_lhs);
	else
		results_dependencies(call->results, source->budget, answer);
	source_close(source);
}

static Datum
return_present_answer(AnswerCall *call)
{
	const AnswerRequest *request = &call->request;
	ErrorData *limit = search_try(put_present_answer, call);

	if (limit != NULL)
		search_refuse_for_monitor(limit, request->relid, request->monitor, request->keys);
	return (Datum) 0;
}

Datum
cod3_fds(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 2);
	AnswerRequest request = request_from(fcinfo, false);
	Source *source;
	Answer *answer;

	if (!has_argument(fcinfo, ARG_AS_OF))
		return return_present_answer(&(AnswerCall){results, request});
	answer = past_answer(&request, PG_GETARG_TIMESTAMPTZ(ARG_AS_OF), &source);
	results_dependencies(results, source->budget, answer);
	source_close(source);
	return (Datum) 0;
}

Datum
cod3_keys(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 1);

	return return_present_answer(&(AnswerCall){results, request_from(fcinfo, true)});
}

/*
 * A foreign key is judged once its parent has caught up.  Waiting for that by itself gives a failed
 * key monitor another try, and an error if this transaction is what holds it up.
 */
static void
wait_for_parents(const List *definitions)
{
	Catalog catalog = catalog_open(NULL);
	uint64 ticket = NO_TICKET;
	List *keys = NIL;
	ListCell *monitor;
	ListCell *cell;

	foreach(monitor, definitions)
		foreach(cell, watches_of(&((const Definition *) lfirst(monitor))->id))
			if (OidIsValid(((const Watch *) lfirst(cell))->parent))
				keys = lappend(keys, definition_of_key(lfirst(cell)));
	catalog_close(&catalog);
	foreach(cell, keys)
	{
		const Definition *key = lfirst(cell);

		if (key != NULL && OidIsValid(key->relid))
			freshness_insist(key->relid, key, &ticket);
	}
}

/*
 * Syncs every monitor that the caller may read, of one table or else of all, and with one name
 * or else with any.  Returns how many there were.
 */
static int
sync_all(Oid only_table, const char *only_name)
{
	List *definitions = definitions_at_present(only_table);
	uint64 ticket = NO_TICKET;
	ListCell *cell;

	/* That a key monitor has failed is for its watch to say. */
	foreach(cell, definitions)
	{
		const Definition *definition = lfirst(cell);

		if ((only_name != NULL ? strcmp(definition->name, only_name) != 0 : definition->is_key) ||
			!definition_is_readable(definition, definition->relid))
			definitions = foreach_delete_current(definitions, cell);
	}
	wait_for_parents(definitions);
	foreach(cell, definitions)
	{
		const Definition *definition = lfirst(cell);

		/* The table may have been dropped meanwhile. */
		if (definition_is_readable(definition, definition->relid))
			sync_monitor_since(definition->relid, definition->name, &ticket);
	}
	return list_length(definitions);
}

Datum
cod3_sync(PG_FUNCTION_ARGS)
{
	Oid relid = has_argument(fcinfo, ARG_REL) ? PG_GETARG_OID(ARG_REL) : InvalidOid;
	const char *monitor = text_argument(fcinfo, ARG_MONITOR, NULL);

	/* If a table was named and nothing matched, sync_monitor says why. */
	if (sync_all(relid, monitor) == 0 && has_argument(fcinfo, ARG_REL))
		sync_monitor(relid, monitor);
	PG_RETURN_VOID();
}

Datum
cod3_verify(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 1);
	ListCell *cell;

	foreach(cell, verify_monitor(relation_argument(fcinfo, ARG_REL),
								 text_argument(fcinfo, ARG_MONITOR, NULL)))
		results_put_text(results, lfirst(cell));
	return (Datum) 0;
}
