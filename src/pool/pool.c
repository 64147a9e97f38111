/*
 * pool.c
 *	  Hands monitored tables to a bounded pool of workers, and starts those on demand.
 *
 * A worker's slot passes through four phases:
 *
 * 1. Launched.  A backend that wants a table served gives the table a slot and a worker, and
 *    registers a new process if need be.  A process that has not joined after START_TIMEOUT_MS is
 *    taken never to have been forked, and the next backend to notice frees its slot.
 * 2. Joined.  The process checks the slot's generation, which grows each time that the slot is
 *    freed, and exits if it comes too late.  Otherwise it stores its PID and its latch.
 * 3. Serving.  The worker reads the catalog to learn what each table's monitors are, and frees the
 *    slot of a table that has none, unless a round has been requested on it meanwhile.
 * 4. Leaving.  The worker exits when it has no table left.  If it exits for any other reason, it
 *    frees its tables' slots, which turns their capture off.  The next request then starts another
 *    worker, unless this one has asked for a successor itself.
 *
 * What a worker does for itself in the last three is in membership.c.
 *
 * A database needs one worker for each kind of capture.  Any more are spares, which must never keep
 * another database from its first.  So when the pool fills up, one spare is dismissed.
 *
 * The shared area's one LWLock guards the slots, and taking or freeing one needs it exclusively.
 * It is held only briefly, and never while waiting for a heavyweight lock.  A writer finds its
 * table and wakes the worker without it, through atomic fields.  It takes the lock only after its
 * commit, and only if its table has no slot.
 *
 * The pool keeps these invariants:
 *
 * - A channel has at most one slot, which names one worker of its database.  That stays the same
 *   until the slot is freed, so no two workers ever read a channel's changes.
 * - A worker's tables all have the same kind of capture.  A database's logical tables all have the
 *   same worker, and so need only one replication slot.
 * - The exception is joint tables, which must be read in one snapshot whatever their capture.  A
 *   table is known to be one only once a worker has read its definitions.  That worker then gives
 *   up the slot for one with the worker that has the database's joint tables.  If any of them is
 *   logical, that is the logical worker.
 * - A table's key is stored last when its slot is taken, and its token is cleared first when it is
 *   freed.  So whoever finds a slot without the lock finds it filled in, and a free slot never has
 *   capture on.
 */
#include "compat.h"

#include "access/xlog.h"
#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "utils/timestamp.h"

#include "pool/pool.h"
#include "pool/pool_internal.h"

/* A worker that has not started after this long is taken never to have been forked. */
#define START_TIMEOUT_MS 10000

/* No spare is started for this long after a table got no worker. */
#define SHORTAGE_MS 60000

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

/* Needs no lock, though without it the slot may be freed or reused at any moment. */
SharedTable *
pool_find_table(Channel channel)
{
	uint64 key = table_key(channel.relid);

	for (SharedTable *table = cod3_shared->tables; table < shared_tables_end(); table++)
	{
		if (pg_atomic_read_u64(&table->key) != key)
			continue;
		pg_read_barrier();
		if (table->logical == channel.logical)
			return table;
	}
	return NULL;
}

Channel
pool_table_channel(SharedTable *table)
{
	return (Channel){(Oid) pg_atomic_read_u64(&table->key), table->logical};
}

int
pool_count_tables(int worker)
{
	int count = 0;

	ASSERT_LOCKED();
	for (SharedTable *table = cod3_shared->tables; table < shared_tables_end(); table++)
		count += belongs_to(table, worker);
	return count;
}

/* Is a worker one for the other kind of capture?  It is a logical one if any of its tables is. */
static bool
has_other_kind(int worker, bool logical)
{
	bool has_table = false;

	for (SharedTable *table = cod3_shared->tables; table < shared_tables_end(); table++)
	{
		if (belongs_to(table, worker) && table->logical)
			return !logical;
		has_table |= belongs_to(table, worker);
	}
	return has_table && logical;
}

static void
wake_worker(int worker)
{
	Latch *latch = cod3_shared->workers[worker].latch;

	if (latch != NULL)
		SetLatch(latch);
}

/* Tells the launcher, if there is one, that a database has monitors without a worker. */
static void
note_unserved(Oid database)
{
	int listed = Min(cod3_shared->nunserved, MAX_UNSERVED);

	ASSERT_LOCKED();
	for (int i = 0; i < listed; i++)
		if (cod3_shared->unserved[i] == database)
			return;
	if (listed < MAX_UNSERVED)
		cod3_shared->unserved[listed] = database;
	cod3_shared->nunserved = listed + 1;
	if (cod3_shared->launcher != NULL)
		SetLatch(cod3_shared->launcher);
}

void
pool_free_table(SharedTable *table)
{
	ASSERT_LOCKED();
	pg_atomic_write_u32(&table->token, InvalidOid);
	pg_atomic_write_u64(&table->key, 0);
}

void
pool_free_worker(int worker)
{
	ASSERT_LOCKED();
	if (pool_count_tables(worker) > 0)
		note_unserved(cod3_shared->workers[worker].database);
	for (SharedTable *table = cod3_shared->tables; table < shared_tables_end(); table++)
		if (belongs_to(table, worker))
			pool_free_table(table);
	for (int i = 0; i < cod3_shared->nmonitors; i++)
		if (cod3_shared->monitors[i].worker == worker)
			cod3_shared->monitors[i].worker = NO_WORKER;
	cod3_shared->workers[worker] =
		(SharedWorker){.generation = cod3_shared->workers[worker].generation + 1};
}

bool
pool_worker_never_started(const SharedWorker *worker)
{
	return OidIsValid(worker->database) && worker->pid == 0 &&
		   TimestampDifferenceExceeds(worker->launched_at, GetCurrentTimestamp(), START_TIMEOUT_MS);
}

/* Registers a background process.  It allocates nothing, and returns false if no place is free. */
bool
pool_start_process(const char *type, const char *function, Datum argument)
{
	BackgroundWorker request = {
		.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_RecoveryFinished,
		.bgw_restart_time = BGW_NEVER_RESTART,
		.bgw_library_name = "cod3",
		.bgw_extra = COD3_VERSION,
		.bgw_main_arg = argument,
	};

	strlcpy(request.bgw_name, type, sizeof(request.bgw_name));
	strlcpy(request.bgw_type, type, sizeof(request.bgw_type));
	strlcpy(request.bgw_function_name, function, sizeof(request.bgw_function_name));
	return RegisterDynamicBackgroundWorker(&request, NULL);
}

static bool
launch_worker(int worker, Oid database)
{
	ASSERT_LOCKED();
	Assert(!OidIsValid(cod3_shared->workers[worker].database));
	if (!pool_start_process("cod3 worker", "cod3_worker_main",
							UInt32GetDatum(worker_argument(worker))))
		return false;
	cod3_shared->workers[worker].database = database;
	cod3_shared->workers[worker].launched_at = GetCurrentTimestamp();
	return true;
}

/* What the pool has for one database and kind of capture.  Dismissed workers do not count. */
typedef struct WorkerCounts
{
	int total;	  /* workers in the server */
	int here;	  /* of those, in the database */
	int alike;	  /* of those, that could take a table of this kind */
	int lightest; /* of those, the one with the fewest tables */
	int unused;	  /* a free slot */
} WorkerCounts;

static WorkerCounts
count_workers(Oid database, bool logical)
{
	WorkerCounts counts = {.lightest = NO_WORKER, .unused = NO_WORKER};

	ASSERT_LOCKED();
	for (int worker = MAX_WORKERS - 1; worker >= 0; worker--)
	{
		if (pool_worker_never_started(&cod3_shared->workers[worker]))
			pool_free_worker(worker);
		if (!OidIsValid(cod3_shared->workers[worker].database))
		{
			counts.unused = worker;
			continue;
		}
		if (cod3_shared->workers[worker].dismissed)
			continue;
		counts.total++;
		if (cod3_shared->workers[worker].database != database)
			continue;
		counts.here++;
		if (has_other_kind(worker, logical))
			continue;
		counts.alike++;

		/* Logical tables keep together, since their worker needs a slot. */
		if (counts.lightest == NO_WORKER ||
			(logical ? pool_count_tables(worker) > 0
					 : pool_count_tables(worker) <= pool_count_tables(counts.lightest)))
			counts.lightest = worker;
	}
	return counts;
}

static bool
launch_within_limit(const WorkerCounts *counts, Oid database, int places_to_leave)
{
	return counts->total + places_to_leave < cod3_max_workers && counts->unused != NO_WORKER &&
		   launch_worker(counts->unused, database);
}

static bool
is_short_of_workers(void)
{
	return !TimestampDifferenceExceeds(cod3_shared->refused_at, GetCurrentTimestamp(), SHORTAGE_MS);
}

/*
 * Picks the worker for one more table: an idle one, or a new one if the limits allow, or else the
 * one with the fewest tables.  The pool's last place is kept for a database that has no worker
 * for this kind of capture.
 */
static int
choose_worker(bool logical)
{
	WorkerCounts counts = count_workers(MyDatabaseId, logical);
	bool has_choice = counts.lightest != NO_WORKER;

	if ((!has_choice || pool_count_tables(counts.lightest) > 0) &&
		counts.alike < (logical ? 1 : cod3_max_database_workers) &&
		!(has_choice && is_short_of_workers()) &&
		launch_within_limit(&counts, MyDatabaseId, has_choice))
		return counts.unused;
	return counts.lightest;
}

/* Does it have tables, and will it stay?  One without tables is only looking for monitors. */
static bool
is_serving(int worker)
{
	return OidIsValid(cod3_shared->workers[worker].database) &&
		   !cod3_shared->workers[worker].dismissed && pool_count_tables(worker) > 0;
}

/* Could another worker of its database take its tables? */
static bool
is_spare(int worker)
{
	if (!is_serving(worker) || has_other_kind(worker, false) ||
		cod3_shared->workers[worker].has_joint_tables)
		return false;
	for (int other = 0; other < MAX_WORKERS; other++)
		if (other != worker &&
			cod3_shared->workers[other].database == cod3_shared->workers[worker].database &&
			is_serving(other) && !has_other_kind(other, false))
			return true;
	return false;
}

/*
 * Dismisses the spare with the fewest tables if the pool is full.  After a refusal it does so in
 * any case, since the server may have run out of processes first, unless one is leaving already.
 */
static void
keep_a_place_free(bool refused)
{
	int serving = 0;
	int spare = NO_WORKER;

	ASSERT_LOCKED();
	for (int worker = 0; worker < MAX_WORKERS; worker++)
	{
		serving += is_serving(worker);
		refused &= !cod3_shared->workers[worker].dismissed;
		if (is_spare(worker) &&
			(spare == NO_WORKER || pool_count_tables(worker) <= pool_count_tables(spare)))
			spare = worker;
	}
	if (spare == NO_WORKER || (serving < cod3_max_workers && !refused))
		return;
	cod3_shared->workers[spare].dismissed = true;
	wake_worker(spare);
}

static void
refuse_table(void)
{
	if (!is_short_of_workers())
		ereport(LOG, errmsg("no cod3 worker can be started for database %u", MyDatabaseId),
				errhint("Raise \"cod3.max_workers\" or \"max_worker_processes\"."));
	cod3_shared->refused_at = GetCurrentTimestamp();
	note_unserved(MyDatabaseId);
	keep_a_place_free(true);
}

/* For assertions: does another worker have logical tables of this database? */
static pg_attribute_unused() bool has_other_logical_worker(int worker)
{
	for (int other = 0; other < MAX_WORKERS; other++)
		if (other != worker && cod3_shared->workers[other].database == MyDatabaseId &&
			has_other_kind(other, false))
			return true;
	return false;
}

/* With NO_WORKER, it chooses one. */
SharedTable *
pool_add_table(Channel channel, int worker)
{
	SharedTable *table = cod3_shared->tables;

	ASSERT_LOCKED();
	Assert(pool_find_table(channel) == NULL);
	while (table < shared_tables_end() && pg_atomic_read_u64(&table->key) != 0)
		table++;
	if (table == cod3_shared->tables + MAX_MONITORS)
	{
		note_unserved(MyDatabaseId);
		return NULL;
	}
	if (worker == NO_WORKER)
		worker = choose_worker(channel.logical);
	if (worker == NO_WORKER)
	{
		refuse_table();
		return NULL;
	}
	Assert(cod3_shared->workers[worker].database == MyDatabaseId);
	Assert(cod3_shared->workers[worker].has_joint_tables ||
		   (!cod3_shared->workers[worker].dismissed && !has_other_kind(worker, channel.logical)));
	Assert(!channel.logical || !has_other_logical_worker(worker));
	if (table == shared_tables_end())
		pg_atomic_fetch_add_u32(&cod3_shared->ntables, 1);

	table->logical = channel.logical;
	table->worker = worker;
	table->obstacle = OBSTACLE_NONE;
	table->loss = LOSS_NONE;
	pg_atomic_write_u64(&table->dirty_since, GetCurrentTimestamp());
	pg_atomic_write_u64(&table->behind_since, 0);
	pg_atomic_write_u64(&table->verdicts_expire_at,
						TimestampTzPlusMilliseconds(GetCurrentTimestamp(), MAX_VERDICT_AGE_MS));
	pg_atomic_exchange_u64(&table->key, table_key(channel.relid));
	keep_a_place_free(false);
	return table;
}

static bool
request_round(Channel channel, uint32 request)
{
	SharedTable *table;

	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	table = pool_find_table(channel);
	if (table == NULL || pool_worker_never_started(&cod3_shared->workers[table->worker]))
	{
		if (table != NULL)
			pool_free_worker(table->worker);
		table = pool_add_table(channel, NO_WORKER);
	}
	if (table != NULL)
	{
		pg_atomic_fetch_or_u32(&table->requested, request);
		wake_worker(table->worker);
	}
	LWLockRelease(&cod3_shared->lock);
	return table != NULL;
}

/*
 * Asks for a round on a table, starting a worker if need be.  Returns false if none can be had.
 * It raises no error, so it may follow a commit.
 */
bool
pool_request_round(Channel channel)
{
	return request_round(channel, REQUEST_ROUND | REQUEST_JOINT_ROUND);
}

/* The same for one who waits for nothing that a joint round does. */
bool
pool_request_round_alone(Channel channel)
{
	return request_round(channel, REQUEST_ROUND);
}

/* Sees that a table, if there is one, has a worker or will get one. */
void
pool_ensure_served(Channel channel)
{
	if (OidIsValid(channel.relid) && pool_is_available() && pool_find_table(channel) == NULL)
		pool_request_round(channel);
}

/* Only the first commit since a round began need wake the worker. */
void
pool_mark_dirty(SharedTable *table, TimestampTz since)
{
	uint64 expected = 0;

	if (pg_atomic_read_u64(&table->dirty_since) == 0 &&
		pg_atomic_compare_exchange_u64(&table->dirty_since, &expected, since))
		wake_worker(table->worker);
}

/*
 * Sees that a database has a worker, which will find its monitors, or exit if it has none.
 * Returns false if none can be had.
 */
bool
pool_visit_database(Oid database)
{
	WorkerCounts counts;
	bool visited;

	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	counts = count_workers(database, false);
	visited = counts.here > 0 || launch_within_limit(&counts, database, 0);
	LWLockRelease(&cod3_shared->lock);
	return visited;
}
