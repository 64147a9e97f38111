/*
 * pair_history.c
 *	  Gets a caller the references that were gained and lost, as far as the caller may see them.
 *
 * Whether a pair holds depends on all rows of both tables, and on their other columns.  So a change
 * is shown only to someone who sees the whole of both.
 */
#include "compat.h"

#include "utils/timestamp.h"

#include "readers/freshness.h"
#include "readers/kept_reader.h"
#include "readers/pair_history.h"
#include "store/definition_locks.h"
#include "store/redaction.h"
#include "store/stored_definition.h"

/* Were all tables in the last judgement, and did that succeed? */
static bool
is_recorded(const List *definitions)
{
	Catalog catalog = catalog_open(NULL);
	bool exists = reference_set_exists(definitions);

	catalog_close(&catalog);
	return exists;
}

/* History cannot be computed from the tables, so without the worker it can only be out of date. */
static void
wait_or_warn(const List *definitions)
{
	bool may_wait = true;
	ListCell *cell;

	foreach(cell, definitions)
		may_wait &= !definitions_locked_by_me(((const Definition *) lfirst(cell))->relid);
	if (may_wait && (freshness_try_all(definitions) != FRESH || !is_recorded(definitions)))
		ereport(WARNING, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("history of references may lack the latest changes"),
				errhint("See cod3_monitors for the monitors with refs, and the server log."));
}

static void
check_start(TimestampTz start, TimestampTz since)
{
	const char *hint =
		"To keep more, raise \"cod3.history_retention\" or \"cod3.history_max_size\".";

	if (since >= start)
		return;
	if (since != DT_NOBEGIN)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("history of references does not reach back to %s",
					   pstrdup(timestamptz_to_str(since))),
				errdetail("It begins at %s.", timestamptz_to_str(start)), errhint("%s", hint));
	ereport(NOTICE,
			errmsg("history of references is kept only after %s", timestamptz_to_str(start)),
			errhint("%s", hint));
}

/* Sets the table of one end, and returns false if the caller may not see it. */
static bool
find_table(LoggedEnd *end, const List *visible)
{
	ListCell *cell;

	foreach(cell, visible)
	{
		const Definition *definition = lfirst(cell);

		if (memcmp(&definition->id, &end->monitor, sizeof(pg_uuid_t)) == 0)
			end->relid = definition->relid;
	}
	return OidIsValid(end->relid);
}

/* A dropped column keeps its name, but not its paths.  Returns whether anything may be withheld. */
static bool
redact_end(LoggedEnd *end)
{
	ListCell *cell;

	if (!record_is_withheld(end->relid, end->attnums))
		return false;
	foreach(cell, end->fields)
	{
		FieldName name;

		if (!field_name_parse(lfirst(cell), &name) || name.steps != NIL)
			lfirst(cell) = NULL;
	}
	return true;
}

/* Returns PairChanges, oldest first, in the budget's memory.  "since" may be DT_NOBEGIN. */
List *
read_pair_changes(TimestampTz since, Budget *budget)
{
	Catalog catalog = catalog_open(NULL);
	List *definitions = definitions_with_refs();
	List *visible = NIL;
	bool is_redacted = false;
	TimestampTz start;
	List *changes;
	ListCell *cell;

	catalog_close(&catalog);
	foreach(cell, definitions)
		if (sees_whole_table(((const Definition *) lfirst(cell))->relid))
			visible = lappend(visible, lfirst(cell));
	if (visible == NIL)
		return NIL;
	wait_or_warn(definitions);

	catalog = catalog_open(NULL);
	start = reference_log_start();
	changes = reference_log_read(Max(since, start), budget);
	catalog_close(&catalog);
	check_start(start, since);

	foreach(cell, changes)
	{
		LoggedPair *pair = &((PairChange *) lfirst(cell))->pair;

		budget_poll(budget);
		if (!find_table(&pair->from, visible) || !find_table(&pair->to, visible))
		{
			changes = foreach_delete_current(changes, cell);
			continue;
		}
		if (redact_end(&pair->from))
		{
			pair->filter = NULL;
			is_redacted = true;
		}
		is_redacted |= redact_end(&pair->to);
	}
	if (is_redacted)
		redaction_mention(REDACTED_FIELDS);
	return changes;
}
