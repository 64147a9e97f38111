/*
 * watchdog.c
 *	  A worker's timer, which shows that it lives and cancels a call that is in somebody's way.
 *
 * Long work polls, and makes way for others as it does.  But a filter's function or a sort may go
 * on for any time without a poll.  So while the watchdog is armed, the timer's tick looks for those
 * who wait, and cancels the call for them.  A call that nobody waits for may take as long as it
 * likes.  The tick also has the verdicts withdrawn that expire meanwhile.
 *
 * A tick is a signal handler.  It must not allocate or raise an error, and a spinlock that it took
 * might be one that the interrupted code holds.  It may take LWLocks only if can_take_lwlocks says.
 */
#include "compat.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "storage/proc.h"
#include "utils/timeout.h"
#include "utils/timestamp.h"

#include "capture/decoder.h"
#include "pool/membership.h"
#include "pool/notifier.h"
#include "worker/watchdog.h"

#define TICK_MS 500

/* Work is stuck once it has not polled for the whole time between two ticks. */
#define STUCK_TICKS 2

static volatile sig_atomic_t armed;
static const SharedTable *volatile armed_for; /* or NULL */
static volatile sig_atomic_t ticks;			  /* since the last poll or cancellation */
static volatile sig_atomic_t cancelled;

/* The caller holds the partition's lock. */
static bool
holds_awaited_lock_in(int partition)
{
	dlist_iter iter;

	dlist_foreach(iter, proclocks_of(MyProc, partition))
	{
		const PROCLOCK *hold = (PROCLOCK *) ((char *) iter.cur - offsetof(PROCLOCK, procLink));
		const LOCK *lock = hold->tag.myLock;
		LockMethod method = GetLocksMethodTable(lock);

		for (LOCKMODE mode = 1; mode <= method->numLockModes; mode++)
			if ((hold->holdMask & LOCKBIT_ON(mode)) && (lock->waitMask & method->conflictTab[mode]))
				return true;
	}
	return false;
}

/*
 * The code for LWLocks holds off interrupts, as the timer's handler does once.  So with no further
 * holdoff that code was not what the signal interrupted, no LWLock is held, and it can be entered.
 */
static bool
can_take_lwlocks(void)
{
	return InterruptHoldoffCount <= 1 && CritSectionCount == 0;
}

/* Whoever waits for a lock has first moved its holders off the fast path, into these lists. */
static bool
holds_awaited_lock(void)
{
	bool awaited = false;

	if (!can_take_lwlocks())
		return false;
	for (int partition = 0; partition < NUM_LOCK_PARTITIONS && !awaited; partition++)
	{
		if (!LWLockConditionalAcquire(LockHashPartitionLockByIndex(partition), LW_SHARED))
			continue;
		awaited = holds_awaited_lock_in(partition);
		LWLockRelease(LockHashPartitionLockByIndex(partition));
	}
	return awaited;
}

static bool
is_in_the_way(const SharedTable *table)
{
	return (table != NULL && table->redefined) || pool_must_give_way() || holds_awaited_lock() ||
		   decoder_is_past_limit();
}

/* A function may catch the cancellation and carry on.  Then only ending the process stops it. */
static void
tick(void)
{
	if (proc_exit_inprogress)
		return;
	pool_heartbeat();
	if (my_worker != NO_WORKER && can_take_lwlocks())
		pool_start_notifier_if_due(my_worker);
	if (cancelled && QueryCancelPending)
		return;
	ticks = Min(ticks + 1, STUCK_TICKS);
	if (!armed || ticks < STUCK_TICKS)
		return;
	if (cancelled)
	{
		pool_ask_for_successor();
		ProcDiePending = InterruptPending = true;
	}
	else if (is_in_the_way(armed_for))
	{
		cancelled = QueryCancelPending = InterruptPending = true;
		ticks = 0;
	}
}

void
watchdog_start(void)
{
	enable_timeout_every(RegisterTimeout(USER_TIMEOUT, tick), GetCurrentTimestamp(), TICK_MS);
}

/*
 * For work that can be cancelled at any point, and may never poll.  With a table, a change of its
 * monitors ends the work too.
 */
void
watchdog_arm(const SharedTable *table)
{
	ticks = 0;
	armed_for = table;
	armed = true;
}

/* What a function went on to return after it caught the cancellation cannot be trusted. */
static void
insist_on_cancellation(void)
{
	if (cancelled)
		ereport(ERROR, errcode(ERRCODE_QUERY_CANCELED), errmsg("monitor gave up its work"));
}

void
watchdog_note_poll(void)
{
	ticks = 0;
	insist_on_cancellation();
}

/* As the work returns.  Raises an error if it was cancelled. */
void
watchdog_disarm(void)
{
	armed = false;
	insist_on_cancellation();
}

/* After the work, however it ended.  Returns whether it was cancelled. */
bool
watchdog_reset(void)
{
	armed = false;
	if (!cancelled)
		return false;
	cancelled = QueryCancelPending = false;
	return true;
}
