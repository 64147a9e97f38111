/*
 * feed.c
 *	  A monitored table in its worker, which moves its monitors from snapshot to snapshot.
 *
 * A round has three parts.  A first transaction locks the table, takes a snapshot, and gives each
 * monitor either the captured changes that the snapshot sees or, to build it, the table's rows.
 * The monitors then settle with no transaction open, so that a long search holds no lock and no
 * snapshot.  A second transaction publishes the answers that have changed.
 *
 * Changes leave the queue as soon as they are read, and are then only in the monitors.  So an error
 * from there until the monitors have settled discards them all.
 */
#include "compat.h"

#include "pgstat.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "capture/capture_state.h"
#include "capture/trigger_ddl.h"
#include "capture/xmin_horizon.h"
#include "pool/shared_status.h"
#include "store/catalog.h"
#include "store/loan.h"
#include "worker/feed.h"
#include "worker/housekeeping.h"

Feed *
feed_create(SharedTable *shared)
{
	MemoryContext context =
		AllocSetContextCreate(TopMemoryContext, "cod3 feed", ALLOCSET_SMALL_SIZES);
	Feed *feed = MemoryContextAlloc(context, sizeof(Feed));

	*feed = (Feed){context, shared, table_capture_create(context, shared)};
	return feed;
}

void
feed_destroy(Feed *feed)
{
	table_capture_destroy(feed->capture);
	MemoryContextDelete(feed->context);
}

static void
discard_monitors(Feed *feed)
{
	ListCell *cell;

	foreach(cell, feed->monitors)
	{
		monitor_start_afresh(lfirst(cell));
		monitor_report(lfirst(cell));
	}
}

/* After an error in a round.  One that had only to publish can simply try that again. */
void
feed_recover(Feed *feed)
{
	if (feed->disturbed && !feed->unpublished)
		discard_monitors(feed);
}

static void
lose_changes(Feed *feed, Loss loss)
{
	ListCell *cell;

	foreach(cell, feed->monitors)
		monitor_lose_changes(lfirst(cell), loss);
}

/* Whatever made a monitor fail may have changed with the rows. */
static void
count_changes_for_failures(Feed *feed)
{
	ListCell *cell;

	foreach(cell, feed->monitors)
	{
		Monitor *monitor = lfirst(cell);

		if (monitor->error != NULL)
			table_capture_count(feed->capture, &monitor->failure.changes);
	}
}

/* Shows readers that a round under way is suspended for all monitors but one. */
void
feed_hold_up(Feed *feed, const Monitor *working)
{
	ListCell *cell;

	foreach(cell, feed->monitors)
	{
		Monitor *monitor = lfirst(cell);

		monitor->status.held_up = monitor != working;
		monitor_report(monitor);
	}
}

/* The limits on history may have moved. */
void
feed_follow_settings(Feed *feed)
{
	ListCell *cell;

	foreach(cell, feed->monitors)
		((Monitor *) lfirst(cell))->marks.prune_at = 0;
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
follow_definitions(Feed *feed, const List *definitions)
{
	MemoryContext caller = MemoryContextSwitchTo(feed->context);
	List *unmatched = feed->monitors;
	ListCell *cell;

	feed->monitors = NIL;
	foreach(cell, definitions)
	{
		const Definition *definition = lfirst(cell);
		Monitor *monitor = take_monitor(&unmatched, definition);

		if (monitor == NULL)
			monitor = monitor_create(feed->context, definition);
		else
			monitor_follow(monitor, definition);
		if (monitor != NULL)
			feed->monitors = lappend(feed->monitors, monitor);
	}
	foreach(cell, unmatched)
		monitor_destroy(lfirst(cell));
	list_free(unmatched);
	MemoryContextSwitchTo(caller);
	return list_length(feed->monitors) == list_length(definitions);
}

/* Prepares the monitors that need it, and returns the columns that they all read. */
static Bitmapset *
prepare_monitors(Feed *feed, const Layout *layout)
{
	Bitmapset *attnums = NULL;
	ListCell *cell;

	foreach(cell, feed->monitors)
	{
		Monitor *monitor = lfirst(cell);

		monitor_prepare(monitor, layout, feed->requested);
		if (monitor->pipeline != NULL)
			attnums = bms_add_members(attnums, monitor->stored_attnums);
	}
	return attnums;
}

static bool
has_built_monitor(const Feed *feed)
{
	ListCell *cell;

	foreach(cell, feed->monitors)
		if (monitor_is_built(lfirst(cell)))
			return true;
	return false;
}

/*
 * Discards the monitors unless every change since their last round was captured, and sees that
 * capture is on for all they need.  Unless it already was, this snapshot can build nothing.
 */
static RoundOutcome
secure_capture(Feed *feed, const Layout *layout)
{
	TableCapture *capture = feed->capture;

	if (capture->reshaped)
		discard_monitors(feed);
	else if (capture->loss != LOSS_NONE)
		lose_changes(feed, capture->loss);
	count_changes_for_failures(feed);
	if (table_capture_ensure_on(capture, layout, prepare_monitors(feed, layout)))
		return ROUND_DONE;
	if (capture->reshaped || capture->loss == LOSS_NONE)
		return ROUND_AGAIN;

	/* What filled the queue may have been rolled back, and will then never be consumed. */
	if (!layout->logical)
		housekeeping_note_garbage((int64) cod3_max_queue_size * 1024);
	return ROUND_OVERFLOW;
}

static RoundOutcome
blocked(Feed *feed, Obstacle obstacle)
{
	pool_set_obstacle(feed->shared, obstacle, table_capture_blocker(feed->capture));
	return ROUND_BLOCKED;
}

static void
apply_changes(Feed *feed, const Layout *layout)
{
	TimestampTz now = GetCurrentTimestamp();
	ListCell *cell;

	foreach(cell, feed->monitors)
	{
		Monitor *monitor = lfirst(cell);

		monitor->now = now;
		if (!monitor_is_built(monitor))
			continue;
		monitor->pipeline->unawaited = feed->ticket == monitor->status.served && feed->loan == NULL;
		monitor_apply(monitor, layout, feed->capture);
	}
	table_capture_consume(feed->capture);
	housekeeping_note_garbage(feed->capture->batch.bytes);
}

/* Gives the table's rows to the monitors that are prepared but have none. */
static RoundOutcome
build_monitors(Feed *feed, const Layout *layout)
{
	RoundOutcome outcome = ROUND_DONE;
	ListCell *cell;

	foreach(cell, feed->monitors)
	{
		Monitor *monitor = lfirst(cell);

		if (monitor->pipeline == NULL || monitor_is_built(monitor) || outcome != ROUND_DONE)
			continue;
		if (feed->capture->writers != NIL)
			outcome = blocked(feed, OBSTACLE_WRITERS);
		else if (!monitor_build(monitor, layout))
			outcome = blocked(feed, OBSTACLE_LOCK);
	}
	return outcome;
}

/* Those of the table's monitors that have the layout's kind of capture. */
static List *
read_definitions(const Layout *layout)
{
	Catalog catalog = catalog_open(GetActiveSnapshot());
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

static void
empty_queue(Oid queue, Oid relid)
{
	QueueBatch batch = queue_batch_find(queue, relid);

	queue_batch_remove(&batch);
}

static RoundOutcome
read_locked_table(Feed *feed, const Layout *layout, Oid queue)
{
	List *definitions = read_definitions(layout);
	bool all_placed = follow_definitions(feed, definitions);
	RoundOutcome outcome;
	Obstacle obstacle;

	if (definitions == NIL)
	{
		capture_turn_off(feed->shared);
		if (!layout->logical)
			empty_queue(queue, layout->relid);
		return ROUND_LAST;
	}
	pgstat_report_activity(STATE_RUNNING,
						   psprintf("cod3: monitoring table \"%s\"",
									((Definition *) linitial(definitions))->table_name));
	if (layout->problem == PROBLEM_TRIGGER_ORIGIN_ONLY)
		return capture_triggers_enable_always(layout) ? ROUND_AGAIN : blocked(feed, OBSTACLE_LOCK);

	obstacle = table_capture_collect(feed->capture, layout, queue, has_built_monitor(feed));
	if (obstacle == OBSTACLE_WRITERS)
	{
		/* The slot is new, so changes have been missed, and nobody knows of any that follow. */
		discard_monitors(feed);
		pool_mark_dirty(feed->shared, GetCurrentTimestamp());
	}
	if (obstacle != OBSTACLE_NONE)
		return blocked(feed, obstacle);
	feed->disturbed = true;
	if ((TimestampTz) pg_atomic_read_u64(&feed->shared->lend_until) > GetCurrentTimestamp())
		feed->loan = loan_of_snapshot(feed->context);
	outcome = secure_capture(feed, layout);
	if (outcome == ROUND_OVERFLOW)
		pool_set_obstacle(feed->shared, OBSTACLE_LOSS, 0);
	else if (feed->capture->writers == NIL)
		pool_set_obstacle(feed->shared, all_placed ? OBSTACLE_NONE : OBSTACLE_NO_WORKER, 0);
	apply_changes(feed, layout);
	if (outcome == ROUND_DONE)
		outcome = build_monitors(feed, layout);
	table_capture_finish(feed->capture, layout, has_built_monitor(feed));
	return outcome;
}

/* The first part of a round. */
static RoundOutcome
read_table(Feed *feed)
{
	MemoryContext caller = CurrentMemoryContext;
	RoundOutcome outcome = ROUND_LAST;
	Extension extension;
	Layout *layout;

	horizon_start_transaction();
	if (!extension_find(&extension))
		follow_definitions(feed, NIL);
	else
	{
		table_capture_prepare(feed->capture);
		layout = layout_lock(feed->capture->channel, extension.capture_function, false);
		if (layout == NULL)
			outcome = blocked(feed, OBSTACLE_LOCK);
		else
		{
			outcome = read_locked_table(feed, layout, extension.queue);
			PopActiveSnapshot();
		}
	}
	horizon_commit_transaction();
	MemoryContextSwitchTo(caller); /* before 18, a commit goes to TopMemoryContext */
	pool_show_reading(NULL);
	return outcome;
}

static bool
has_anything_to_publish(const Feed *feed)
{
	ListCell *cell;

	foreach(cell, feed->monitors)
		if (monitor_must_publish(lfirst(cell), feed->loan))
			return true;
	return false;
}

/* The last part of a round.  Returns false if someone is changing the table's monitors. */
static bool
publish(Feed *feed)
{
	Extension extension;
	bool done = true;
	ListCell *cell;

	if (!has_anything_to_publish(feed))
		return true;
	horizon_start_transaction();
	if (extension_find(&extension) &&
		(done = definitions_try_to_hold_still(feed->capture->channel.relid)))
	{
		foreach(cell, feed->monitors)
			if (monitor_must_publish(lfirst(cell), feed->loan))
				monitor_publish(lfirst(cell), feed->loan);
	}
	horizon_commit_transaction();
	return done;
}

/*
 * Listeners and standbys cannot see that rounds keep coming to nothing, so they are told that the
 * verdicts are unknown.  If that fails as well, it must not keep the next round from being tried.
 */
static void
withdraw_overdue_verdicts(Feed *feed)
{
	TimestampTz now = GetCurrentTimestamp();
	Extension extension;
	ListCell *cell;

	foreach(cell, feed->monitors)
	{
		Monitor *monitor = lfirst(cell);
		bool can_write;

		if (monitor->definition->watches == NIL || monitor->verdicts_withdrawn ||
			monitor->error != NULL || monitor->status.retrying || monitor->unchecked_since == 0 ||
			!TimestampDifferenceExceeds(monitor->unchecked_since, now, MAX_VERDICT_AGE_MS))
			continue;
		monitor->unchecked_since = now;
		horizon_start_transaction();
		can_write = extension_find(&extension) &&
					definitions_try_to_hold_still(feed->capture->channel.relid);
		if (can_write)
			monitor_withdraw_verdicts(monitor);
		horizon_commit_transaction();
		monitor->verdicts_withdrawn = can_write;
	}
}

/* Tells waiters which monitors are now current.  Returns whether all are. */
static bool
announce(Feed *feed)
{
	bool all_current = true;
	ListCell *cell;

	foreach(cell, feed->monitors)
		all_current &= monitor_conclude(lfirst(cell), feed->ticket);
	if (all_current)
	{
		feed->requested = false;
		pg_atomic_write_u64(&feed->shared->behind_since, 0);
	}
	ConditionVariableBroadcast(&cod3_shared->round_ended);
	return all_current;
}

/* Whoever took a ticket before this reading has committed before the round's snapshot. */
static void
begin_round(Feed *feed)
{
	SharedTable *shared = feed->shared;
	ListCell *cell;

	foreach(cell, feed->monitors)
		if (((Monitor *) lfirst(cell))->unchecked_since == 0)
			((Monitor *) lfirst(cell))->unchecked_since = GetCurrentTimestamp();
	shared->redefined = false;
	feed->requested |= pg_atomic_exchange_u32(&shared->requested, false) != 0;
	if (pg_atomic_read_u64(&shared->behind_since) == 0)
		pg_atomic_write_u64(&shared->behind_since, pg_atomic_read_u64(&shared->dirty_since));
	pg_atomic_exchange_u64(&shared->dirty_since, 0);
	feed->ticket = pg_atomic_fetch_add_u64(&cod3_shared->clock, 0);
	feed->disturbed = false;
	if (feed->loan != NULL)
		pfree(feed->loan);
	feed->loan = NULL;
}

/* Runs a round, or finishes the last one if that could not publish. */
RoundOutcome
feed_round(Feed *feed)
{
	RoundOutcome outcome = ROUND_AGAIN;
	ListCell *cell;

	withdraw_overdue_verdicts(feed);
	if (!feed->unpublished)
	{
		begin_round(feed);
		outcome = read_table(feed);
		if (!feed->disturbed)
			return outcome;
		foreach(cell, feed->monitors)
			monitor_settle(lfirst(cell));
		feed->unpublished = true;
	}

	if (!publish(feed))
		return blocked(feed, OBSTACLE_LOCK);
	feed->unpublished = feed->disturbed = false;
	return announce(feed) || outcome != ROUND_DONE ? outcome : ROUND_AGAIN;
}
