/*
 * yield.c
 *	  Makes a worker give way to a command that needs its database to itself.
 *
 * DROP DATABASE, RENAME, SET TABLESPACE and CREATE DATABASE ... TEMPLATE first lock the database,
 * then check the user's privileges, and then wait five seconds for other processes to leave.  A
 * worker holds a lock that conflicts with theirs, and so hears of the command before it has checked
 * anything, whether or not its session has loaded this library.
 *
 * The worker then lets go.  A command that fails its checks lets go as well, and the worker carries
 * on.  If the command keeps the lock, the worker exits.  Its successor waits for the same lock in
 * order to connect, and so starts work when the command has ended.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/ipc.h"
#include "storage/proc.h"
#include "storage/procarray.h"
#include "utils/acl.h"
#include "utils/syscache.h"

#include "capture/decoder.h"
#include "pool/pool.h"
#include "worker/yield.h"

/* Every process takes this one briefly, as it connects. */
#define DATABASE_LOCK RowExclusiveLock

/* A command that has held its lock for this long has passed its checks. */
#define CHECKS_MS 250

/* Until the database's other workers have let go too, the command does not get its lock. */
#define PATIENCE_MS 5000
#define LOOK_MS 10

static LOCKTAG
database_tag(void)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, InvalidOid, DatabaseRelationId, MyDatabaseId, 0);
	return tag;
}

/* A process that exits outside a transaction would leave the lock in the server for ever. */
static void
release_at_exit(int code, Datum arg)
{
	LWLockReleaseAll();
	LockReleaseSession(DEFAULT_LOCKMETHOD);
}

/* To be called once, after connecting. */
void
yield_start(void)
{
	before_shmem_exit(release_at_exit, 0);
}

/* A worker lacks the lock at first, and after each aborted transaction. */
bool
yield_is_due(void)
{
	LOCKTAG tag = database_tag();

	return !lock_held_by_me(&tag, DATABASE_LOCK) || LockHasWaiters(&tag, DATABASE_LOCK, true);
}

static Oid
database_owner(void)
{
	HeapTuple row = SearchSysCache1(DATABASEOID, ObjectIdGetDatum(MyDatabaseId));
	Oid owner = ((Form_pg_database) GETSTRUCT(row))->datdba;

	ReleaseSysCache(row);
	return owner;
}

/* Could one of those who wait be about to drop the database, and be allowed to? */
static bool
may_be_dropped(const LOCKTAG *tag, Oid owner)
{
	const LockData *locks = GetLockStatusData();

	for (const LockInstanceData *lock = locks->locks; lock < locks->locks + locks->nelements;
		 lock++)
	{
		const PGPROC *waiter;

		if (lock->waitLockMode != AccessExclusiveLock ||
			memcmp(&lock->locktag, tag, sizeof(*tag)) != 0)
			continue;
		waiter = BackendPidGetProc(lock->pid);
		if (waiter != NULL && waiter->databaseId != MyDatabaseId &&
			is_member_of_role(waiter->roleId, owner))
			return true;
	}
	return false;
}

/* Returns false if a command keeps the lock.  A cancellation must wait until that is known. */
static bool
take_lock(const LOCKTAG *tag)
{
	int kept = 0;

	for (int waited = 0; kept < CHECKS_MS && waited < PATIENCE_MS; waited += LOOK_MS)
	{
		int holders;

		if (LockAcquire(tag, DATABASE_LOCK, true, true) != LOCKACQUIRE_NOT_AVAIL)
			return true;
		pfree(GetLockConflicts(tag, DATABASE_LOCK, &holders));
		kept = holders > 0 ? kept + LOOK_MS : 0;
		ResetLatch(MyLatch);
		if (ProcDiePending)
			CHECK_FOR_INTERRUPTS();
		WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, LOOK_MS,
				  PG_WAIT_EXTENSION);
	}
	return false;
}

/*
 * Lets a waiting command go ahead, and either returns with the lock or exits.  It needs a
 * transaction that is not decoding.
 *
 * DROP DATABASE does not wait for a slot as it does for a process, so the slot must go first.  Its
 * option FORCE refuses to end another role's process, so meanwhile this one passes for the owner's.
 */
void
yield_database(void)
{
	LOCKTAG tag = database_tag();
	Oid owner = database_owner();
	Oid role = MyProc->roleId;

	if (may_be_dropped(&tag, owner))
		decoder_stop();
	MyProc->roleId = owner;
	if (lock_held_by_me(&tag, DATABASE_LOCK))
		LockRelease(&tag, DATABASE_LOCK, true);
	if (!take_lock(&tag))
	{
		pool_ask_for_successor();
		proc_exit(0);
	}
	MyProc->roleId = role;
}
