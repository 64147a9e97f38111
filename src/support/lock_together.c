/*
 * lock_together.c
 *	  Locks many tables that others are using, without making any of them a deadlock's victim.
 *
 * No order of locks agrees with that of every writer, and the server ends whichever member of a
 * deadlock looks for it first.  So this looks almost at once, and waits for a lock only half as
 * long as the others do before they look.  Either way it lets go of all that it has, and starts
 * again with the table that it could not get.  That brings its order closer to the writers'.
 */
#include "compat.h"

#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/lmgr.h"
#include "storage/proc.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "support/lock_together.h"
#include "support/pinned_settings.h"
#include "support/subtransaction.h"

#define OWN_DEADLOCK_TIMEOUT "5ms"

/* Those who queued behind an attempt get this long to themselves, or as long as it took. */
#define LEAST_PAUSE_MS 20

#define NOTICE_AFTER_MS 2000

typedef struct Attempt
{
	List *relids;
	LOCKMODE mode;
	int patience_ms;
	int nlocked;
} Attempt;

static void
lock_in_order(void *arg)
{
	Attempt *attempt = arg;
	int level = NewGUCNestLevel();

	set_nested_option("lock_timeout", psprintf("%d", attempt->patience_ms));
	set_config_option("deadlock_timeout", OWN_DEADLOCK_TIMEOUT, PGC_SUSET, PGC_S_SESSION,
					  GUC_ACTION_SAVE, true, 0, false);
	for (attempt->nlocked = 0; attempt->nlocked < list_length(attempt->relids); attempt->nlocked++)
		LockRelationOid(list_nth_oid(attempt->relids, attempt->nlocked), attempt->mode);
	AtEOXact_GUC(true, level);
}

/* A deadlock over the first table is due to a lock that the transaction had before. */
static bool
may_try_again(const Attempt *attempt, const ErrorData *error, long waited_ms)
{
	if (LockTimeout > 0 && waited_ms >= LockTimeout)
		return false;
	return error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE ||
		   (error->sqlerrcode == ERRCODE_T_R_DEADLOCK_DETECTED && attempt->nlocked > 0);
}

static void
pause_for(long milliseconds)
{
	ResetLatch(MyLatch);
	CHECK_FOR_INTERRUPTS();
	WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH, milliseconds,
			  PG_WAIT_EXTENSION);
	CHECK_FOR_INTERRUPTS();
}

/*
 * Locks the tables and their partitions until the transaction ends.  One may have been dropped
 * by then.  The caller's lock_timeout is for all of them together.
 */
void
lock_together(const List *relids, LOCKMODE mode)
{
	Attempt attempt = {NIL, mode, Max(DeadlockTimeout / 2, 1)};
	TimestampTz began_at = GetCurrentTimestamp();
	bool has_told = false;
	ListCell *cell;

	foreach(cell, relids)
		attempt.relids =
			list_concat(attempt.relids, find_all_inheritors(lfirst_oid(cell), NoLock, NULL));
	if (LockTimeout > 0)
		attempt.patience_ms = Min(attempt.patience_ms, LockTimeout);
	list_sort(attempt.relids, list_oid_cmp);
	list_deduplicate_oid(attempt.relids);
	for (;;)
	{
		TimestampTz tried_at = GetCurrentTimestamp();
		ErrorData *error = subtransaction_try(lock_in_order, &attempt, CurrentMemoryContext);
		TimestampTz now = GetCurrentTimestamp();
		long waited_ms = TimestampDifferenceMilliseconds(began_at, now);
		Oid busy;

		if (error == NULL)
			return;
		if (!may_try_again(&attempt, error, waited_ms))
			ReThrowError(error);
		FreeErrorData(error);
		busy = list_nth_oid(attempt.relids, attempt.nlocked);
		attempt.relids = lcons_oid(busy, list_delete_nth_cell(attempt.relids, attempt.nlocked));
		if (!has_told && waited_ms >= NOTICE_AFTER_MS && get_rel_name(busy) != NULL)
			ereport(NOTICE, errmsg("waiting for the transactions that use table \"%s\"",
								   get_rel_name(busy)));
		has_told = waited_ms >= NOTICE_AFTER_MS;
		pause_for(Max(LEAST_PAUSE_MS, TimestampDifferenceMilliseconds(tried_at, now)));
	}
}
