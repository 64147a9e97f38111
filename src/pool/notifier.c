/*
 * notifier.c
 *	  Finds the tables whose verdicts have expired, and starts a process to withdraw those.
 */
#include "compat.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "utils/timestamp.h"

#include "pool/notifier.h"
#include "pool/pool.h"

/* A worker has this long to withdraw expired verdicts itself.  Notifiers start no more often. */
#define NOTIFIER_DELAY_MS 1000

/* The database of a table whose verdicts had expired by some time, or else InvalidOid. */
static Oid
database_if_expired(SharedTable *table, TimestampTz time)
{
	if ((TimestampTz) pg_atomic_read_u64(&table->verdicts_expire_at) > time)
		return InvalidOid;
	return (Oid) (pg_atomic_read_u64(&table->key) >> 32);
}

/* Those of the current database, whichever worker has them. */
List *
pool_tables_with_expired_verdicts(void)
{
	TimestampTz now = GetCurrentTimestamp();
	List *tables = NIL;

	for (SharedTable *table = cod3_shared->tables; table < shared_tables_end(); table++)
		if (database_if_expired(table, now) == MyDatabaseId)
			tables = lappend(tables, table);
	return tables;
}

/*
 * Starts a notifier if a worker has left expired verdicts standing; see worker/verdict_expiry.c.
 * It allocates nothing and raises no error.  It takes one LWLock, whose holders wait for nothing.
 */
void
pool_start_notifier_if_due(int worker)
{
	static TimestampTz started_at[MAX_WORKERS];
	TimestampTz now = GetCurrentTimestamp();
	TimestampTz earlier = TimestampTzPlusMilliseconds(now, -NOTIFIER_DELAY_MS);

	if (cod3_shared->workers[worker].notifier != 0 || started_at[worker] > earlier)
		return;
	for (SharedTable *table = cod3_shared->tables; table < shared_tables_end(); table++)
	{
		if (table->worker != worker || !OidIsValid(database_if_expired(table, earlier)))
			continue;
		started_at[worker] = now;
		pool_start_process("cod3 notifier", "cod3_notifier_main", Int32GetDatum(worker));
		return;
	}
}

static void
leave_as_notifier(int code, Datum argument)
{
	SharedWorker *worker = &cod3_shared->workers[DatumGetInt32(argument)];

	LWLockReleaseAll();
	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	if (worker->notifier == MyProcPid)
		worker->notifier = 0;
	LWLockRelease(&cod3_shared->lock);
}

/*
 * Returns the database of the worker for which this notifier was started, or InvalidOid if that has
 * gone.  A notifier may have to wait to connect, and no more must pile up behind it.
 */
Oid
pool_join_as_notifier(Datum argument)
{
	SharedWorker *worker;
	Oid database;

	shared_attach();
	worker = &cod3_shared->workers[DatumGetInt32(argument)];
	before_shmem_exit(leave_as_notifier, argument);
	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	database = worker->database;
	if (OidIsValid(database))
		worker->notifier = MyProcPid;
	LWLockRelease(&cod3_shared->lock);
	return database;
}
