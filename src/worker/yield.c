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
 *
 * New connections queue behind the command, so all long work must come here often, decoding too.
 *
 * DROP DATABASE does not wait for a replication slot as it does for a process, but fails at once.
 * So wherever the worker loses the lock, by letting go, by an abort or by exiting, its slot goes
 * first if a drop may be waiting.
 */
#include "compat.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_database.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/ipc.h"
#include "storage/proc.h"
#include "storage/procarray.h"
#include "utils/acl.h"
#include "utils/formatting.h"
#include "utils/syscache.h"

#include "capture/decoder.h"
#include "capture/xmin_horizon.h"
#include "pool/membership.h"
#include "worker/yield.h"

/* Every process takes this one briefly, as it connects. */
#define DATABASE_LOCK RowExclusiveLock

/* A command that has held its lock for this long has passed its checks. */
#define CHECKS_MS 250

/* Until the database's other workers have let go too, the command does not get its lock. */
#define PATIENCE_MS 5000
#define LOOK_MS 10

static LOCKTAG database_tag;
static Oid own_role;
static Oid database_owner; /* as last read, for when the catalogs cannot be */

static bool
holds_lock(void)
{
	return lock_held_by_me(&database_tag, DATABASE_LOCK);
}

static bool
has_waiter(void)
{
	return holds_lock() && LockHasWaiters(&database_tag, DATABASE_LOCK, true);
}

/* The FORCE option of DROP DATABASE refuses to end a process of another role than the user's. */
static void
pass_for_owner(void)
{
	if (OidIsValid(database_owner))
		MyProc->roleId = database_owner;
}

/* A process that exits outside a transaction would leave the lock in the server for ever. */
static void
release_at_exit(int code, Datum arg)
{
	LWLockReleaseAll();
	decoder_drop_slot();
	pass_for_owner();
	LockReleaseSession(DEFAULT_LOCKMETHOD);
}

/* To be called once, after connecting. */
void
yield_start(void)
{
	SET_LOCKTAG_OBJECT(database_tag, InvalidOid, DatabaseRelationId, MyDatabaseId, 0);
	own_role = MyProc->roleId;
	before_shmem_exit(release_at_exit, 0);
}

/* A worker lacks the lock at first, and after an abort that let a command through. */
bool
yield_is_due(void)
{
	return !holds_lock() || has_waiter();
}

static Oid
read_database_owner(void)
{
	HeapTuple row = SearchSysCache1(DATABASEOID, ObjectIdGetDatum(MyDatabaseId));
	Oid owner = ((Form_pg_database) GETSTRUCT(row))->datdba;

	ReleaseSysCache(row);
	return owner;
}

/* Only a session's login role can be seen from outside, and it may have used SET ROLE. */
static bool
can_act_as_owner(Oid login_role)
{
	bool can = is_member_of_role(login_role, database_owner);
	Relation roles = table_open(AuthIdRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(roles, InvalidOid, false, NULL, 0, NULL);
	HeapTuple row;

	while (!can && (row = systable_getnext(scan)) != NULL)
	{
		Form_pg_authid role = (Form_pg_authid) GETSTRUCT(row);

		can = role->rolsuper && is_member_of_role(login_role, role->oid);
	}
	systable_endscan(scan);
	table_close(roles, AccessShareLock);
	return can;
}

/*
 * No function can run DROP DATABASE, so the client's own text has the word.  Where the server does
 * not know the text, it gives a remark in angle brackets.
 */
static bool
may_be_running_drop(int pid)
{
	const char *text = pgstat_get_backend_current_activity(pid, false);
	int length = (int) strlen(text);

	return text[0] == '<' || length >= pgstat_track_activity_query_size - MAX_MULTIBYTE_CHAR_LEN ||
		   strstr(asc_tolower(text, length), "drop") != NULL;
}

/* Could one of those who wait be about to drop the database, and be allowed to? */
static bool
may_be_dropped(void)
{
	const LockData *locks = GetLockStatusData();

	for (const LockInstanceData *lock = locks->locks; lock < locks->locks + locks->nelements;
		 lock++)
	{
		const PGPROC *waiter;

		if (lock->waitLockMode != AccessExclusiveLock ||
			memcmp(&lock->locktag, &database_tag, sizeof(LOCKTAG)) != 0)
			continue;
		waiter = BackendPidGetProc(lock->pid);
		if (waiter != NULL && waiter->databaseId != MyDatabaseId &&
			may_be_running_drop(lock->pid) && can_act_as_owner(waiter->roleId))
			return true;
	}
	return false;
}

static bool
try_lock(void)
{
	if (LockAcquire(&database_tag, DATABASE_LOCK, true, true) == LOCKACQUIRE_NOT_AVAIL)
		return false;
	MyProc->roleId = own_role;
	return true;
}

/* Returns false if a command keeps the lock.  A cancellation must wait until that is known. */
static bool
take_lock(void)
{
	int kept = 0;

	for (int waited = 0; kept < CHECKS_MS && waited < PATIENCE_MS; waited += LOOK_MS)
	{
		int holders;

		if (try_lock())
			return true;
		pfree(GetLockConflicts(&database_tag, DATABASE_LOCK, &holders));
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
 * transaction.  Decoding cannot lose its slot and go on, so then it is ended by an error, and the
 * worker comes here again.
 */
void
yield_database(void)
{
	database_owner = read_database_owner();
	if (decoder_is_running() && may_be_dropped())
	{
		if (decoder_is_decoding())
			ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
					errmsg("decoding gave way to a command on the database"));
		decoder_stop();
	}
	pass_for_owner();
	if (holds_lock())
		LockRelease(&database_tag, DATABASE_LOCK, true);
	if (!take_lock())
	{
		pool_ask_for_successor();
		proc_exit(0);
	}
}

/*
 * Aborts the transaction after an error.  That releases even a session's locks, and there is no
 * reading the catalogs to tell who waits, so any waiter costs the slot.
 */
void
yield_abort_transaction(void)
{
	bool held = holds_lock();

	if (has_waiter())
	{
		decoder_stop();
		pass_for_owner();
	}
	horizon_pass_to_slot();
	AbortOutOfAnyTransaction();
	horizon_take_from_slot();
	if (held && !holds_lock() && !try_lock())
	{
		decoder_stop();
		pass_for_owner();
	}
}
