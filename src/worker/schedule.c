/*
 * schedule.c
 *	  Decides when a table is due its next round.
 *
 * It is due at once if a reader waits for it, soon after a commit has written to it, and otherwise
 * when it is time to poll.
 */
#include "compat.h"

#include "utils/timestamp.h"

#include "worker/joint_round.h"
#include "worker/schedule.h"

/* Between rounds that nobody waits for, so that small commits are taken in together. */
#define GATHER_MS 10

/* With many tables, each is polled less often. */
#define POLL_MS_PER_TABLE 20

#define MAX_BLOCKED_RETRY_MS 100
#define MAX_WASTED_RETRY_MS 3000
#define ERROR_RETRY_MS 1000
#define OVERFLOW_PAUSE_MS 1000

static TimestampTz
from_now(int64 milliseconds)
{
	return TimestampTzPlusMilliseconds(GetCurrentTimestamp(), milliseconds);
}

/* Most locks are soon free again.  But a scan that keeps meeting one should not keep running. */
static int64
pause_when_blocked(const MonitoredTable *table)
{
	int64 times = table->times_blocked;

	return Max(Min(MAX_BLOCKED_RETRY_MS, 1 + times * times / 4),
			   Min(MAX_WASTED_RETRY_MS, times * table->wasted_ms));
}

/* After a round, by its outcome.  The worker has "ntables" in all. */
void
schedule_next_round(MonitoredTable *table, int ntables)
{
	int64 wait = Min(Max(POLL_MS, POLL_MS_PER_TABLE * ntables), MAX_POLL_MS);
	int64 pause = GATHER_MS;

	if (table->outcome == ROUND_BLOCKED)
		wait = pause = pause_when_blocked(table);
	else if (table->outcome == ROUND_FAILED)
		wait = pause = ERROR_RETRY_MS;
	else if (table->outcome == ROUND_OVERFLOW && !table->requested)
		wait = pause = OVERFLOW_PAUSE_MS;
	else if (table->outcome != ROUND_DONE)
		wait = pause = 0;

	/* A joint table that can be read but not published is blocked only in every other round. */
	if (table->outcome == ROUND_BLOCKED)
		table->times_blocked = Min(table->times_blocked + 1, MAX_BLOCKED_RETRY_MS);
	else if (table->outcome != ROUND_AGAIN || !table_is_joint(table))
		table->times_blocked = 0;
	table->not_before = from_now(pause);
	table->not_after = Min(from_now(wait), joint_round_wanted_at(table));
}

/* A request cannot hurry a round that has yet to publish, since only a new one would answer it. */
TimestampTz
next_round_at(const MonitoredTable *table)
{
	if (pg_atomic_read_u32(&table->shared->requested) && table->phase == TABLE_IDLE)
		return DT_NOBEGIN;
	return pg_atomic_read_u64(&table->shared->dirty_since) != 0 ? table->not_before
																: table->not_after;
}
