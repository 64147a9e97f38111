/*
 * monitored_table.c
 *	  A table as its worker holds it: its capture, its monitors, and its part in a round.
 *
 * round.c provides the transactions, the table's lock and the snapshot, and describes the phases.
 * The first of them is in table_reading.c.
 */
#include "compat.h"

#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "pool/membership.h"
#include "store/definition_locks.h"
#include "worker/monitored_table.h"
#include "worker/transaction.h"

MonitoredTable *
monitored_table_create(SharedTable *shared, MonitorPoll poll)
{
	MemoryContext context =
		AllocSetContextCreate(TopMemoryContext, "cod3 table", ALLOCSET_SMALL_SIZES);
	MonitoredTable *table = MemoryContextAlloc(context, sizeof(MonitoredTable));

	*table = (MonitoredTable){context, shared, table_capture_create(context, shared), .poll = poll};
	return table;
}

void
monitored_table_destroy(MonitoredTable *table)
{
	table_capture_destroy(table->capture);
	MemoryContextDelete(table->context);
}

void
table_discard_monitors(MonitoredTable *table)
{
	ListCell *cell;

	foreach(cell, table->monitors)
	{
		monitor_start_afresh(lfirst(cell));
		monitor_report(lfirst(cell));
	}
}

RoundOutcome
table_blocked(MonitoredTable *table, Obstacle obstacle)
{
	pool_set_obstacle(table->shared, obstacle, table_capture_blocker(table->capture));
	return ROUND_BLOCKED;
}

/* Shows readers why the round has come to nothing. */
void
table_note_error(MonitoredTable *table, const ErrorData *error)
{
	if (error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE)
	{
		pool_set_obstacle(table->shared, OBSTACLE_LOCK, 0);
		table->outcome = ROUND_BLOCKED;
	}
	else
	{
		pool_set_error(table->shared, error->message);
		table->outcome = ROUND_FAILED;
	}
}

/* After an error.  A table that had only to publish can simply try that again. */
void
table_fail(MonitoredTable *table, ErrorData *error)
{
	worker_log_error(error, &table->last_error);
	if (table->phase == TABLE_READ)
	{
		table_discard_monitors(table);
		table->phase = TABLE_IDLE;
	}
	else if (table->phase == TABLE_PUBLISHED)
		table->phase = TABLE_SETTLED;
	table_note_error(table, error);
}

/* Shows readers whether the table's round is suspended by the long work of monitor "except". */
void
table_show_held_up(MonitoredTable *table, bool held_up, const Monitor *except)
{
	ListCell *cell;

	foreach(cell, table->monitors)
	{
		Monitor *monitor = lfirst(cell);

		if (!held_up && !monitor->status.held_up)
			continue;
		monitor->status.held_up = held_up && monitor != except;
		monitor_report(monitor);
	}
}

/* After the server's settings were reloaded, since the limits on history may have moved. */
void
table_follow_settings(MonitoredTable *table)
{
	ListCell *cell;

	foreach(cell, table->monitors)
	{
		const Monitor *monitor = lfirst(cell);

		if (monitor->pipeline != NULL)
			monitor->pipeline->prune_at = 0;
	}
}

/* Can its next round be expected to build nothing, and to wait for nobody? */
bool
table_has_only_changes_to_read(const MonitoredTable *table)
{
	ListCell *cell;

	foreach(cell, table->monitors)
		if (!monitor_is_complete(lfirst(cell)))
			return false;
	return table->monitors != NIL && table->capture->writers == NIL;
}

/* Has it a monitor that can take part in a joint round? */
bool
table_is_joint(const MonitoredTable *table)
{
	ListCell *cell;

	foreach(cell, table->monitors)
		if (monitor_is_joint(lfirst(cell)))
			return true;
	return false;
}

static bool
table_owes_references(const MonitoredTable *table)
{
	ListCell *cell;

	foreach(cell, table->monitors)
		if (monitor_is_joint(lfirst(cell)) && ((Monitor *) lfirst(cell))->owes_references)
			return true;
	return false;
}

/* Takes note of any withdrawal of the verdicts, and shows when those that stand will expire. */
void
table_follow_verdict_expiry(MonitoredTable *table)
{
	SharedTable *shared = table->shared;
	uint32 withdrawals = pg_atomic_fetch_add_u32(&shared->withdrawals, 0);
	bool none_is_left = (TimestampTz) pg_atomic_read_u64(&shared->verdicts_expire_at) == DT_NOEND;
	TimestampTz expiry = DT_NOEND;
	ListCell *cell;

	foreach(cell, table->monitors)
	{
		Monitor *monitor = lfirst(cell);

		if (withdrawals != table->withdrawals)
			monitor_note_withdrawal(monitor, none_is_left);
		expiry = Min(expiry, monitor_verdicts_expire_at(monitor));
	}
	table->withdrawals = withdrawals;
	pg_atomic_write_u64(&shared->verdicts_expire_at, expiry);
}

void
table_settle(MonitoredTable *table)
{
	ListCell *cell;

	Assert(table->phase == TABLE_READ);
	foreach(cell, table->monitors)
		monitor_settle(lfirst(cell));
	table->phase = TABLE_SETTLED;
}

bool
table_must_publish(MonitoredTable *table)
{
	ListCell *cell;

	table_follow_verdict_expiry(table);
	foreach(cell, table->monitors)
		if (monitor_must_publish(lfirst(cell), table->exported_snapshot))
			return true;
	return false;
}

/* Needs a transaction.  Returns false if someone is changing the table's monitors. */
bool
table_publish(MonitoredTable *table)
{
	ListCell *cell;

	Assert(table->phase == TABLE_SETTLED);
	if (!definitions_try_to_lock(table->capture->channel.relid, ShareLock))
		return false;
	foreach(cell, table->monitors)
		if (monitor_must_publish(lfirst(cell), table->exported_snapshot))
			monitor_publish(lfirst(cell), table->exported_snapshot);
	return true;
}

/* Shows waiters which monitors are now current.  What was published must have been committed. */
void
table_conclude(MonitoredTable *table)
{
	bool all_current = true;
	ListCell *cell;

	Assert(table->phase == TABLE_PUBLISHED);
	table->phase = TABLE_IDLE;
	foreach(cell, table->monitors)
	{
		Monitor *monitor = lfirst(cell);

		all_current &= monitor_conclude(monitor, table->ticket);
		all_current &= !(table->requested & REQUEST_JOINT_ROUND) || !monitor_is_joint(monitor) ||
					   monitor->has_references;
	}
	table_follow_verdict_expiry(table);
	table->last_error = 0;
	if (all_current)
	{
		table->requested = 0;
		if (!table_owes_references(table))
			pg_atomic_write_u64(&table->shared->behind_since, 0);
	}
	else if (table->outcome == ROUND_DONE)
		table->outcome = ROUND_AGAIN;
}
