/*
 * capture_state.c
 *	  Turns a table's capture on and off, and finds the writers that may have missed that.
 *
 * Capture is on while the token in the table's slot is that of its layout.  Only the table's worker
 * sets the token, but any writer may clear it.  Neither takes a lock for that, so the order
 * matters.
 *
 * Turning capture on has three phases:
 *
 * 1. The worker stores the needed columns and the queue's OID, and then the token.
 * 2. It lists the transactions that hold a writer's lock on the table or a partition.  They may
 *    have written without seeing the token.  Any other writer gets its lock later, and so sees it.
 * 3. Once all of those have ended, a new snapshot can build the monitors.  Every change that it
 *    does not see is captured.  The worker polls for their end, and never waits on their locks.
 *
 * A writer that drops a change stores the reason and clears the token, both before it commits.  The
 * worker reads the token after it has taken a round's snapshot.  So if a snapshot sees a change
 * that was dropped, the worker finds capture off.
 */
#include "compat.h"

#include "miscadmin.h"
#include "storage/lmgr.h"
#include "storage/lock.h"
#include "storage/proc.h"
#include "storage/procarray.h"
#include "storage/sinvaladt.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "capture/capture_state.h"
#include "pool/membership.h"
#include "pool/pool.h"
#include "support/flat_copy.h"

/*
 * Has every change that a snapshot taken before this call sees been captured, since capture was
 * turned on?  A writer that drops one says so before it commits.
 */
bool
capture_is_on(SharedTable *shared, const Layout *layout)
{
	Assert(ActiveSnapshotSet());
	pg_memory_barrier();
	return OidIsValid(layout->token) && pg_atomic_read_u32(&shared->token) == layout->token;
}

/* Do writers queue the TOASTed values of these columns? */
bool
capture_covers(const SharedTable *shared, const Bitmapset *attnums)
{
	for (int attnum = -1; (attnum = bms_next_member(attnums, attnum)) >= 0;)
		if (att_isnull(attnum, shared->needed))
			return false;
	return true;
}

/* Rewrites the bits one byte at a time, so that a column that stays needed never seems not to. */
void
capture_set_columns(SharedTable *shared, const Bitmapset *attnums)
{
	Assert(shared->worker == my_worker);
	for (int byte = 0; byte < (int) sizeof(shared->needed); byte++)
	{
		bits8 bits = 0;

		for (int bit = 0; bit < BITS_PER_BYTE; bit++)
			bits |= bms_is_member(byte * BITS_PER_BYTE + bit, attnums) << bit;
		shared->needed[byte] = bits;
	}
}

/* A partition's columns may be numbered differently from the monitored table's. */
bool
capture_needs_column(SharedTable *shared, Relation leaf, const FormData_pg_attribute *column)
{
	Oid relid = pool_table_channel(shared).relid;
	AttrNumber attnum = RelationGetRelid(leaf) == relid
							? column->attnum
							: get_attnum(relid, NameStr(column->attname));

	return !column->attisdropped && attnum > 0 && !att_isnull(attnum, shared->needed);
}

/* VACUUM, ANALYZE and CREATE INDEX CONCURRENTLY may run for hours, and change no row. */
static bool
only_maintains(const LockData *locks, const LOCKTAG *tag, VirtualTransactionId holder)
{
	const LOCKMASK harmless = LOCKBIT_ON(AccessShareLock) | LOCKBIT_ON(RowShareLock) |
							  LOCKBIT_ON(ShareUpdateExclusiveLock);
	LOCKMASK held = 0;

	for (const LockInstanceData *lock = locks->locks; lock < locks->locks + locks->nelements;
		 lock++)
		if (memcmp(&lock->locktag, tag, sizeof(*tag)) == 0 &&
			VirtualTransactionIdEquals(lock_instance_holder(lock), holder))
			held |= lock->holdMask;
	return (held & LOCKBIT_ON(ShareUpdateExclusiveLock)) != 0 && (held & ~harmless) == 0;
}

/* The transactions that may be writing to one table.  *locks is filled when first needed. */
static List *
writers_of(Oid relid, LockData **locks)
{
	VirtualTransactionId *holders;
	List *writers = NIL;
	LOCKTAG tag;
	int count;

	SET_LOCKTAG_RELATION(tag, MyDatabaseId, relid);
	holders = GetLockConflicts(&tag, ShareLock, &count);
	if (count > 0 && *locks == NULL)
		*locks = GetLockStatusData();
	for (int i = 0; i < count; i++)
		if (!only_maintains(*locks, &tag, holders[i]))
			writers = lappend(writers, flat_copy(&holders[i]));
	pfree(holders);
	return writers;
}

/* The columns must have been set. */
void
capture_turn_on(SharedTable *shared, const Layout *layout, Oid queue)
{
	Assert(shared->worker == my_worker);
	Assert(layout->problem == PROBLEM_NONE && OidIsValid(layout->token));
	shared->queue = queue;
	pg_atomic_exchange_u32(&shared->token, layout->token);
}

/*
 * The transactions that may have written before capture was turned on, prepared ones included.
 * Only a snapshot taken after they have all ended can start a monitor.  Any later writer gets its
 * lock after this look, and so finds capture on.
 */
List *
capture_find_writers(const Layout *layout)
{
	LockData *locks = NULL;
	List *writers = NIL;
	ListCell *cell;

	foreach(cell, layout->members)
		writers = list_concat(writers, writers_of(lfirst_oid(cell), &locks));
	return writers;
}

void
capture_turn_off(SharedTable *shared)
{
	pg_atomic_write_u32(&shared->token, InvalidOid);
}

/* Removes from a list of writers the transactions that have ended. */
List *
capture_remaining_writers(List *writers)
{
	ListCell *cell;

	foreach(cell, writers)
	{
		VirtualTransactionId *writer = lfirst(cell);

		if (!VirtualXactLock(*writer, false))
			continue;
		writers = foreach_delete_current(writers, cell);
		pfree(writer);
	}
	return writers;
}

/* The process of the first of some writers, or 0 if that is a prepared transaction. */
pid_t
capture_first_writer(const List *writers)
{
	const PGPROC *process = process_of(*(const VirtualTransactionId *) linitial(writers));

	return process != NULL ? process->pid : 0;
}
