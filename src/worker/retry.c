/*
 * retry.c
 *	  Decides when a failed monitor is built again.
 *
 * An attempt may read a large table and take all the memory allowed, only to fail in the same way,
 * and it holds up the worker's other monitors.  So it is made at once only if it is likely to
 * succeed.  If it merely might, it waits for a pause that grows with its cost and with each
 * failure.  A reader who has just mended a row should not have to wait for that, and so may cut
 * the pause short once, or at any time if an attempt is quick.
 */
#include "compat.h"

#include "utils/timestamp.h"

#include "worker/retry.h"

#define FIRST_PAUSE_MS 1000
#define LONGEST_PAUSE_MS (FIRST_PAUSE_MS << MAX_DOUBLINGS)
#define MAX_DOUBLINGS 9

/* A pause is at least this many times as long as an attempt. */
#define PAUSE_PER_ATTEMPT 10

/* The longest pause is this many times as long, so that what stays too large is seldom read. */
#define LONGEST_PAUSE_PER_ATTEMPT 200

#define QUICK_MS 200

/* A table that has shrunk by one part in this many of what the monitor had read may now fit. */
#define SHRINKAGE 10

static bool
is_likely_to_succeed(const MonitorFailure *failure)
{
	const ChangeCounts *changes = &failure->changes;

	return changes->lost_leaves ||
		   (changes->removed - changes->added) * SHRINKAGE > failure->rows ||
		   (failure->past_limit && (cod3_monitor_max_memory > failure->max_memory ||
									cod3_monitor_max_results > failure->max_results));
}

/* A limit is passed by rows alone.  Any other error may have a cause that is not in the table. */
static bool
might_succeed(const MonitorFailure *failure)
{
	const ChangeCounts *changes = &failure->changes;

	return !failure->past_limit || failure->time_may_help || changes->has_others ||
		   changes->removed > 0 || (changes->added > 0 && failure->additions_may_help);
}

static TimestampTz
end_of_pause(const MonitorFailure *failure)
{
	int64 least = Max(FIRST_PAUSE_MS, failure->build_ms * PAUSE_PER_ATTEMPT);
	int64 grown = least << Min(failure->count - 1, MAX_DOUBLINGS);
	int64 longest =
		Max(LONGEST_PAUSE_MS,
			failure->past_limit ? failure->build_ms * LONGEST_PAUSE_PER_ATTEMPT : least);

	return TimestampTzPlusMilliseconds(failure->failed_at, Min(grown, longest));
}

/* "requested" tells whether someone is waiting for an answer. */
Retry
retry_decide(const MonitorFailure *failure, bool requested)
{
	if (is_likely_to_succeed(failure))
		return RETRY_AWAITED;
	if (!might_succeed(failure))
		return RETRY_NOT_YET;
	if (requested && (failure->count == 1 || failure->build_ms < QUICK_MS))
		return RETRY_AWAITED;
	if (GetCurrentTimestamp() < end_of_pause(failure))
		return RETRY_NOT_YET;
	return failure->build_ms < QUICK_MS ? RETRY_AWAITED : RETRY_UNAWAITED;
}
