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
#include "stages/pipeline.h"
#include "worker/retry.h"

/* Is called with the Monitor throughout its long work, and may end that with an error. */
typedef void (*MonitorPoll)(void *monitor);

typedef struct Monitor
{
	MemoryContext context;
	MemoryContext definition_context;
	Definition *definition;
	SharedMonitor *shared;
	MonitorStatus status;
	MonitorPoll poll;

	/* A prepared monitor has a pipeline, in its budget, and a built one has filled that. */
	Budget *budget;
	Pipeline *pipeline;
	bool stages_differ;	  /* may the pipeline's stages be others than the definition asks for? */
	int changed_settings; /* the CONCERNS_ bits of the changes that it has yet to follow */
	uint64 indexes;		  /* a fingerprint of those that there were when it was last prepared */
	TimestampTz recount_at;

	/* For a key monitor whose table has no trigger; see monitor_begin_joint_round. */
	bool rereads;
	bool is_stale;		   /* may this joint round's snapshot see other rows than it has? */
	TimestampTz reread_at; /* when it last began to */

	/* A failed monitor has only this. */
	ErrorData *error;
	MonitorFailure failure;
	bool error_published;

	bool verdicts_withdrawn;	/* since a round last made it current? */
	TimestampTz build_began_at; /* 0 unless a build is under way */
	int64 build_ms;				/* of the last build that ended, with its search */

	/* The step under way. */
	const Layout *layout; /* NULL unless it reads the table */
	const TableCapture *capture;
	const bytea *exported_snapshot;
	struct KeyLink *link; /* the foreign key that it probes, and that key's parent */
	const Layout *parent_layout;
	TimestampTz now; /* where windows end in this round */
	double expected_rows;
	bool is_sampling; /* has it yet to be shown that so many may fit? */
	bool awaited;	  /* does someone wait for this round? */
	bool publishing;  /* has this round written for it? */
	bool superseded;  /* was it altered or detached before this round could publish? */

	/* If it is joint; see joint_round.c. */
	bool is_level;		   /* has it caught up with the snapshot of this round? */
	bool has_references;   /* are the published references as new as that snapshot? */
	bool owes_references;  /* has it changed since they last were? */
	bool owes_keys;		   /* has it changed since its foreign keys were last judged? */
	bool awaits_parent;	   /* was a foreign key left unjudged in its last joint round? */
	uint64 joint_requests; /* how many readers had asked for a joint round by then */

	/* For "poll". */
	TimestampTz step_began_at;
	TimestampTz rechecked_at;
	bool obsolete;
} Monitor;

extern Monitor *monitor_create(MemoryContext parent, const Definition *definition,
							   MonitorPoll poll);
extern void monitor_follow(Monitor *monitor, const Definition *definition);
extern void monitor_destroy(Monitor *monitor);
extern void monitor_start_afresh(Monitor *monitor);
extern void monitor_lose_changes(Monitor *monitor, Loss loss);
extern void monitor_report(Monitor *monitor);
extern void monitor_note_withdrawal(Monitor *monitor, bool of_all);
extern TimestampTz monitor_verdicts_expire_at(const Monitor *monitor);

static inline bool
monitor_is_built(const Monitor *monitor)
{
	return monitor->pipeline != NULL && monitor->pipeline->is_built;
}

/* Has it all the stages that its definition asks for, and are they filled? */
static inline bool
monitor_is_complete(const Monitor *monitor)
{
	return monitor_is_built(monitor) && monitor->pipeline->is_complete && !monitor->stages_differ;
}

/* Can it take part in a joint round? */
static inline bool
monitor_is_joint(const Monitor *monitor)
{
	return definition_is_joint(monitor->definition) && monitor_is_built(monitor) &&
		   monitor->pipeline->may_publish && !monitor->status.retrying;
}

/* Would a joint round do nothing for it that a reader may be waiting for? */
static inline bool
monitor_is_quiet(const Monitor *monitor, uint64 joint_requests)
{
	return !monitor->owes_references && monitor->joint_requests == joint_requests;
}

/* For the files that define steps. */
typedef void (*MonitorStep)(Monitor *monitor);

extern ErrorData *monitor_attempt(Monitor *monitor, const Layout *layout, MonitorStep step);
extern void monitor_discard(Monitor *monitor);
extern void monitor_fail(Monitor *monitor, ErrorData *error, bool reads_other_columns);
extern void monitor_note_end_of_build(Monitor *monitor);

/* The steps of a round.  When one meets an error, the monitor fails or is discarded. */
extern void monitor_begin_joint_round(Monitor *monitor, uint64 joint_requests);
extern bool monitor_prepare(Monitor *monitor, const Layout *layout, bool requested);
extern bool monitor_may_query(const Monitor *monitor);
extern void monitor_apply(Monitor *monitor, const Layout *layout, const TableCapture *capture);
extern bool monitor_fill(Monitor *monitor, const Layout *layout);
extern bool monitor_catch_up(Monitor *monitor, const Layout *layout);
extern bool monitor_probe_key(Monitor *monitor, const Layout *layout, struct KeyLink *link,
							  const Layout *parent_layout);
extern void monitor_settle(Monitor *monitor);
extern bool monitor_must_publish(const Monitor *monitor, const bytea *exported_snapshot);
extern void monitor_publish(Monitor *monitor, const bytea *exported_snapshot);
extern bool monitor_conclude(Monitor *monitor, uint64 ticket);

#endif
