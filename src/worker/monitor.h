/*
 * monitor.h
 *	  One monitor, as its worker holds it.
 *
 * All of this is a cache of the table.  At any doubt it is discarded, and built again.
 */
#ifndef COD3_MONITOR_H
#define COD3_MONITOR_H

#include "capture/table_capture.h"
#include "pool/pool.h"
#include "worker/expression_guard.h"
#include "worker/pipeline.h"
#include "worker/publish.h"
#include "worker/retry.h"

typedef struct Monitor
{
	MemoryContext context;
	Definition *definition;
	SharedMonitor *shared;
	MonitorStatus status;
	uint64 past_cases[NUM_CASES]; /* counted by discarded engines */

	/* The budget holds these.  A prepared monitor has a pipeline, and a built one has filled it. */
	Budget *budget;
	Pipeline *pipeline;
	ExpressionGuard *guard;
	Bitmapset *stored_attnums; /* the columns that capture must cover */
	PublishedMarks marks;
	TimestampTz recount_at;

	/* A failed monitor has only this. */
	ErrorData *error;
	bool error_published;
	Failure failure;

	TimestampTz build_began_at;
	int64 build_ms;				 /* of the last build that ended, with its search */
	TimestampTz unchecked_since; /* the first round that has yet to make it current, or 0 */
	bool verdicts_withdrawn;

	/* The step under way. */
	const Layout *layout; /* NULL unless it reads the table */
	const TableCapture *capture;
	const bytea *loan;
	TimestampTz now; /* where windows end in this round */
	double expected_rows;
	bool publishing; /* has this round written for it? */

	/* For worker_poll. */
	TimestampTz step_began_at;
	TimestampTz looked_up_at;
	TimestampTz rechecked_at;
	bool obsolete;
} Monitor;

extern Monitor *monitor_create(MemoryContext parent, const Definition *definition);
extern void monitor_follow(Monitor *monitor, const Definition *definition);
extern void monitor_destroy(Monitor *monitor);
extern void monitor_discard(Monitor *monitor);
extern void monitor_start_afresh(Monitor *monitor);
extern void monitor_lose_changes(Monitor *monitor, Loss loss);
extern void monitor_report(Monitor *monitor);

static inline bool
monitor_is_built(const Monitor *monitor)
{
	return monitor->pipeline != NULL && monitor->pipeline->filled;
}

/* The steps of a round.  When one meets an error, the monitor fails or is discarded. */
extern void monitor_prepare(Monitor *monitor, const Layout *layout, bool requested);
extern bool monitor_build(Monitor *monitor, const Layout *layout);
extern void monitor_apply(Monitor *monitor, const Layout *layout, const TableCapture *capture);
extern void monitor_settle(Monitor *monitor);
extern bool monitor_must_publish(const Monitor *monitor, const bytea *loan);
extern void monitor_publish(Monitor *monitor, const bytea *loan);
extern void monitor_withdraw_verdicts(Monitor *monitor);
extern bool monitor_conclude(Monitor *monitor, uint64 ticket);

/* worker.c */
extern void worker_poll(void *arg);

#endif
