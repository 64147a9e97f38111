/*
 * pool.c
 *	  Hands monitored tables to a bounded pool of workers, and starts those on demand.
 *
 * Whoever wants a table served gives it a slot and a worker.  The worker reads the catalog to
 * learn what the table's monitors are, frees the slot if it has none, and exits when it has no
 * slot left.  A worker that exits for any other reason frees its slots too, which turns capture
 * off; the next request starts another.
 */
#include "compat.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "storage/ipc.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "pool/pool.h"

/* A worker that has not started after this long is taken never to have been forked. */
#define START_TIMEOUT_MS 10000

/* Writers ask for a missing worker at most this often, all together. */
#define SUMMONS_INTERVAL_MS 1000

/* A worker's argument is its slot's number, plus this many times the slot's generation. */
#define GENERATION_STEP MAX_WORKERS

static int my_worker = NO_WORKER;

/* Tables to see to when the transaction commits.  Both lists are in its memory. */
static List *written_tables;
static List *requested_tables;

/* Can workers run at all, as far as this backend knows? */
bool
pool_is_available(void)
{
	return IsUnderPostmaster && !IsBinaryUpgrade && !RecoveryInProgress() && shared_attach();
}

static uint64
table_key(Oid relid)
{
	return (uint64) MyDatabaseId << 32 | relid;
}

static SharedTable *
tables_end(void)
{
	return cod3_shared->tables + pg_atomic_read_u32(&cod3_shared->ntables);
}

static SharedTable *
find_key(uint64 key)
{
	for (SharedTable *table = cod3_shared->tables; table < tables_end(); table++)
		if (pg_atomic_read_u64(&table->key) == key)
			return table;
	return NULL;
}

/* Needs no lock, though without it the slot may be freed or reused at any moment. */
SharedTable *
pool_find_table(Oid relid)
{
	return find_key(table_key(relid));
}

Oid
pool_table_relid(SharedTable *table)
{
	return (Oid) pg_atomic_read_u64(&table->key);
}

static bool
belongs_to(SharedTable *table, int worker)
{
	return pg_atomic_read_u64(&table->key) != 0 && table->worker == worker;
}

static int
count_tables(int worker)
{
	int count = 0;

	for (SharedTable *table = cod3_shared->tables; table < tables_end(); table++)
		count += belongs_to(table, worker);
	return count;
}

static void
free_table(SharedTable *table)
{
	pg_atomic_write_u32(&table->trigger, InvalidOid);
	pg_atomic_write_u64(&table->key, 0);
}

static void
free_worker(int worker)
{
	for (SharedTable *table = cod3_shared->tables; table < tables_end(); table++)
		if (belongs_to(table, worker))
			free_table(table);
	for (int i = 0; i < cod3_shared->nmonitors; i++)
		if (cod3_shared->monitors[i].worker == worker)
			cod3_shared->monitors[i].worker = NO_WORKER;
	cod3_shared->workers[worker] =
		(SharedWorker){.generation = cod3_shared->workers[worker].generation + 1};
}

static bool
never_started(const SharedWorker *worker)
{
	return OidIsValid(worker->database) && worker->pid == 0 &&
		   TimestampDifferenceExceeds(worker->launched_at, GetCurrentTimestamp(), START_TIMEOUT_MS);
}

static uint32
worker_argument(int worker)
{
	return cod3_shared->workers[worker].generation * GENERATION_STEP + worker;
}

static bool
launch_worker(int worker)
{
	BackgroundWorker request = {
		.bgw_name = "cod3 worker",
		.bgw_type = "cod3 worker",
		.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_RecoveryFinished,
		.bgw_restart_time = BGW_NEVER_RESTART,
		.bgw_library_name = "cod3",
		.bgw_function_name = "cod3_worker_main",
		.bgw_main_arg = UInt32GetDatum(worker_argument(worker)),
	};

	if (!RegisterDynamicBackgroundWorker(&request, NULL))
		return false;
	cod3_shared->workers[worker].database = MyDatabaseId;
	cod3_shared->workers[worker].launched_at = GetCurrentTimestamp();
	return true;
}

/*
 * Picks the worker for one more table: a new one if the limits allow, or else the one in this
 * database with the fewest.  The pool's last place is kept for a database that has none.
 */
static int
choose_worker(void)
{
	int lightest = NO_WORKER;
	int unused = NO_WORKER;
	int total = 0;
	int here = 0;

	for (int worker = 0; worker < MAX_WORKERS; worker++)
	{
		Oid database = cod3_shared->workers[worker].database;

		if (!OidIsValid(database))
		{
			unused = unused == NO_WORKER ? worker : unused;
			continue;
		}
		total++;
		if (database != MyDatabaseId)
			continue;
		here++;
		if (lightest == NO_WORKER || count_tables(worker) < count_tables(lightest))
			lightest = worker;
	}
	if (here < cod3_max_database_workers && total + (here > 0) < cod3_max_workers &&
		launch_worker(unused))
		return unused;
	return lightest;
}

static SharedTable *
add_table(Oid relid)
{
	SharedTable *table = find_key(0);
	int worker;

	if (table == NULL && tables_end() == cod3_shared->tables + MAX_MONITORS)
		return NULL;
	worker = choose_worker();
	if (worker == NO_WORKER)
		return NULL;
	if (table == NULL)
		table = cod3_shared->tables + pg_atomic_fetch_add_u32(&cod3_shared->ntables, 1);

	table->worker = worker;
	table->obstacle = OBSTACLE_NONE;
	pg_atomic_write_u64(&table->dirty_since, GetCurrentTimestamp());
	pg_atomic_write_u64(&table->behind_since, 0);
	pg_atomic_exchange_u64(&table->key, table_key(relid));
	return table;
}

static void
wake_worker_of(const SharedTable *table)
{
	Latch *latch = cod3_shared->workers[table->worker].latch;

	if (latch != NULL)
		SetLatch(latch);
}

/*
 * Asks for a round on a table, starting a worker if need be.  Returns false if none can be had.
 * It raises no error, so it may follow a commit.
 */
bool
pool_request_round(Oid relid)
{
	SharedTable *table;

	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	for (int worker = 0; worker < MAX_WORKERS; worker++)
		if (never_started(&cod3_shared->workers[worker]))
			free_worker(worker);
	table = pool_find_table(relid);
	if (table == NULL)
		table = add_table(relid);
	if (table != NULL)
	{
		pg_atomic_write_u32(&table->requested, true);
		wake_worker_of(table);
	}
	LWLockRelease(&cod3_shared->lock);
	return table != NULL;
}

/* Sees that a table, if there is one, has a worker or will get one. */
void
pool_ensure_served(Oid relid)
{
	if (OidIsValid(relid) && pool_is_available() && pool_find_table(relid) == NULL)
		pool_request_round(relid);
}

/* Only the first commit since a round began need wake the worker. */
static void
announce_write(Oid relid)
{
	SharedTable *table = pool_find_table(relid);
	uint64 expected = 0;

	if (table != NULL)
	{
		if (pg_atomic_read_u64(&table->dirty_since) == 0 &&
			pg_atomic_compare_exchange_u64(&table->dirty_since, &expected, GetCurrentTimestamp()))
			wake_worker_of(table);
		return;
	}

	expected = pg_atomic_read_u64(&cod3_shared->last_summons);
	if (llabs(GetCurrentTimestamp() - (TimestampTz) expected) >= SUMMONS_INTERVAL_MS * 1000 &&
		pg_atomic_compare_exchange_u64(&cod3_shared->last_summons, &expected,
									   GetCurrentTimestamp()))
		pool_request_round(relid);
}

/* A prepared transaction wakes nobody when it commits; workers poll for that. */
static void
at_transaction_end(XactEvent event, void *arg)
{
	ListCell *cell;

	if (event == XACT_EVENT_COMMIT)
	{
		foreach(cell, written_tables)
			announce_write(lfirst_oid(cell));
		foreach(cell, requested_tables)
			pool_request_round(lfirst_oid(cell));
	}
	if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_ABORT || event == XACT_EVENT_PREPARE)
		written_tables = requested_tables = NIL;
}

static void
remember_until_commit(List **tables, Oid relid)
{
	static bool registered = false;
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);

	if (!registered)
		RegisterXactCallback(at_transaction_end, NULL);
	registered = true;
	*tables = list_append_unique_oid(*tables, relid);
	MemoryContextSwitchTo(caller);
}

/* For a transaction that changes a table's monitors. */
void
pool_request_at_commit(Oid relid)
{
	if (pool_is_available())
		remember_until_commit(&requested_tables, relid);
}

/* For a transaction that changes a table's rows.  The pool must be available. */
void
pool_note_write(Oid relid)
{
	remember_until_commit(&written_tables, relid);
}

static SharedMonitor *
find_monitor(const pg_uuid_t *id)
{
	for (int i = 0; i < cod3_shared->nmonitors; i++)
	{
		SharedMonitor *monitor = &cod3_shared->monitors[i];

		if (monitor->database == MyDatabaseId && memcmp(&monitor->id, id, sizeof(*id)) == 0)
			return monitor;
	}
	return NULL;
}

MonitorView
pool_view_monitor(Oid relid, const pg_uuid_t *id)
{
	MonitorView view = {.obstacle = OBSTACLE_NO_WORKER};
	const SharedMonitor *monitor;
	SharedTable *table;

	LWLockAcquire(&cod3_shared->lock, LW_SHARED);
	monitor = find_monitor(id);
	if (monitor != NULL)
		view.status = monitor->status;
	if (monitor == NULL || monitor->worker == NO_WORKER)
	{
		view.status.state = MONITOR_WAITING;
		view.status.held_up = false;
	}

	table = pool_find_table(relid);
	if (table != NULL && !never_started(&cod3_shared->workers[table->worker]))
	{
		const SharedWorker *worker = &cod3_shared->workers[table->worker];

		view.has_worker = true;
		view.worker_pid = worker->pid;
		view.obstacle = table->obstacle;
		if (view.status.held_up || (OidIsValid(worker->scanning) && worker->scanning != relid))
			view.obstacle = OBSTACLE_BUSY;
		view.behind_since = (TimestampTz) pg_atomic_read_u64(&table->behind_since);
		if (view.behind_since == 0)
			view.behind_since = (TimestampTz) pg_atomic_read_u64(&table->dirty_since);
	}
	LWLockRelease(&cod3_shared->lock);
	return view;
}

/* Runs before dynamic shared memory is detached, perhaps while the lock is held. */
static void
leave_pool(int code, Datum arg)
{
	if (my_worker == NO_WORKER)
		return;
	LWLockReleaseAll();
	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	free_worker(my_worker);
	LWLockRelease(&cod3_shared->lock);
	my_worker = NO_WORKER;
	ConditionVariableBroadcast(&cod3_shared->round_ended);
}

/*
 * Takes up the slot for which this worker was launched, and returns its database, or InvalidOid
 * if it comes too late.
 */
Oid
pool_enlist(Datum argument)
{
	int worker = (int) (DatumGetUInt32(argument) % GENERATION_STEP);
	Oid database = InvalidOid;

	shared_attach();
	before_shmem_exit(leave_pool, 0);
	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	if (worker_argument(worker) == DatumGetUInt32(argument))
	{
		my_worker = worker;
		cod3_shared->workers[worker].pid = MyProcPid;
		cod3_shared->workers[worker].latch = MyLatch;
		database = cod3_shared->workers[worker].database;
	}
	LWLockRelease(&cod3_shared->lock);
	return database;
}

/* Gives up this worker's slot if it has no table, in which case it must exit. */
bool
pool_retire_if_idle(void)
{
	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	if (count_tables(my_worker) == 0)
	{
		free_worker(my_worker);
		my_worker = NO_WORKER;
	}
	LWLockRelease(&cod3_shared->lock);
	return my_worker == NO_WORKER;
}

/* This worker's SharedTables. */
List *
pool_own_tables(void)
{
	List *tables = NIL;

	LWLockAcquire(&cod3_shared->lock, LW_SHARED);
	for (SharedTable *table = cod3_shared->tables; table < tables_end(); table++)
		if (belongs_to(table, my_worker))
			tables = lappend(tables, table);
	LWLockRelease(&cod3_shared->lock);
	return tables;
}

/*
 * Frees the slot of a table in which a round found no monitor, unless there has been a request
 * since that round began: its monitor may have committed after the round's snapshot.
 */
bool
pool_release_table(SharedTable *table)
{
	bool released;

	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	released = !pg_atomic_read_u32(&table->requested);
	if (released)
		free_table(table);
	LWLockRelease(&cod3_shared->lock);
	return released;
}

void
pool_set_obstacle(SharedTable *table, Obstacle obstacle)
{
	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	table->obstacle = obstacle;
	LWLockRelease(&cod3_shared->lock);
}

/* InvalidOid ends it. */
void
pool_set_scanning(Oid relid)
{
	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	cod3_shared->workers[my_worker].scanning = relid;
	LWLockRelease(&cod3_shared->lock);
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
pool_claim_monitor(const pg_uuid_t *id, MonitorStatus *status)
{
	SharedMonitor *monitor;

	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	monitor = find_monitor(id);
	if (monitor == NULL && (monitor = find_spare_monitor()) != NULL)
		*monitor = (SharedMonitor){.database = MyDatabaseId, .id = *id};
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
