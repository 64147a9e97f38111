/*
 * shared_status.c
 *	  The slots in which workers show their own state and that of their monitors to other backends.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/timestamp.h"

#include "pool/membership.h"
#include "pool/pool.h"
#include "pool/shared_status.h"

/* Reading rows for one monitor holds up the others once it has lasted this long. */
#define LONG_READ_MS 50

static SharedMonitor *
find_monitor(const pg_uuid_t *id, bool logical)
{
	Assert(LWLockHeldByMe(&cod3_shared->lock));
	for (int i = 0; i < cod3_shared->nmonitors; i++)
	{
		SharedMonitor *monitor = &cod3_shared->monitors[i];

		if (monitor->database == MyDatabaseId && monitor->logical == logical &&
			memcmp(&monitor->id, id, sizeof(*id)) == 0)
			return monitor;
	}
	return NULL;
}

/* A worker that is stuck cannot say so.  That is inferred from the times that it stored before. */
static void
view_worker(MonitorView *view, const SharedWorker *worker, const SharedMonitor *monitor)
{
	TimestampTz now = GetCurrentTimestamp();
	TimestampTz concluded_at = view->status.concluded_at;
	bool reads_long = worker->reading_since != 0 &&
					  TimestampDifferenceExceeds(worker->reading_since, now, LONG_READ_MS);

	view->has_worker = true;
	view->worker_pid = worker->pid;
	view->reading = reads_long && &cod3_shared->monitors[worker->reading_for] == monitor;
	if (pool_worker_is_silent(worker, now))
		view->obstacle = OBSTACLE_STOPPED;
	else if (view->status.held_up || (reads_long && !view->reading))
		view->obstacle = OBSTACLE_BUSY;

	/* Only a round that concludes shows that nothing has changed unannounced. */
	if (monitor != NULL && (view->behind_since == 0 || view->behind_since > concluded_at) &&
		(view->obstacle == OBSTACLE_STOPPED ||
		 TimestampDifferenceExceeds(concluded_at, now, ROUND_OVERDUE_MS)))
		view->behind_since = concluded_at;
}

MonitorView
pool_view_monitor(Channel channel, const pg_uuid_t *id)
{
	MonitorView view = {.obstacle = OBSTACLE_NO_WORKER};
	const SharedMonitor *monitor;
	SharedTable *table;

	LWLockAcquire(&cod3_shared->lock, LW_SHARED);
	monitor = find_monitor(id, channel.logical);
	if (monitor != NULL)
		view.status = monitor->status;
	if (monitor == NULL || monitor->worker == NO_WORKER)
	{
		view.status.state = MONITOR_WAITING;
		view.status.held_up = view.status.judging = view.status.retrying = false;
	}

	table = pool_find_table(channel);
	if (table != NULL && !pool_worker_never_started(&cod3_shared->workers[table->worker]))
	{
		view.obstacle = table->obstacle;
		view.behind_since = (TimestampTz) pg_atomic_read_u64(&table->behind_since);
		if (view.behind_since == 0)
			view.behind_since = (TimestampTz) pg_atomic_read_u64(&table->dirty_since);
		view_worker(&view, &cod3_shared->workers[table->worker], monitor);
		view.blocker = view.obstacle == OBSTACLE_WRITERS ? table->blocker : 0;
		strlcpy(view.error, table->error, sizeof(view.error));

		/* A writer has dropped changes, and the worker has yet to notice. */
		if (view.status.state == MONITOR_LIVE && table->loss != LOSS_NONE &&
			!OidIsValid(pg_atomic_read_u32(&table->token)))
		{
			view.status.state = MONITOR_WAITING;
			view.status.loss = table->loss;
		}
	}
	LWLockRelease(&cod3_shared->lock);
	return view;
}

/* How many of the slots are taken by the running monitors of other databases. */
int
pool_monitors_elsewhere(void)
{
	int count = 0;

	if (!pool_is_available())
		return 0;
	LWLockAcquire(&cod3_shared->lock, LW_SHARED);
	for (int i = 0; i < cod3_shared->nmonitors; i++)
	{
		const SharedMonitor *monitor = &cod3_shared->monitors[i];

		count += OidIsValid(monitor->database) && monitor->database != MyDatabaseId &&
				 monitor->worker != NO_WORKER;
	}
	LWLockRelease(&cod3_shared->lock);
	return count;
}

/* A free slot, or else one that only remembers the counters of a monitor without a worker. */
static SharedMonitor *
find_spare_monitor(void)
{
	SharedMonitor *orphan = NULL;

	Assert(LWLockHeldByMeInMode(&cod3_shared->lock, LW_EXCLUSIVE));
	for (int i = 0; i < cod3_shared->nmonitors; i++)
	{
		SharedMonitor *monitor = &cod3_shared->monitors[i];

		if (!OidIsValid(monitor->database))
			return monitor;
		if (monitor->worker == NO_WORKER)
			orphan = monitor;
	}
	if (cod3_shared->nmonitors < MAX_MONITORS)
		return &cod3_shared->monitors[cod3_shared->nmonitors++];
	return orphan;
}

/* Returns a monitor's slot, or NULL if all are taken, and the counters that it had before. */
SharedMonitor *
pool_claim_monitor(const pg_uuid_t *id, bool logical, MonitorStatus *status)
{
	SharedMonitor *monitor;

	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	monitor = find_monitor(id, logical);
	if (monitor == NULL && (monitor = find_spare_monitor()) != NULL)
		*monitor = (SharedMonitor){.database = MyDatabaseId,
								   .id = *id,
								   .logical = logical,
								   .status.concluded_at = GetCurrentTimestamp()};
	if (monitor != NULL)
	{
		monitor->worker = my_worker;
		monitor->status.state = MONITOR_WAITING;
		monitor->status.held_up = monitor->status.judging = false;
		*status = monitor->status;
	}
	LWLockRelease(&cod3_shared->lock);
	return monitor;
}

void
pool_report_monitor(SharedMonitor *monitor, const MonitorStatus *status)
{
	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	monitor->status = *status;
	LWLockRelease(&cod3_shared->lock);
}

void
pool_release_monitor(SharedMonitor *monitor)
{
	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	*monitor = (SharedMonitor){.worker = NO_WORKER};
	LWLockRelease(&cod3_shared->lock);
}

/* As this worker begins to read rows for a monitor, and with NULL as that transaction ends. */
void
pool_show_reading(const SharedMonitor *monitor)
{
	SharedWorker *worker = &cod3_shared->workers[my_worker];

	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	worker->reading_since = monitor != NULL ? GetCurrentTimestamp() : 0;
	worker->reading_for = monitor != NULL ? (int) (monitor - cod3_shared->monitors) : 0;
	LWLockRelease(&cod3_shared->lock);
}
