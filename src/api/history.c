/*
 * history.c
 *	  cod3_history, cod3_schema_changes, cod3_fd_counts and cod3_stability.
 */
#include "compat.h"

#include "utils/timestamp.h"

#include "api/arguments.h"
#include "api/results.h"
#include "monitor/past.h"
#include "monitor/timeline.h"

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

static Past
open_past(FunctionCallInfo fcinfo, bool needs_fds, bool needs_answer)
{
	return past_open(&(PastRequest){
		.relid = relation_argument(fcinfo, ARG_REL),
		.monitor = text_argument(fcinfo, ARG_MONITOR, NULL),
		.wait = true,
		.since = time_argument(fcinfo, ARG_SINCE, DT_NOBEGIN),
		.needs_fds = needs_fds,
		.needs_answer = needs_answer,
	});
}

/* Returns the rows that "put" makes of each entry. */
static Datum
list_entries(FunctionCallInfo fcinfo, int width, bool needs_fds,
			 void (*put)(Results *results, const Entry *entry))
{
	Results *results = results_begin(fcinfo, width);
	Past past = open_past(fcinfo, needs_fds, false);
	ListCell *cell;

	foreach(cell, past.history->entries)
		put(results, lfirst(cell));
	source_close(past.source);
	return (Datum) 0;
}

/* What was lost comes before what took its place. */
static void
put_changes(Results *results, const Entry *entry)
{
	for (int gained = 0; gained <= 1; gained++)
	{
		EntryChange change;

		for (int cursor = 0; entry_next_change(entry, &cursor, &change);)
		{
			MemoryContext caller;
			Jsonb *evidence;

			if ((change.change == CHANGE_GAINED) != gained)
				continue;
			caller = MemoryContextSwitchTo(results->row_context);
			evidence = entry_evidence(entry, &change);
			results_put(results, TimestampTzGetDatum(entry->changed_at));
			results_put_text(results, change_names[change.change]);
			results_put(results, names_array(answer_names(change.fields, change.lhs)));
			results_put_text(results, change.fields->fields[change.rhs]);
			results_put_nullable(results, PointerGetDatum(evidence), evidence == NULL);
			MemoryContextSwitchTo(caller);
		}
	}
}

Datum
cod3_history(PG_FUNCTION_ARGS)
{
	return list_entries(fcinfo, 5, true, put_changes);
}

static void
put_schema_changes(Results *results, const Entry *entry)
{
	ListCell *cell;

	foreach(cell, entry->schema_changes)
	{
		if (results->column == 0)
			results_put(results, TimestampTzGetDatum(entry->changed_at));
		results_put_text(results, lfirst(cell));
	}
}

Datum
cod3_schema_changes(PG_FUNCTION_ARGS)
{
	return list_entries(fcinfo, 5, false, put_schema_changes);
}

static void
put_counts(Results *results, const Entry *entry)
{
	results_put(results, TimestampTzGetDatum(entry->changed_at));
	results_put(results, Int64GetDatum(entry->rows));
	results_put_nullable(results, Int64GetDatum(entry->fds), entry->fds == NO_DISCOVERY);
}

Datum
cod3_fd_counts(PG_FUNCTION_ARGS)
{
	return list_entries(fcinfo, 3, true, put_counts);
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
	Past past = open_past(fcinfo, true, true);

	until = Min(until, Max(GetCurrentTimestamp(), past.history->published->published_at));
	if (since > until)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("the period ends before it begins"),
				errhint("Give a \"since\" that is in the past, and earlier than \"until\"."));
	past_require_time(&past, until);
	timeline_stability(past.source->budget, past.history, past.present,
					   Max(since, past.history->begins_at), until, put_stability, results);
	source_close(past.source);
	return (Datum) 0;
}
