/*
 * concurrent_ddl.c
 *	  Notices the DDL that arrives while a worker is at work.
 */
#include "compat.h"

#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "storage/lock.h"
#include "utils/timestamp.h"

#include "capture/concurrent_ddl.h"
#include "capture/layout_cache.h"

/* The planner includes a new partition whatever the snapshot.  The query's lock on it tells. */
static bool
has_read_new_partition(const Layout *layout)
{
	ListCell *cell;

	foreach(cell, find_all_inheritors(layout->relid, NoLock, NULL))
	{
		LOCKTAG tag;

		SET_LOCKTAG_RELATION(tag, MyDatabaseId, lfirst_oid(cell));
		if (!list_member_oid(layout->members, lfirst_oid(cell)) &&
			lock_held_by_me(&tag, AccessShareLock))
			return true;
	}
	return false;
}

/*
 * To be called after a query of the table.  Raises an error if that may have read other partitions
 * than the layout's.
 *
 * Our locks do not keep one from being attached.  Its rows would count twice, since the next round
 * takes it for new.  If the round did not foresee the query, they do not even keep one from being
 * emptied or dropped.  The query has then locked those that it read, and a new snapshot sees
 * whatever happened to them before.
 */
void
refuse_changed_partitions(const Layout *layout)
{
	if (!layout_is_known_to_stand(layout) &&
		(!layout_is_all_locked(layout) || has_read_new_partition(layout)))
		ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE),
				errmsg("the table's partitions changed while it was being read"));
}

/*
 * Does one of our locks keep a waiter from a table, its definitions or the extension?  A wait for
 * the whole transaction, as in CREATE INDEX CONCURRENTLY, keeps no writer waiting and is left out.
 */
static bool
is_blocked_by_us(const LockInstanceData *waiter)
{
	const LOCKTAG *tag = &waiter->locktag;

	if ((tag->locktag_type != LOCKTAG_RELATION && tag->locktag_type != LOCKTAG_OBJECT) ||
		tag->locktag_field1 != MyDatabaseId)
		return false;
	for (LOCKMODE mode = AccessShareLock; mode <= AccessExclusiveLock; mode++)
		if (DoLockModesConflict(mode, waiter->waitLockMode) && lock_held_by_me(tag, mode))
			return true;
	return false;
}

/* Has anyone waited for so long for a lock that one of ours keeps from them? */
bool
own_locks_block_ddl(int milliseconds)
{
	LockData *locks = GetLockStatusData();
	TimestampTz now = GetCurrentTimestamp();
	bool obstruct = false;

	for (const LockInstanceData *lock = locks->locks; lock < locks->locks + locks->nelements;
		 lock++)
		obstruct |= lock->waitLockMode != NoLock && lock->waitStart != 0 &&
					TimestampDifferenceExceeds(lock->waitStart, now, milliseconds) &&
					is_blocked_by_us(lock);
	pfree(locks->locks);
	pfree(locks);
	return obstruct;
}
