/*
 * history_reader.c
 *	  Gets a caller a monitor's history, as far back as is asked for and kept.
 */
#include "compat.h"

#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "readers/answer_reader.h"
#include "readers/freshness.h"
#include "readers/history_reader.h"
#include "store/catalog.h"
#include "store/definition_lookup.h"

/* History cannot be computed from the table, so without the worker it can only be out of date. */
static HistoryReader
open_when_current(const HistoryRequest *request)
{
	Oid relid = request->relid;

	require_some_readable_column(relid);
	for (;;)
	{
		const char *name = definition_require(relid, request->monitor)->name;
		HistoryReader reader = {0};

		reader.source = source_open_monitored_rows(relid, name, &reader.definition);
		refuse_under_row_security(relid, "read a monitor's history");
		if (!request->wait ||
			freshness_try_or_warn(relid, reader.definition, "history") != FRESHNESS_REDEFINED)
			return reader;
		source_close(reader.source);
	}
}

static int
hint_to_keep_more(void)
{
	return errhint("To keep more, raise \"cod3.history_retention\" or \"cod3.history_max_size\".");
}

/* Raises an error unless the answer at a time is known. */
void
history_reader_require_time(const HistoryReader *reader, TimestampTz time)
{
	const History *history = reader->history;

	if (time >= history->begins_at)
		return;
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("history of monitor \"%s\" does not reach back to %s", reader->definition->name,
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

HistoryReader
history_reader_open(const HistoryRequest *request)
{
	HistoryReader reader = open_when_current(request);
	const Definition *definition = reader.definition;
	Budget *budget = reader.source->budget;
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	Catalog catalog;
	PublishedAnswer *published;

	if (request->needs_fds)
		require_discovery(definition);

	/* The source's snapshot is from before the wait, and every walk must see the same entries. */
	PopActiveSnapshot();
	PushActiveSnapshot(GetLatestSnapshot());
	catalog = catalog_open(GetActiveSnapshot());
	published = current_publication(definition);
	if (published == NULL)
		refuse_unpublished(definition);
	reader.history = history_open(budget, definition, published, request->since);
	reader.present = answer_create(published->fields);
	if (request->needs_answer)
		published_load_left_sides(definition, budget, 0, reader.present->nfields - 1,
								  reader.present);
	catalog_close(&catalog);
	check_periods(reader.history, request->relid);
	MemoryContextSwitchTo(caller);

	if (reader.history->pruned && request->since != DT_NOBEGIN)
		history_reader_require_time(&reader, request->since);
	else if (reader.history->pruned)
		ereport(NOTICE,
				errmsg("history of monitor \"%s\" is kept only after %s", definition->name,
					   timestamptz_to_str(reader.history->begins_at)),
				hint_to_keep_more());
	return reader;
}
