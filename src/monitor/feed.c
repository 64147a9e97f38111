/*
 * feed.c
 *	  A monitored table in its worker, which moves its monitors from snapshot to snapshot.
 *
 * A round has three parts.  A first transaction locks the table, takes a snapshot, and gives each
 * monitor either the captured changes that the snapshot sees or, to build it, the table's rows.
 * The monitors then settle with no transaction open, so that a long search holds no lock and no
 * snapshot.  A second transaction publishes the answers and deletes the queue rows that led to
 * them.
 */
#include "compat.h"

#include "access/xact.h"
#include "pgstat.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "capture/switch.h"
#include "monitor/feed.h"
#include "monitor/housekeeping.h"
#include "monitor/loan.h"
#include "registry/catalog.h"

Feed *
feed_create(SharedTable *shared)
{
	MemoryContext context =
		AllocSetContextCreate(TopMemoryContext, "cod3 feed", ALLOCSET_SMALL_SIZES);
	Feed *feed = MemoryContextAlloc(context, sizeof(Feed));

	*feed = (Feed){context, shared, intake_create(context, shared)};
	return feed;
}

void
feed_destroy(Feed *feed)
{
	intake_destroy(feed->intake);
	MemoryContextDelete(feed->context);
}

static void
discard_monitors(Feed *feed)
{
	ListCell *cell;

	foreach(cell, feed->monitors)
	{
		monitor_discard(lfirst(cell));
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

/* For when the rows or the settings have changed, and so may whatever made a monitor fail. */
static void
reconsider_failures(Feed *feed)
{
	ListCell *cell;

	foreach(cell, feed->monitors)
		((Monitor *) lfirst(cell))->worth_retrying = true;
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

/* The limits on failed monitors and on history may have moved. */
void
feed_follow_settings(Feed *feed)
{
	ListCell *cell;

	reconsider_failures(feed);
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
	Intake *intake = feed->intake;

	if (intake->reshaped || intake->interrupted)
		discard_monitors(feed);
	if (intake_secure(intake, layout, prepare_monitors(feed, layout)))
		return ROUND_DONE;
	if (intake->reshaped || !intake->interrupted)
		return ROUND_AGAIN;

	/* What filled the queue may have been rolled back, and will then never be consumed. */
	if (!layout->logical)
		housekeeping_note_garbage((int64) cod3_max_queue_size * 1024);
	return ROUND_OVERFLOW;
}

static RoundOutcome
blocked(Feed *feed, Obstacle obstacle)
{
	pool_set_obstacle(feed->shared, obstacle, intake_blocker(feed->intake));
	return ROUND_BLOCKED;
}

/* Gives each monitor the changes or the rows.  "outcome" is what securing capture came to. */
static RoundOutcome
feed_monitors(Feed *feed, const Layout *layout, RoundOutcome outcome)
{
	TimestampTz now = GetCurrentTimestamp();
	ListCell *cell;

	foreach(cell, feed->monitors)
	{
		Monitor *monitor = lfirst(cell);

		if (monitor_is_built(monitor))
		{
			monitor->pipeline->unawaited =
				feed->ticket == monitor->status.served && feed->loan == NULL;
			monitor_apply(monitor, layout, now, feed->intake);
		}
		else if (monitor->pipeline == NULL || outcome != ROUND_DONE)
			continue;
		else if (feed->intake->writers != NIL)
			outcome = blocked(feed, OBSTACLE_WRITERS);
		else if (!monitor_build(monitor, layout, now))
			outcome = blocked(feed, OBSTACLE_LOCK);
	}
	intake_finish(feed->intake, layout, has_built_monitor(feed));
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

static RoundOutcome
read_locked_table(Feed *feed, const Layout *layout, Oid queue)
{
	List *definitions = read_definitions(layout);
	bool all_placed = follow_definitions(feed, definitions);
	Obstacle obstacle;

	if (definitions == NIL)
	{
		capture_turn_off(feed->shared);
		if (!layout->logical)
			queue_delete(queue, layout->relid, NULL);
		return ROUND_LAST;
	}
	pgstat_report_activity(STATE_RUNNING,
						   psprintf("cod3: monitoring table \"%s\"",
									((Definition *) linitial(definitions))->table_name));
	if (layout->fault == LAYOUT_TRIGGER_DEMOTED)
		return layout_promote_triggers(layout) ? ROUND_AGAIN : blocked(feed, OBSTACLE_LOCK);

	obstacle = intake_collect(feed->intake, layout, queue, has_built_monitor(feed));
	if (obstacle == OBSTACLE_WRITERS)
	{
		/* The slot is new, so changes have been missed, and nobody knows of any that follow. */
		discard_monitors(feed);
		pool_mark_dirty(feed->shared, GetCurrentTimestamp());
	}
	if (obstacle != OBSTACLE_NONE)
		return blocked(feed, obstacle);
	feed->disturbed = true;
	if (feed->intake->writers == NIL)
		pool_set_obstacle(feed->shared, all_placed ? OBSTACLE_NONE : OBSTACLE_NO_WORKER, 0);
	if (intake_has_changes(feed->intake))
		reconsider_failures(feed);
	if ((TimestampTz) pg_atomic_read_u64(&feed->shared->lend_until) > GetCurrentTimestamp())
		feed->loan = loan_of_snapshot(feed->context);
	return feed_monitors(feed, layout, secure_capture(feed, layout));
}

/* The first part of a round. */
static RoundOutcome
read_table(Feed *feed)
{
	MemoryContext caller = CurrentMemoryContext;
	RoundOutcome outcome = ROUND_LAST;
	Extension extension;
	Layout *layout;

	StartTransactionCommand();
	if (!extension_find(&extension))
		follow_definitions(feed, NIL);
	else
	{
		intake_prepare(feed->intake);
		layout = layout_lock(feed->intake->channel, extension.capture_function, false);
		if (layout == NULL)
			outcome = blocked(feed, OBSTACLE_LOCK);
		else
		{
			outcome = read_locked_table(feed, layout, extension.queue);
			PopActiveSnapshot();
		}
	}
	CommitTransactionCommand();
	MemoryContextSwitchTo(caller); /* before 18, a commit goes to TopMemoryContext */
	pool_set_scanning(InvalidOid);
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

static bool
write_publication(Feed *feed, Oid queue)
{
	ListCell *cell;

	if (has_anything_to_publish(feed))
	{
		if (!definitions_try_to_hold_still(feed->intake->channel.relid))
			return false;
		foreach(cell, feed->monitors)
			if (monitor_must_publish(lfirst(cell), feed->loan))
				monitor_publish(lfirst(cell), feed->loan);
	}
	intake_acknowledge(feed->intake, queue);
	return true;
}

/* The last part of a round.  Returns false if someone is changing the table's monitors. */
static bool
publish(Feed *feed)
{
	Extension extension;
	bool done;

	if (feed->intake->receipt.bytes == 0 && !has_anything_to_publish(feed))
		return true;
	StartTransactionCommand();
	done = !extension_find(&extension) || write_publication(feed, extension.queue);
	CommitTransactionCommand();
	return done;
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
	housekeeping_note_garbage(feed->intake->receipt.bytes);
	return announce(feed) || outcome != ROUND_DONE ? outcome : ROUND_AGAIN;
}
