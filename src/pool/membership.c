/*
 * membership.c
 *	  A worker's own part in the pool: it joins, shows that it lives, gives up tables, and leaves.
 *
 * pool.c describes the phases of a worker's slot, the lock, and the invariants that these keep.
 */
#include "compat.h"

#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "postmaster/bgworker.h"
#include "storage/ipc.h"
#include "utils/timestamp.h"

#include "pool/membership.h"
#include "pool/pool.h"
#include "pool/pool_internal.h"
#include "pool/release_0_1.h"

int my_worker = NO_WORKER;

static volatile sig_atomic_t wants_successor;

static uint32
in_seconds(TimestampTz time)
{
	return (uint32) (time / USECS_PER_SEC);
}

/* Safe in a signal handler. */
void
pool_heartbeat(void)
{
	int worker = my_worker;

	if (worker != NO_WORKER)
		cod3_shared->workers[worker].heartbeat_at = in_seconds(GetCurrentTimestamp());
}

/* Has a worker that started stopped sending heartbeats? */
bool
pool_worker_is_silent(const SharedWorker *worker, TimestampTz now)
{
	return worker->pid != 0 && (int32) (in_seconds(now) - worker->heartbeat_at) > SILENCE_SECONDS;
}

/* For a worker that is about to exit while its monitors go on.  Safe in a signal handler. */
void
pool_ask_for_successor(void)
{
	wants_successor = true;
}

/* Is this worker a spare whose place is needed?  Safe in a signal handler. */
bool
pool_must_give_way(void)
{
	int worker = my_worker;

	return worker != NO_WORKER && cod3_shared->workers[worker].dismissed;
}

/* Runs before dynamic shared memory is detached, perhaps while the lock is held. */
static void
leave_pool(int code, Datum arg)
{
	Channel channels[MAX_MONITORS];
	int nchannels = 0;

	if (my_worker == NO_WORKER)
		return;
	LWLockReleaseAll();
	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	for (SharedTable *table = cod3_shared->tables; table < shared_tables_end(); table++)
		if (belongs_to(table, my_worker))
			channels[nchannels++] = pool_table_channel(table);
	pool_free_worker(my_worker);
	LWLockRelease(&cod3_shared->lock);
	my_worker = NO_WORKER;

	/* This process still has its place in the server, so a successor needs another. */
	if (wants_successor)
	{
		for (int i = 0; i < nchannels; i++)
			pool_request_round(channels[i]);
		pool_visit_database(MyDatabaseId);
	}
	ConditionVariableBroadcast(&cod3_shared->round_ended);
}

/*
 * A worker loads the library that is on disk, which a connection that launches it may not have.
 * Its argument then means nothing in this pool.  Release 0.1.0 names no version.
 */
static void
serve_launch_by_other_version(Datum argument)
{
	Oid database =
		MyBgworkerEntry->bgw_extra[0] == '\0' ? old_worker_dismiss(argument) : InvalidOid;

	if (OidIsValid(database))
		pool_visit_database(database);
}

/*
 * Takes up the slot for which this worker was launched, and returns its database, or InvalidOid
 * if it comes too late.
 */
Oid
pool_join(Datum argument)
{
	int worker = (int) (DatumGetUInt32(argument) % GENERATION_STEP);
	Oid database = InvalidOid;

	shared_attach();
	if (strcmp(MyBgworkerEntry->bgw_extra, COD3_VERSION) != 0)
	{
		serve_launch_by_other_version(argument);
		return InvalidOid;
	}
	before_shmem_exit(leave_pool, 0);
	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	if (worker_argument(worker) == DatumGetUInt32(argument))
	{
		my_worker = worker;
		cod3_shared->workers[worker].pid = MyProcPid;
		cod3_shared->workers[worker].latch = MyLatch;
		database = cod3_shared->workers[worker].database;
		pool_heartbeat();
	}
	LWLockRelease(&cod3_shared->lock);
	return database;
}

/* Gives up this worker's slot if it has no table, in which case it must exit. */
bool
pool_leave_if_idle(void)
{
	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	if (pool_count_tables(my_worker) == 0)
	{
		pool_free_worker(my_worker);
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
	for (SharedTable *table = cod3_shared->tables; table < shared_tables_end(); table++)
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

	Assert(belongs_to(table, my_worker));
	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	released = !pg_atomic_read_u32(&table->requested);
	if (released)
		pool_free_table(table);
	LWLockRelease(&cod3_shared->lock);
	return released;
}

static int
find_joint_worker(void)
{
	ASSERT_LOCKED();
	for (int worker = 0; worker < MAX_WORKERS; worker++)
		if (cod3_shared->workers[worker].database == MyDatabaseId &&
			cod3_shared->workers[worker].has_joint_tables)
			return worker;
	return NO_WORKER;
}

/*
 * For one of this worker's tables that has proved to be joint.  Returns false if it must go to
 * another worker.  A logical table cannot, and so draws the others here.
 */
bool
pool_claim_joint_table(SharedTable *table)
{
	int holder;

	Assert(belongs_to(table, my_worker));
	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	holder = find_joint_worker();
	if (holder == NO_WORKER || table->logical)
	{
		if (holder != NO_WORKER)
			cod3_shared->workers[holder].has_joint_tables = false;
		holder = my_worker;
		cod3_shared->workers[holder].has_joint_tables = true;
	}
	LWLockRelease(&cod3_shared->lock);
	return holder == my_worker;
}

/* Gives a table that this worker has let go of to the worker that has the joint tables. */
void
pool_move_joint_table(SharedTable *table)
{
	Channel channel = pool_table_channel(table);

	Assert(belongs_to(table, my_worker) && !channel.logical);
	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	pool_free_table(table);
	pool_add_table(channel, find_joint_worker());
	LWLockRelease(&cod3_shared->lock);
	pool_request_round(channel);
}

/* For a worker that has no joint table.  Any that is on its way here claims it again. */
void
pool_release_joint_tables(void)
{
	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	cod3_shared->workers[my_worker].has_joint_tables = false;
	LWLockRelease(&cod3_shared->lock);
}

void
pool_set_obstacle(SharedTable *table, Obstacle obstacle, pid_t blocker)
{
	Assert(belongs_to(table, my_worker));
	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	table->obstacle = obstacle;
	table->blocker = blocker;
	LWLockRelease(&cod3_shared->lock);
}

/* Sets OBSTACLE_ERROR. */
void
pool_set_error(SharedTable *table, const char *message)
{
	int length = pg_mbcliplen(message, (int) strlen(message), ROUND_ERROR_SIZE - 1);

	Assert(belongs_to(table, my_worker));
	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	table->obstacle = OBSTACLE_ERROR;
	strlcpy(table->error, message, length + 1);
	LWLockRelease(&cod3_shared->lock);
}
