/*
 * table_reading.c
 *	  Brings a table's monitors to a round's snapshot.
 *
 * Reading a table takes these steps:
 *
 * 1. The monitors are matched with the definitions that the snapshot sees.
 * 2. The captured changes that it sees are collected.  If any were lost, all monitors are
 *	  discarded.
 * 3. The monitors create and drop stages, and capture is set to cover the columns that they read.
 * 4. The filled stages get the changes, which are then removed.
 * 5. The waiting stages get the table's rows.
 *
 * Step 5 is left for a later round if step 3 has only now turned capture on, or added a column to
 * it, and until all transactions that were writing at that moment have ended.  Their changes may be
 * missing, or lack that column's values, so they must be among the rows that a stage starts with.
 * The stages that are filled do not read that column, and go on meanwhile.
 */
#include "compat.h"

#include "pgstat.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "capture/capture_state.h"
#include "capture/trigger_ddl.h"
#include "pool/membership.h"
#include "rules/key_index.h"
#include "store/catalog.h"
#include "store/definition_locks.h"
#include "store/exported_snapshot.h"
#include "store/stored_definition.h"
#include "worker/housekeeping.h"
#include "worker/table_reading.h"

static void
lose_changes(MonitoredTable *table, Loss loss)
{
	ListCell *cell;

	foreach(cell, table->monitors)
		monitor_lose_changes(lfirst(cell), loss);
}

/* Whatever made a monitor fail may have changed with the rows. */
static void
count_changes_for_failures(MonitoredTable *table)
{
	ListCell *cell;

	foreach(cell, table->monitors)
	{
		Monitor *monitor = lfirst(cell);

		if (monitor->error != NULL)
			table_capture_count(table->capture, &monitor->failure.changes);
	}
}

static bool
has_joint_definition(const List *definitions)
{
	ListCell *cell;

	foreach(cell, definitions)
		if (definition_is_joint(lfirst(cell)))
			return true;
	return false;
}

static Monitor *
take_monitor(List **monitors, const Definition *definition)
{
	ListCell *cell;

	foreach(cell, *monitors)
	{
		Monitor *monitor = lfirst(cell);

		if (memcmp(&monitor->definition->id, &definition->id, sizeof(pg_uuid_t)) == 0)
		{
			*monitors = list_delete_cell(*monitors, cell);
			return monitor;
		}
	}
	return NULL;
}

/* Makes the monitors match the definitions.  Returns false if one found no room. */
static bool
follow_definitions(MonitoredTable *table, const List *definitions)
{
	MemoryContext caller = MemoryContextSwitchTo(table->context);
	List *unmatched = table->monitors;
	ListCell *cell;

	table->monitors = NIL;
	foreach(cell, definitions)
	{
		const Definition *definition = lfirst(cell);
		Monitor *monitor = take_monitor(&unmatched, definition);

		if (monitor == NULL)
			monitor = monitor_create(table->context, definition, table->poll);
		else
			monitor_follow(monitor, definition);
		if (monitor != NULL)
			table->monitors = lappend(table->monitors, monitor);
	}
	foreach(cell, unmatched)
		monitor_destroy(lfirst(cell));
	list_free(unmatched);
	MemoryContextSwitchTo(caller);
	return list_length(table->monitors) == list_length(definitions);
}

/* After a monitor's step had to give way.  The round then counts as blocked. */
static void
note_wasted_step(MonitoredTable *table, const Monitor *monitor)
{
	table->wasted_ms +=
		Max(1, TimestampDifferenceMilliseconds(monitor->step_began_at, GetCurrentTimestamp()));
}

/* Prepares the monitors that need it, and returns the columns that they all read. */
static Bitmapset *
prepare_monitors(MonitoredTable *table, const Layout *layout)
{
	Bitmapset *attnums = NULL;
	ListCell *cell;

	foreach(cell, table->monitors)
	{
		Monitor *monitor = lfirst(cell);

		if (!monitor_prepare(monitor, layout, table->requested != 0))
			note_wasted_step(table, monitor);
		if (monitor->pipeline != NULL)
			attnums = bms_add_members(attnums, monitor->pipeline->stored_attnums);
	}
	return attnums;
}

static bool
has_built_monitor(const MonitoredTable *table)
{
	ListCell *cell;

	foreach(cell, table->monitors)
		if (monitor_is_built(lfirst(cell)))
			return true;
	return false;
}

static bool
secure_partitions(const MonitoredTable *table, const Layout *layout)
{
	ListCell *cell;

	foreach(cell, table->monitors)
		if (monitor_may_query(lfirst(cell)))
			return layout_lock_all(layout);
	return true;
}

/* A window that loses rows may have to read others in their place. */
static ChangeUse
use_of_changes(const MonitoredTable *table)
{
	ChangeUse use = {.followed = has_built_monitor(table)};
	ListCell *cell;

	foreach(cell, table->monitors)
		use.queries_on_removal |= ((const Monitor *) lfirst(cell))->definition->window.by != NULL;
	return use;
}

/* A probe that met a REINDEX would give up, with the changes half applied. */
static bool
secure_indexes(const MonitoredTable *table, const Layout *layout)
{
	ListCell *cell;

	if (pg_atomic_read_u64(&table->shared->behind_since) == 0 &&
		pg_atomic_read_u64(&table->shared->dirty_since) == 0)
		return true;
	foreach(cell, table->monitors)
		if (monitor_is_built(lfirst(cell)) && pipeline_probes(((Monitor *) lfirst(cell))->pipeline))
			return try_to_lock_indexes(layout->members);
	return true;
}

/*
 * Discards the monitors unless every change since their last round was captured, and sees that
 * capture is on for all they need.  Unless it already was, this snapshot can build nothing.
 */
static RoundOutcome
secure_capture(MonitoredTable *table, const Layout *layout)
{
	TableCapture *capture = table->capture;

	if (capture->reshaped)
		table_discard_monitors(table);
	else if (capture->loss != LOSS_NONE)
		lose_changes(table, capture->loss);
	count_changes_for_failures(table);
	if (table_capture_ensure_on(capture, layout, prepare_monitors(table, layout)))
		return ROUND_DONE;
	if (capture->reshaped || capture->loss == LOSS_NONE)
		return ROUND_AGAIN;

	/* What filled the queue may have been rolled back, and will then never be consumed. */
	if (!layout->logical)
		housekeeping_note_garbage((int64) cod3_max_queue_size * 1024);
	return ROUND_OVERFLOW;
}

static void
apply_changes(MonitoredTable *table, const Layout *layout, TimestampTz now)
{
	ListCell *cell;

	foreach(cell, table->monitors)
	{
		Monitor *monitor = lfirst(cell);

		monitor->now = now;
		monitor->awaited =
			table->ticket != monitor->status.served || table->exported_snapshot != NULL;
		if (monitor_is_built(monitor))
			monitor_apply(monitor, layout, table->capture);
	}
	table_capture_consume(table->capture);
	housekeeping_note_garbage(table->capture->batch.bytes);
}

/* Gives the table's rows to the stages that are waiting for them. */
static RoundOutcome
fill_monitors(MonitoredTable *table, const Layout *layout)
{
	ListCell *cell;

	foreach(cell, table->monitors)
	{
		Monitor *monitor = lfirst(cell);

		if (monitor->pipeline == NULL || monitor_is_complete(monitor))
			continue;
		if (table->capture->writers != NIL)
			return table_blocked(table, OBSTACLE_WRITERS);
		if (!monitor_fill(monitor, layout))
			note_wasted_step(table, monitor);
	}
	return table->wasted_ms > 0 ? table_blocked(table, OBSTACLE_LOCK) : ROUND_DONE;
}

/* Those of the table's monitors that have the layout's kind of capture.  NULL is the present. */
static List *
read_definitions(const Layout *layout, Snapshot snapshot)
{
	Catalog catalog = catalog_open(snapshot);
	List *definitions = definitions_of_table(layout->relid);
	ListCell *cell;

	foreach(cell, definitions)
	{
		Definition *definition = lfirst(cell);

		if (definition->logical == layout->logical)
			definition->watches = watches_of(&definition->id);
		else
			definitions = foreach_delete_current(definitions, cell);
	}
	catalog_close(&catalog);
	return definitions;
}

/*
 * For a table that has no monitor in the round's snapshot.  One may be on its way in a prepared
 * transaction, which holds the lock on the definitions and will wake nobody when it commits.
 */
static RoundOutcome
finish_unmonitored(MonitoredTable *table, const Layout *layout, Oid queue)
{
	capture_turn_off(table->shared);
	if (!layout->logical)
	{
		QueueBatch batch = queue_batch_find(queue, layout->relid);

		queue_batch_remove(&batch);
	}
	if (!definitions_try_to_lock(layout->relid, ShareLock))
		return ROUND_DONE;
	return read_definitions(layout, NULL) != NIL ? ROUND_AGAIN : ROUND_LAST;
}

/* This must come before the round takes its snapshot, which then sees all that was announced. */
void
table_begin_round(MonitoredTable *table)
{
	SharedTable *shared = table->shared;
	ListCell *cell;

	Assert(table->phase == TABLE_IDLE);
	table->wasted_ms = 0;
	shared->redefined = false;
	table->requested |= pg_atomic_exchange_u32(&shared->requested, 0);
	if (pg_atomic_read_u64(&shared->behind_since) == 0)
		pg_atomic_write_u64(&shared->behind_since, pg_atomic_read_u64(&shared->dirty_since));
	pg_atomic_exchange_u64(&shared->dirty_since, 0);
	table->ticket = pg_atomic_fetch_add_u64(&cod3_shared->clock, 0);
	table->joint_requests = pg_atomic_read_u64(&cod3_shared->joint_requests);
	foreach(cell, table->monitors)
	{
		Monitor *monitor = lfirst(cell);

		monitor->is_level = false;
		monitor->has_references = monitor_is_quiet(monitor, table->joint_requests);
	}
	if (table->exported_snapshot != NULL)
		pfree(table->exported_snapshot);
	table->exported_snapshot = NULL;
}

/* For when the extension is gone. */
RoundOutcome
table_drop_monitors(MonitoredTable *table)
{
	follow_definitions(table, NIL);
	return ROUND_LAST;
}

/*
 * Brings the monitors to the active snapshot.  The table must be locked, and have this layout in
 * that snapshot.  Without "may_build", a table whose monitors have changed is left for another
 * round.
 */
RoundOutcome
table_read(MonitoredTable *table, const Layout *layout, Oid queue, TimestampTz now, bool may_build)
{
	List *definitions = read_definitions(layout, GetActiveSnapshot());
	bool belongs_here = !has_joint_definition(definitions) || pool_claim_joint_table(table->shared);
	bool all_placed = follow_definitions(table, belongs_here ? definitions : NIL);
	RoundOutcome outcome;
	Obstacle obstacle;

	Assert(table->phase == TABLE_IDLE);
	table_follow_verdict_expiry(table);
	if (!belongs_here)
		return ROUND_ELSEWHERE;
	if (definitions == NIL)
		return finish_unmonitored(table, layout, queue);
	if (!may_build && !table_has_only_changes_to_read(table))
		return ROUND_AGAIN;
	pgstat_report_activity(STATE_RUNNING,
						   psprintf("cod3: monitoring table \"%s\"",
									((Definition *) linitial(definitions))->table_name));
	if (layout->problem == PROBLEM_TRIGGER_ORIGIN_ONLY)
		return capture_triggers_enable_always(layout) ? ROUND_AGAIN
													  : table_blocked(table, OBSTACLE_LOCK);
	if (!secure_partitions(table, layout) || !secure_indexes(table, layout))
		return table_blocked(table, OBSTACLE_LOCK);

	obstacle = table_capture_collect(table->capture, layout, queue, use_of_changes(table));
	if (obstacle == OBSTACLE_WRITERS)
	{
		/* The slot is new, so changes have been missed, and nobody knows of any that follow. */
		table_discard_monitors(table);
		pool_mark_dirty(table->shared, GetCurrentTimestamp());
	}
	if (obstacle != OBSTACLE_NONE)
		return table_blocked(table, obstacle);
	table->phase = TABLE_READ;
	if ((TimestampTz) pg_atomic_read_u64(&table->shared->export_until) > GetCurrentTimestamp())
		table->exported_snapshot = export_active_snapshot(table->context);
	outcome = secure_capture(table, layout);
	if (outcome == ROUND_OVERFLOW)
		pool_set_obstacle(table->shared, OBSTACLE_LOSS, 0);
	else if (table->capture->writers == NIL)
		pool_set_obstacle(table->shared, all_placed ? OBSTACLE_NONE : OBSTACLE_NO_WORKER, 0);
	apply_changes(table, layout, now);
	if (outcome == ROUND_DONE)
		outcome = fill_monitors(table, layout);
	table_capture_finish(table->capture, layout, has_built_monitor(table));
	return outcome;
}

/* In a joint round, before table_read. */
void
table_begin_joint_round(MonitoredTable *table)
{
	ListCell *cell;

	foreach(cell, table->monitors)
		monitor_begin_joint_round(lfirst(cell), table->joint_requests);
}

/* In a joint round, after table_read and with the same snapshot. */
void
table_catch_up(MonitoredTable *table, const Layout *layout, JointWork work)
{
	ListCell *cell;

	Assert(table->phase == TABLE_READ);
	foreach(cell, table->monitors)
	{
		Monitor *monitor = lfirst(cell);

		if (work != JOINT_ALL || !monitor->definition->refs)
			monitor->is_level = monitor_is_joint(monitor) && !monitor->is_stale;
		else if (monitor_is_joint(monitor) && !monitor_catch_up(monitor, layout))
		{
			note_wasted_step(table, monitor);
			table->outcome = table_blocked(table, OBSTACLE_LOCK);
		}
	}
}
