/*
 * monitor.h
 *	  One monitor, as its worker holds it.
 *
 * All of this is a cache of the table.  At any doubt it is discarded, and built again.
 */
#ifndef COD3_MONITOR_H
#define COD3_MONITOR_H

#include "capture/layout.h"
#include "monitor/definition.h"
#include "pool/pool.h"

/* How often long work looks up: to report and make way, and to see if it is still wanted. */
#define LOOK_UP_MS 25
#define RECHECK_MS 500

typedef struct Monitor
{
	MemoryContext context;
	const Layout *layout; /* that of the step under way; NULL outside a transaction */
	Definition *definition;
	SharedMonitor *shared;
	MonitorStatus status;

	/* The budget holds the rest.  A prepared monitor has a scope, and a built one a discovery. */
	Budget *budget;
	Scope *scope;
	List *columns;			   /* the names of those that the scope reads */
	Bitmapset *stored_attnums; /* those, and the ones from which they are computed */
	Discovery *discovery;
	double expected_rows;		  /* of the scan under way */
	uint64 past_cases[NUM_CASES]; /* counted by discarded engines */

	/* The versions of the engine's lists that are published; NULL if unknown. */
	uint64 *published_versions;
	uint64 published_generation;

	/* For worker_poll. */
	TimestampTz look_up_at;
	TimestampTz recheck_at;
	bool obsolete;

	/* A failed monitor has only this. */
	ErrorData *error;
	bool error_published;
	bool worth_retrying;
	int failures;
	TimestampTz retry_at;
} Monitor;

extern Monitor *monitor_create(MemoryContext parent, const Definition *definition);
extern void monitor_redefine(Monitor *monitor, const Definition *definition);
extern void monitor_destroy(Monitor *monitor);
extern void monitor_discard(Monitor *monitor);
extern void monitor_retry_if_due(Monitor *monitor, bool requested);
extern void monitor_report(Monitor *monitor);

/* The steps of a round.  None raises an error: the monitor fails or is discarded instead. */
extern void monitor_prepare(Monitor *monitor, const Layout *layout);
extern bool monitor_build(Monitor *monitor, const Layout *layout);
extern void monitor_apply(Monitor *monitor, const Layout *layout);
extern void monitor_settle(Monitor *monitor);

/* worker.c */
extern void worker_poll(void *arg);

#endif
