/*
 * retry.h
 *	  Decides when a failed monitor is built again.
 */
#ifndef COD3_RETRY_H
#define COD3_RETRY_H

#include "capture/table_capture.h"

/* How a monitor last failed, and what has happened since. */
typedef struct MonitorFailure
{
	int count; /* of failures in a row */
	TimestampTz failed_at;
	int64 build_ms; /* about what another attempt would cost */
	bool past_limit;
	bool additions_may_help; /* as where they push rows out of a window, or break dependencies */
	bool time_may_help;
	int64 rows; /* that the monitor had taken in */
	int max_memory;
	int max_results;
	ChangeCounts changes;
	bool index_may_help;
} MonitorFailure;

typedef enum Retry
{
	RETRY_NOT_YET,
	RETRY_UNAWAITED, /* meanwhile the monitor stays failed, and readers get its error */
	RETRY_AWAITED
} Retry;

extern Retry retry_decide(const MonitorFailure *failure, bool requested);

#endif
