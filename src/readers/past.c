/*
 * past.c
 *	  Gets a caller a monitor's history, as far back as is asked for and kept.
 */
#include "compat.h"

#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "readers/freshness.h"
#include "readers/past.h"
#include "readers/reading.h"
#include "store/catalog.h"

/* History cannot be computed from the table, so without the worker it can only be out of date. */
static Past
open_when_current(const PastRequest *request)
{
	Oid relid = request->relid;

	require_some_readable_column(relid);
	for (;;)
	{
		const char *name = definition_require(relid, request->monitor)->name;
		Past past = {0};

		past.source = source_open_monitor(relid, name, NULL, &past.definition);
		refuse_under_row_security(relid, "read a monitor's history");
		if (!request->wait ||
			freshness_try_or_warn(relid, past.definition, "history") != FRESHNESS_REDEFINED)
			return past;
		source_close(past.source);
	}
}

static int
hint_to_keep_more(void)
{
	return errhint("To keep more, raise \"cod3.history_retention\" or \"cod3.history_max_size\".");
}

/* Raises an error unless the answer at a time is known. */
void
past_require_time(const Past *past, TimestampTz time)
{
	const History *history = past->history;

	if (time >= history->begins_at)
		return;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("history of monitor \"%s\" does not reach back to %s", past->definition->name,
				   pstrdup(timestamptz_to_str(time))),
			errdetail("It begins at %s.", timestamptz_to_str(history->begins_at)),
			history->pruned
				? hint_to_keep_more()
				: errhint("cod3_replay() shows how the dependencies of stored rows developed."));
}

/* Refuses a reader who may not see every period, and decides what to withhold from one who may. */
static void
check_periods(const History *history, Oid relid)
{
	bool redacted = false;
	ListCell *cell;

	foreach(cell, history->periods)
	{
		Period *period = lfirst(cell);

		budget_poll(history->budget);
		require_readable_columns(relid, bms_union(period->attnums, history->published->attnums));
		period->redaction = redaction_create(relid, period->attnums, period->columns);
		redaction_hidden_fields(period->redaction, period->fields, period->hidden);
		redacted |= period->redaction != NULL;
	}
	if (redacted)
		redaction_mention(REDACTED_FIELDS);
}

Past
past_open(const PastRequest *request)
{
	Past past = open_when_current(request);
	const Definition *definition = past.definition;
	Budget *budget = past.source->budget;
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	Catalog catalog;
	Published *published;

	if (request->needs_fds)
		reading_require_discovery(definition);

	/* The source's snapshot is from before the wait, and every walk must see the same entries. */
	PopActiveSnapshot();
	PushActiveSnapshot(GetLatestSnapshot());
	catalog = catalog_open(GetActiveSnapshot());
	published = reading_published(definition);
	if (published == NULL)
		reading_refuse_unpublished(definition);
	past.history = history_open(budget, definition, published, request->since);
	past.present = answer_create(published->fields);
	if (request->needs_answer)
		published_load(definition, budget, 0, past.present->nfields - 1, past.present);
	catalog_close(&catalog);
	check_periods(past.history, request->relid);
	MemoryContextSwitchTo(caller);

	if (past.history->pruned && request->since != DT_NOBEGIN)
		past_require_time(&past, request->since);
	else if (past.history->pruned)
		ereport(NOTICE,
				errmsg("history of monitor \"%s\" is kept only after %s", definition->name,
					   timestamptz_to_str(past.history->begins_at)),
				hint_to_keep_more());
	return past;
}
