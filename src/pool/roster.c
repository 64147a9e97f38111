/*
 * roster.c
 *	  The slots in which workers show the state of their monitors to other backends.
 */
#include "compat.h"

#include "miscadmin.h"

#include "pool/pool.h"

static SharedMonitor *
find_monitor(const pg_uuid_t *id, bool logical)
{
	for (int i = 0; i < cod3_shared->nmonitors; i++)
	{
		SharedMonitor *monitor = &cod3_shared->monitors[i];

		if (monitor->database == MyDatabaseId && monitor->logical == logical &&
			memcmp(&monitor->id, id, sizeof(*id)) == 0)
			return monitor;
	}
	return NULL;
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
		view.status.held_up = view.status.retrying = false;
	}

	table = pool_find_table(channel);
	if (table != NULL && !pool_worker_never_started(&cod3_shared->workers[table->worker]))
	{
		const SharedWorker *worker = &cod3_shared->workers[table->worker];

		view.has_worker = true;
		view.worker_pid = worker->pid;
		view.obstacle = table->obstacle;
		if (view.status.held_up ||
			(OidIsValid(worker->scanning) && worker->scanning != channel.relid))
			view.obstacle = OBSTACLE_BUSY;
		view.blocker = view.obstacle == OBSTACLE_WRITERS ? table->blocker : 0;
		strlcpy(view.error, table->error, sizeof(view.error));

		/* A writer has dropped changes, and the worker has yet to notice. */
		if (view.status.state == MONITOR_LIVE && table->loss != LOSS_NONE &&
			!OidIsValid(pg_atomic_read_u32(&table->token)))
		{
			view.status.state = MONITOR_WAITING;
			view.status.loss = table->loss;
		}
		view.behind_since = (TimestampTz) pg_atomic_read_u64(&table->behind_since);
		if (view.behind_since == 0)
			view.behind_since = (TimestampTz) pg_atomic_read_u64(&table->dirty_since);
	}
	LWLockRelease(&cod3_shared->lock);
	return view;
}

static SharedMonitor *
find_spare_monitor(void)
{
	SharedMonitor *orphan = NULL;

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
		*monitor = (SharedMonitor){.database = MyDatabaseId, .id = *id, .logical = logical};
	if (monitor != NULL)
	{
		monitor->worker = my_worker;
		monitor->status.state = MONITOR_WAITING;
		monitor->status.held_up = false;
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
