/*
 * monitor_reading.c
 *	  The steps that bring a monitor to a round's snapshot: it prepares, takes rows, and settles.
 *
 * What follows a step's error depends on what the error can tell:
 *
 * - In a build or a search, it would recur, and the monitor fails.  retry.c decides for how long.
 * - While changes are applied, or a stage is added to a built monitor, the cause may be gone from
 *	 the table, or may be the memory that the old state takes.  The monitor is built again.
 * - A key monitor has only one stage, so a new one is a build.  Building it again could succeed
 *	 while the child is not there to count for, and would then lead to the same error for ever.
 * - An interruption, which makes way for someone else, tells nothing.  Only the state that the step
 *	 had half changed is dropped, and the next round starts on it again.
 */
#include "compat.h"

#include "access/table.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "capture/changes.h"
#include "capture/concurrent_ddl.h"
#include "rules/careful_checker.h"
#include "rules/key_index.h"
#include "stages/key_link.h"
#include "stages/stage_list.h"
#include "stages/watch_stage.h"
#include "support/subtransaction.h"
#include "worker/estimate.h"
#include "worker/monitor.h"

/* Finding another example of an unreadable time may read the whole table. */
#define RECOUNT_MS 60000

/* A key that no trigger follows is read for a small share of the time, yet before verdicts end. */
#define PAUSE_PER_REREADING 10
#define LONGEST_REREADING_PAUSE_MS (MAX_VERDICT_AGE_MS / 3)

/* Of a monitor's table, and of the parents of its foreign keys. */
static uint64
fingerprint_of_indexes(const Monitor *monitor)
{
	uint64 sum = fingerprint_indexes(monitor->definition->relid);
	ListCell *cell;

	foreach(cell, monitor->definition->watches)
		if (OidIsValid(((const Watch *) lfirst(cell))->parent))
			sum += fingerprint_indexes(((const Watch *) lfirst(cell))->parent);
	return sum;
}

/* Other limits have the same code, and are told apart by the setting that their hint names. */
static bool
is_out_of_room(const Monitor *monitor, const ErrorData *error)
{
	return monitor->pipeline != NULL && error->sqlerrcode == ERRCODE_PROGRAM_LIMIT_EXCEEDED &&
		   error->hint != NULL && strstr(error->hint, monitor->budget->memory_setting) != NULL;
}

/* Adds to the hint of an error that an index might prevent. */
static void
recommend_indexes(const Monitor *monitor, ErrorData *error)
{
	List *statements = ActiveSnapshotSet() ? pipeline_wanted_indexes(monitor->pipeline) : NIL;
	StringInfoData hint;
	ListCell *cell;

	if (statements == NIL)
		return;
	initStringInfo(&hint);
	appendStringInfoString(&hint, "Watches take less memory after:");
	foreach(cell, statements)
		appendStringInfo(&hint, " %s;", (const char *) lfirst(cell));
	appendStringInfo(&hint, " %s", error->hint);
	pfree(error->hint);
	error->hint = MemoryContextStrdup(monitor->context, hint.data);
}

/* An index may help even if none is lacking now, since it may have come too late for this build. */
static void
fail(Monitor *monitor, ErrorData *error)
{
	bool index_may_help = is_out_of_room(monitor, error) &&
						  (monitor->definition->watches != NIL || monitor->definition->is_key);

	if (index_may_help)
		recommend_indexes(monitor, error);
	monitor_fail(monitor, error,
				 monitor->pipeline != NULL && monitor->pipeline->reads_other_columns);
	monitor->failure.index_may_help = index_may_help;
}

static Retry
decide_on_retry(const Monitor *monitor, bool requested)
{
	if (monitor->error == NULL)
		return RETRY_NOT_YET;
	if (monitor->failure.index_may_help && monitor->indexes != fingerprint_of_indexes(monitor))
		return RETRY_AWAITED;
	return retry_decide(&monitor->failure, requested);
}

static void
rebuild_because(Monitor *monitor, int level, const char *reason)
{
	ereport(level, errmsg("cod3 monitor \"%s\" of table \"%s\" must rebuild: %s",
						  monitor->definition->name, monitor->definition->table_name, reason));
	monitor_discard(monitor);
}

/* For an error that may not be the table's.  If it is, the rebuild meets it again. */
static void
rebuild_after(Monitor *monitor, ErrorData *error)
{
	rebuild_because(monitor, LOG, error->message);
	FreeErrorData(error);
}

/*
 * Whoever may only read a parent cannot give it a trigger.  Its key monitor then hears of no
 * change, and is level only in a joint round that builds it anew.  Until the next such round is
 * due, or someone waits for it, the foreign key keeps its last verdict.
 */
void
monitor_begin_joint_round(Monitor *monitor, uint64 joint_requests)
{
	TimestampTz now = GetCurrentTimestamp();
	int64 pause = Min(PAUSE_PER_REREADING * monitor->build_ms, LONGEST_REREADING_PAUSE_MS);

	monitor->is_stale = false;
	if (!monitor->rereads || !monitor_is_built(monitor))
		return;
	if (monitor_is_quiet(monitor, joint_requests) &&
		now < TimestampTzPlusMilliseconds(monitor->reread_at, monitor->build_ms + pause))
		monitor->is_stale = monitor->owes_keys = true;
	else
	{
		monitor_discard(monitor);
		monitor->reread_at = now;
	}
}

static void
prepare_step(Monitor *monitor)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): this step always has a layout */
	Relation rel = table_open(monitor->layout->relid, NoLock);

	monitor->indexes = fingerprint_of_indexes(monitor);
	if (!monitor->rereads)
		layout_raise_problem(monitor->layout);
	if (monitor->pipeline == NULL)
	{
		monitor->budget = budget_for_monitor(monitor->context);
		monitor->budget->poll = monitor->poll;
		monitor->budget->poll_arg = monitor;
		monitor->pipeline = pipeline_create(monitor->budget, monitor->definition, rel);
	}

	/* A new stage gets the limit that is now set, as it would in a new monitor. */
	monitor->budget->max_results = cod3_monitor_max_results;
	pipeline_follow(monitor->pipeline, monitor->definition, stage_requests(monitor->definition),
					monitor->changed_settings, rel);
	monitor->stages_differ = false;
	monitor->changed_settings = 0;
	if (!monitor->pipeline->may_publish)
		monitor->status.state = MONITOR_WAITING;
	table_close(rel, NoLock);
}

/*
 * Resolves the definition against the table, as far as that is not done or no longer stands.
 * "requested" tells whether someone is waiting for an answer.  Returns false if it had to give way.
 */
bool
monitor_prepare(Monitor *monitor, const Layout *layout, bool requested)
{
	Retry retry = decide_on_retry(monitor, requested);
	ErrorData *error;
	bool gave_way;

	monitor->rereads = monitor->definition->is_key && layout->problem == PROBLEM_TRIGGER_MISSING;

	/* A stage that starts late must find the rows that the others have. */
	if (monitor->rereads && monitor_is_built(monitor) &&
		pipeline_has_outdated_stage(monitor->pipeline, layout->owner))
		monitor_discard(monitor);
	if (retry != RETRY_NOT_YET)
		monitor->status.retrying = retry == RETRY_UNAWAITED;
	if (retry != RETRY_NOT_YET ||
		(monitor->pipeline != NULL &&
		 expression_guard_tripped(monitor->pipeline->guard, layout->owner)))
		monitor_discard(monitor);
	if (monitor->error != NULL || (monitor->pipeline != NULL && !monitor->stages_differ &&
								   !pipeline_has_outdated_stage(monitor->pipeline, layout->owner)))
		return true;

	/* The partitions are locked already, unless the need for this has only now turned up. */
	if (!layout_lock_all(layout))
	{
		monitor->step_began_at = GetCurrentTimestamp();
		monitor_discard(monitor);
		return false;
	}
	error = monitor_attempt(monitor, layout, prepare_step);
	gave_way = error != NULL && is_interruption(error);
	if (error != NULL && monitor_is_built(monitor))
		rebuild_after(monitor, error);
	else if (error != NULL)
		fail(monitor, error);
	return !gave_way;
}

static void
accept_change(void *arg, Row *row, int64 copies)
{
	Monitor *monitor = arg;
	const WindowSpec *window = monitor->pipeline->scope->window;

	if (window != NULL)
		unreadable_note_row(&monitor->status.unreadable, window, row->values, row->nulls, copies);
	sink_accept(pipeline_sink(monitor->pipeline), row, copies);
}

static void
note_new_rows(Monitor *monitor)
{
	monitor->has_references = false;
	monitor->owes_references = true;
	monitor->owes_keys = definition_has_keys(monitor->definition);
}

static void
apply_step(Monitor *monitor)
{
	Pipeline *pipeline = monitor->pipeline;
	ChangeStream *stream = changes_begin(monitor->layout, &pipeline->filled.scope, monitor->budget,
										 (RowSink){accept_change, monitor});

	table_capture_read(monitor->capture, monitor->layout, changes_accept, stream);
	monitor->status.changes += changes_end(stream);
	note_new_rows(monitor);
	pipeline_close_batch(pipeline, monitor->now, monitor->awaited);
	if (monitor->capture->lost_leaves && !pipeline_has_only_present_rows(pipeline))
		monitor_discard(monitor);
	else if (monitor->capture->lost_leaves ||
			 (unreadable_needs_example(&monitor->status.unreadable) &&
			  monitor->now >= monitor->recount_at))
	{
		unreadable_count(&monitor->status.unreadable, pipeline->scope, monitor->budget);
		monitor->recount_at = TimestampTzPlusMilliseconds(monitor->now, RECOUNT_MS);
	}
}

/*
 * Is its next round likely to query the table, even if no row has gone?  A wrong "no" is safe, but
 * DDL on a partition may then cost a rebuild.
 */
bool
monitor_may_query(const Monitor *monitor)
{
	return !monitor_is_complete(monitor) || pipeline_probes(monitor->pipeline) ||
		   stage_group_has_input(&monitor->pipeline->filled, INPUT_TABLE) ||
		   unreadable_needs_example(&monitor->status.unreadable);
}

/* Gives the filled stages the changes that the active snapshot sees, and moves the window. */
void
monitor_apply(Monitor *monitor, const Layout *layout, const TableCapture *capture)
{
	ErrorData *error = NULL;

	monitor->capture = capture;
	if (capture->lost_leaves && monitor->pipeline->scope->window == NULL)
		monitor_discard(monitor);
	else if (table_capture_has_changes(capture) || monitor->definition->window.has_size)
		error = monitor_attempt(monitor, layout, apply_step);
	else
		pipeline_follow_clock(monitor->pipeline, monitor->now);
	if (error != NULL)
		rebuild_after(monitor, error);
}

static void
fill_step(Monitor *monitor)
{
	Pipeline *pipeline = monitor->pipeline;

	if (!pipeline->may_publish)
		monitor->status.state = MONITOR_BUILDING;
	monitor->expected_rows = estimate_rows(monitor->layout, monitor->definition->window.rows);
	if (!pipeline->is_built)
	{
		monitor->status.rebuilds++;
		monitor->status.unreadable = (Unreadable){0};
		monitor->build_began_at = GetCurrentTimestamp();
	}
	monitor_report(monitor);

	monitor->is_sampling = true;
	pipeline_require_room(pipeline, estimate_size(monitor->layout));
	monitor->is_sampling = false;
	pipeline_fill(pipeline, monitor->now);
	note_new_rows(monitor);
	if (!pipeline->is_built && pipeline->scope->window != NULL)
		unreadable_count(&monitor->status.unreadable, pipeline->scope, monitor->budget);
	monitor->status.phase = PHASE_SEARCHING;
}

static void
find_culprits_step(Monitor *monitor)
{
	mark_watches_that_raise_errors(monitor->pipeline, monitor->definition->watches);
}

static int
count_culprits(const Monitor *monitor)
{
	int count = 0;
	ListCell *cell;

	foreach(cell, monitor->definition->watches)
		count += ((const Watch *) lfirst(cell))->raises_errors;
	return count;
}

/*
 * Where the error that a row has raised is due to some watches, only those are to lack a verdict.
 * Their new stages read the same columns as the old ones, so this snapshot can fill them.  Returns
 * the error that stands, or NULL.
 */
static ErrorData *
fill_despite_watches(Monitor *monitor, const Layout *layout, ErrorData *error)
{
	int known = count_culprits(monitor);
	ErrorData *next = monitor_attempt(monitor, layout, find_culprits_step);

	if (next == NULL && count_culprits(monitor) == known)
		return error;
	FreeErrorData(error);
	if (next != NULL)
		return next;
	pipeline_drop_waiting(monitor->pipeline);
	next = monitor_attempt(monitor, layout, prepare_step);
	return next != NULL ? next : monitor_attempt(monitor, layout, fill_step);
}

/*
 * Gives the stages that are waiting the rows that the active snapshot sees.  The other stages must
 * have had that snapshot's changes.  Returns false if it had to give way.
 */
bool
monitor_fill(Monitor *monitor, const Layout *layout)
{
	ErrorData *error;
	bool gave_way;

	monitor->status.phase = PHASE_SCANNING;
	error = monitor_attempt(monitor, layout, fill_step);
	if (error != NULL && is_fault_of_row(error))
		error = fill_despite_watches(monitor, layout, error);
	gave_way = error != NULL && is_interruption(error);
	if (error == NULL)
	{
		if (!pipeline_admit_waiting(monitor->pipeline))
			rebuild_because(monitor, WARNING,
							"a row came or went without a write; is its filter immutable?");
	}
	else if (!monitor_is_built(monitor) || (monitor->definition->is_key && !gave_way))
		fail(monitor, error);
	else if (!gave_way)
		rebuild_after(monitor, error);
	else
	{
		FreeErrorData(error);
		pipeline_drop_waiting(monitor->pipeline);
		monitor->stages_differ = true;
		monitor->status.phase = PHASE_NONE;
		if (monitor->status.state == MONITOR_BUILDING)
			monitor->status.state = MONITOR_WAITING;
	}
	return !gave_way;
}

static void
catch_up_step(Monitor *monitor)
{
	pipeline_catch_up(monitor->pipeline, monitor->now);
}

/*
 * In a joint round, once the monitor has the changes that the active snapshot sees.  A rebuild
 * would not meet the same error, but only lead here again.  Returns false if it had to give way.
 */
bool
monitor_catch_up(Monitor *monitor, const Layout *layout)
{
	ErrorData *error = monitor_attempt(monitor, layout, catch_up_step);
	bool gave_way = error != NULL && is_interruption(error);

	monitor->is_level = error == NULL;
	if (error != NULL)
		fail(monitor, error);
	return !gave_way;
}

static void
probe_key_step(Monitor *monitor)
{
	key_link_probe(monitor->link, monitor->parent_layout->owner);
	refuse_changed_partitions(monitor->parent_layout);
}

/* The same for one foreign key, whose parent is locked and level too. */
bool
monitor_probe_key(Monitor *monitor, const Layout *layout, KeyLink *link,
				  const Layout *parent_layout)
{
	ErrorData *error;
	bool gave_way;

	monitor->link = link;
	monitor->parent_layout = parent_layout;
	error = monitor_attempt(monitor, layout, probe_key_step);
	gave_way = error != NULL && is_interruption(error);
	monitor->is_level = error == NULL;
	if (error != NULL)
		fail(monitor, error);
	return !gave_way;
}

static void
settle_step(Monitor *monitor)
{
	if (!pipeline_settle(monitor->pipeline))
		rebuild_because(monitor, WARNING,
						"a row that it never had was deleted; is its filter immutable?");
}

/* Brings the answer up to date, outside any transaction. */
void
monitor_settle(Monitor *monitor)
{
	ErrorData *error =
		monitor_is_built(monitor) ? monitor_attempt(monitor, NULL, settle_step) : NULL;

	if (error != NULL)
		fail(monitor, error);
	monitor->status.phase = PHASE_NONE;
}
