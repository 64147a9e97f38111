/*
 * history.c
 *	  cod3_history, cod3_schema_changes, cod3_fd_counts and cod3_stability.
 */
#include "compat.h"

#include "utils/timestamp.h"

#include "api/arguments.h"
#include "api/results.h"
#include "readers/history_reader.h"
#include "readers/past_dependencies.h"

SQL_FUNCTION(cod3_history);
SQL_FUNCTION(cod3_schema_changes);
SQL_FUNCTION(cod3_fd_counts);
SQL_FUNCTION(cod3_stability);

enum
{
	ARG_REL,
	ARG_MONITOR,
	ARG_SINCE,
	ARG_UNTIL
};

static HistoryReader
open_history(FunctionCallInfo fcinfo, bool needs_fds, bool needs_answer)
{
	return history_reader_open(&(HistoryRequest){
		.relid = relation_argument(fcinfo, ARG_REL),
		.monitor = text_argument(fcinfo, ARG_MONITOR, NULL),
		.wait = true,
		.since = time_argument(fcinfo, ARG_SINCE, DT_NOBEGIN),
		.needs_fds = needs_fds,
		.needs_answer = needs_answer,
	});
}

/*
 * Returns the rows that "put" makes of each entry.  Only schema changes are of use without
 * discovery.
 */
static Datum
list_entries(FunctionCallInfo fcinfo, int width, int parts, EntryVisitor put)
{
	Results *results = results_begin(fcinfo, width);
	HistoryReader reader = open_history(fcinfo, parts != ENTRY_SCHEMA_CHANGES, false);

	history_walk(reader.history, parts, put, results);
	source_close(reader.source);
	return (Datum) 0;
}

/* What was lost comes before what took its place. */
static void
put_changes(void *arg, const Entry *entry)
{
	Results *results = arg;

	for (int gained = 0; gained <= 1; gained++)
	{
		EntryChange change;

		for (int cursor = 0; entry_next_change(entry, &cursor, &change);)
		{
			MemoryContext caller;
			Jsonb *evidence;

			if ((change.change == CHANGE_GAINED) != gained ||
				period_hides(change.period, change.lhs, change.rhs))
				continue;
			caller = MemoryContextSwitchTo(results->row_context);
			evidence = entry_evidence(entry, &change);
			results_put(results, TimestampTzGetDatum(entry->changed_at));
			results_put_text(results, change_names[change.change]);
			results_put(results, names_array(answer_names(change.period->fields, change.lhs)));
			results_put_text(results, change.period->fields->fields[change.rhs]);
			results_put_nullable(results, PointerGetDatum(evidence), evidence == NULL);
			MemoryContextSwitchTo(caller);
		}
	}
}

Datum
cod3_history(PG_FUNCTION_ARGS)
{
	return list_entries(fcinfo, 5, ENTRY_CHANGES | ENTRY_EVIDENCE, put_changes);
}

static void
put_schema_changes(void *arg, const Entry *entry)
{
	Results *results = arg;
	const List *parts = entry->schema_changes;

	for (int i = 0; i + SCHEMA_CHANGE_PARTS <= list_length(parts); i += SCHEMA_CHANGE_PARTS)
	{
		bool removed = list_nth(parts, i + SCHEMA_CHANGE_PARTS - 1) == NULL;

		if (redaction_hides_name((removed ? entry->before : entry->after)->redaction,
								 list_nth(parts, i)))
			continue;
		results_put(results, TimestampTzGetDatum(entry->changed_at));
		for (int part = 0; part < SCHEMA_CHANGE_PARTS; part++)
			results_put_text(results, list_nth(parts, i + part));
	}
}

Datum
cod3_schema_changes(PG_FUNCTION_ARGS)
{
	return list_entries(fcinfo, 5, ENTRY_SCHEMA_CHANGES, put_schema_changes);
}

static void
put_counts(void *arg, const Entry *entry)
{
	Results *results = arg;

	results_put(results, TimestampTzGetDatum(entry->changed_at));
	results_put(results, Int64GetDatum(entry->rows));
	results_put_nullable(results, Int64GetDatum(entry->fds), entry->fds == NO_DISCOVERY);
}

Datum
cod3_fd_counts(PG_FUNCTION_ARGS)
{
	return list_entries(fcinfo, 3, 0, put_counts);
}

static void
put_stability(void *arg, const Stability *stability)
{
	Results *results = arg;
	MemoryContext caller = MemoryContextSwitchTo(results->row_context);

	results_put(results, names_array(stability->lhs));
	results_put_text(results, stability->rhs);
	results_put(results, Float8GetDatum(stability->held));
	MemoryContextSwitchTo(caller);
}

/* The period is cut to the monitor's life so far. */
Datum
cod3_stability(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 3);
	TimestampTz since = time_argument(fcinfo, ARG_SINCE, DT_NOBEGIN);
	TimestampTz until = time_argument(fcinfo, ARG_UNTIL, DT_NOEND);
	HistoryReader reader = open_history(fcinfo, true, true);

	until = Min(until, Max(GetCurrentTimestamp(), reader.history->published->published_at));
	if (since > until)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the period ends before it begins"),
				errhint("Give a \"since\" that is in the past, and earlier than \"until\"."));
	history_reader_require_time(&reader, until);
	dependencies_stability(reader.source->budget, reader.history, reader.present,
						   Max(since, reader.history->begins_at), until, put_stability, results);
	source_close(reader.source);
	return (Datum) 0;
}
