/*
 * launcher.c
 *	  The background process that starts workers when nobody has asked for one.
 *
 * It is connected to no database, so it cannot tell which have monitors.  It sends a worker to
 * each, which stays only if it finds some.  A database is due such a visit
 *
 * - when the launcher starts, at boot or upon promotion;
 * - soon after it has lost a worker or been denied one, and later each time that this recurs;
 * - and now and then, since a restore or a copy of a database brings monitors without any request.
 */
#include "compat.h"

#include "access/heapam.h"
#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/hsearch.h"
#include "utils/timestamp.h"

#include "pool/launcher.h"
#include "pool/membership.h"
#include "pool/notifier.h"
#include "pool/pool.h"
#include "pool/session.h"

#define RESTART_SECONDS 5
#define ROUTINE_VISIT_MS 300000
#define FIRST_RETRY_MS 1000
#define MAX_RETRY_DOUBLINGS 6

/* While the pool is full, it is tried this often at first, since visits are short. */
#define FIRST_NAP_MS 10
#define MAX_NAP_MS 5000

/* Marks a database whose DROP was interrupted.  Older minor releases do not name it. */
#define INVALID_CONNECTION_LIMIT (-2)

typedef struct DatabaseVisit
{
	Oid oid; /* the hash key */
	TimestampTz due_at;
	TimestampTz retried_at;
	int retries;
	bool exists;
} DatabaseVisit;

PGDLLEXPORT void cod3_launcher_main(Datum argument);

static HTAB *databases;

void
launcher_register(void)
{
	BackgroundWorker request = {
		.bgw_name = "cod3 launcher",
		.bgw_type = "cod3 launcher",
		.bgw_flags = BGWORKER_SHMEM_ACCESS | BGWORKER_BACKEND_DATABASE_CONNECTION,
		.bgw_start_time = BgWorkerStart_RecoveryFinished,
		.bgw_restart_time = RESTART_SECONDS,
		.bgw_library_name = "cod3",
		.bgw_function_name = "cod3_launcher_main",
	};

	RegisterBackgroundWorker(&request);
}

/* Notes the databases that a worker may connect to.  A new one is due at once. */
static void
list_databases(void)
{
	Relation catalog;
	TableScanDesc scan;
	HeapTuple row;

	StartTransactionCommand();
	catalog = table_open(DatabaseRelationId, AccessShareLock);
	scan = table_beginscan_catalog(catalog, 0, NULL);
	while ((row = heap_getnext(scan, ForwardScanDirection)) != NULL)
	{
		Form_pg_database form = (Form_pg_database) GETSTRUCT(row);
		DatabaseVisit *database;
		bool found;

		if (!form->datallowconn || form->datistemplate ||
			form->datconnlimit == INVALID_CONNECTION_LIMIT)
			continue;
		database = hash_search(databases, &form->oid, HASH_ENTER, &found);
		if (!found)
			*database = (DatabaseVisit){form->oid};
		database->exists = true;
	}
	table_endscan(scan);
	table_close(catalog, AccessShareLock);
	CommitTransactionCommand();
}

/* Brings the next visit forward.  The delay doubles for as long as workers keep getting lost. */
static void
schedule_retry(DatabaseVisit *database, TimestampTz now)
{
	TimestampTz retry_at;

	if (TimestampDifferenceExceeds(database->retried_at, now,
								   FIRST_RETRY_MS << (MAX_RETRY_DOUBLINGS + 1)))
		database->retries = 0;
	retry_at = TimestampTzPlusMilliseconds(now, FIRST_RETRY_MS << database->retries);
	if (retry_at >= database->due_at)
		return;
	database->due_at = retry_at;
	database->retried_at = now;
	database->retries = Min(database->retries + 1, MAX_RETRY_DOUBLINGS);
}

/* Returns whether the list was incomplete. */
static bool
take_unserved(TimestampTz now)
{
	bool incomplete;

	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	incomplete = cod3_shared->nunserved > MAX_UNSERVED;
	for (int i = 0; i < Min(cod3_shared->nunserved, MAX_UNSERVED); i++)
	{
		DatabaseVisit *database =
			hash_search(databases, &cod3_shared->unserved[i], HASH_FIND, NULL);

		if (database != NULL)
			schedule_retry(database, now);
	}
	cod3_shared->nunserved = 0;
	LWLockRelease(&cod3_shared->lock);
	return incomplete;
}

/* Returns when there will be more to do. */
static TimestampTz
visit_due_databases(void)
{
	static int nap = FIRST_NAP_MS;
	TimestampTz now = GetCurrentTimestamp();
	TimestampTz next = TimestampTzPlusMilliseconds(now, MAX_NAP_MS);
	bool all_unserved = take_unserved(now);
	HASH_SEQ_STATUS scan;
	DatabaseVisit *database;

	hash_seq_init(&scan, databases);
	while ((database = hash_seq_search(&scan)) != NULL)
	{
		if (!database->exists)
		{
			hash_search(databases, &database->oid, HASH_REMOVE, NULL);
			continue;
		}
		database->exists = false;
		if (all_unserved)
			schedule_retry(database, now);
		if (database->due_at <= now && pool_visit_database(database->oid))
		{
			database->due_at = TimestampTzPlusMilliseconds(now, ROUTINE_VISIT_MS);
			nap = FIRST_NAP_MS;
		}
		next = Min(next, database->due_at);
	}
	if (next > now)
		return next;
	nap = Min(nap * 2, MAX_NAP_MS);
	return TimestampTzPlusMilliseconds(now, nap);
}

/* A worker whose process has stopped cannot tell listeners so. */
static void
speak_for_silent_workers(void)
{
	for (int worker = 0; worker < MAX_WORKERS; worker++)
		if (pool_worker_is_silent(&cod3_shared->workers[worker], GetCurrentTimestamp()))
			pool_start_notifier_if_due(worker);
}

static void
set_launcher(int code, Datum latch)
{
	LWLockReleaseAll();
	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	cod3_shared->launcher = (Latch *) DatumGetPointer(latch);
	LWLockRelease(&cod3_shared->lock);
}

void
cod3_launcher_main(Datum argument)
{
	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, die);
	BackgroundWorkerUnblockSignals();
	session_connect(InvalidOid);
	shared_attach();
	before_shmem_exit(set_launcher, PointerGetDatum(NULL));
	set_launcher(0, PointerGetDatum(MyLatch));

	databases = hash_create("cod3 databases", 16,
							&(HASHCTL){.keysize = sizeof(Oid), .entrysize = sizeof(DatabaseVisit)},
							HASH_ELEM | HASH_BLOBS);
	for (;;)
	{
		TimestampTz next;

		ResetLatch(MyLatch);
		CHECK_FOR_INTERRUPTS();
		if (ConfigReloadPending)
		{
			ConfigReloadPending = false;
			ProcessConfigFile(PGC_SIGHUP);
		}
		speak_for_silent_workers();
		list_databases();
		next = visit_due_databases();
		WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
				  TimestampDifferenceMilliseconds(GetCurrentTimestamp(), next), PG_WAIT_EXTENSION);
	}
}
