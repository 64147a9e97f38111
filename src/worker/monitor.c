/*
 * monitor.c
 *	  Takes one monitor through the steps of a round, and keeps its errors from the others.
 *
 * The last steps are in monitor_publishing.c.
 *
 * Each step runs in a subtransaction, or outside any transaction, and its error is caught here.
 * What follows depends on what the error can tell:
 *
 * - In a build or a search, it would recur, and the monitor fails.  retry.c decides for how long.
 * - While changes are applied, or a stage is added to a built monitor, the cause may be gone from
 *	 the table, or may be the memory that the old state takes.  The monitor is built again.
 * - An interruption, which makes way for someone else, tells nothing.  Only the state that the step
 *	 had half changed is dropped, and the next round starts on it again.
 */
#include "compat.h"

#include "access/table.h"
#include "access/xact.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "capture/changes.h"
#include "capture/concurrent_ddl.h"
#include "capture/loss.h"
#include "pool/shared_status.h"
#include "rules/careful_checker.h"
#include "stages/stage_list.h"
#include "stages/watch_stage.h"
#include "support/subtransaction.h"
#include "worker/estimate.h"
#include "worker/monitor.h"
#include "worker/watchdog.h"

/* Finding another example of an unreadable time may read the whole table. */
#define RECOUNT_MS 60000

/* A key that no trigger follows is read in a small share of the time, but before verdicts expire.
 */
#define PAUSE_PER_REREADING 10
#define LONGEST_REREADING_PAUSE_MS (MAX_VERDICT_AGE_MS / 3)

/* Returns NULL if shared memory has no room for another monitor. */
Monitor *
monitor_create(MemoryContext parent, const Definition *definition, MonitorPoll poll)
{
	MonitorStatus status;
	SharedMonitor *shared = pool_claim_monitor(&definition->id, definition->logical, &status);
	Monitor *monitor;

	if (shared == NULL)
		return NULL;
	monitor = MemoryContextAlloc(parent, sizeof(Monitor));
	*monitor = (Monitor){
		.context = AllocSetContextCreate(parent, "cod3 monitor", ALLOCSET_SMALL_SIZES),
		.shared = shared,
		.status = status,
		.poll = poll,
	};
	monitor->definition_context =
		AllocSetContextCreate(monitor->context, "cod3 definition", ALLOCSET_SMALL_SIZES);
	monitor_follow(monitor, definition);
	return monitor;
}

/* Drops the built state, and any error.  The next round starts afresh. */
static void
monitor_discard(Monitor *monitor)
{
	if (monitor->budget != NULL)
		budget_release(monitor->budget);
	if (monitor->error != NULL)
		FreeErrorData(monitor->error);
	monitor->budget = NULL;
	monitor->pipeline = NULL;
	monitor->changed_settings = 0;
	monitor->build_began_at = 0;
	monitor->error = NULL;
	monitor->status.state = MONITOR_WAITING;
	monitor->status.phase = PHASE_NONE;
	monitor->status.memory_bytes = 0;
}

/* For when the monitor or its table has changed, so that past failures tell nothing. */
void
monitor_start_afresh(Monitor *monitor)
{
	monitor_discard(monitor);
	monitor->failure.count = 0;
	monitor->status.retrying = false;
}

/* A failed monitor has nothing to lose. */
void
monitor_lose_changes(Monitor *monitor, Loss loss)
{
	if (monitor->error != NULL)
		return;
	if (monitor_is_built(monitor))
		ereport(WARNING,
				errmsg("cod3 monitor \"%s\" of table \"%s\" must rebuild: %s",
					   monitor->definition->name, monitor->definition->table_name,
					   loss_message(loss)),
				errhint("%s", loss_hint(loss)));
	monitor_discard(monitor);
	monitor->status.loss = loss;
	monitor_report(monitor);
}

/*
 * Can the stages that a change of definition does not concern stay as they are?  A call of
 * cod3_alter that changes nothing asks for a rebuild, and might hide among several revisions.
 */
static bool
can_keep_stages(const Monitor *monitor, const Definition *definition, int differences)
{
	if (!monitor_is_built(monitor) || monitor->status.retrying ||
		(differences & CONCERNS_ROWS) != 0)
		return false;
	return definition->revision == monitor->definition->revision ||
		   (definition->revision == monitor->definition->revision + 1 && differences != 0);
}

/* Takes note of any change in the settings or the watches, for monitor_prepare to carry out. */
void
monitor_follow(Monitor *monitor, const Definition *definition)
{
	const Definition *former = monitor->definition;
	MemoryContext caller;
	int differences;

	if (former != NULL && definitions_are_alike(former, definition))
		return;
	differences = former != NULL ? definitions_differences(former, definition) : CONCERNS_ROWS;
	if (can_keep_stages(monitor, definition, differences))
		monitor->changed_settings |= differences;
	else
		monitor_start_afresh(monitor);
	monitor->stages_differ = true;

	MemoryContextReset(monitor->definition_context);
	caller = MemoryContextSwitchTo(monitor->definition_context);
	monitor->definition = definition_copy(definition);
	MemoryContextSwitchTo(caller);

	/* Readers take nothing for current that was published under another revision. */
	if (monitor->status.revision != definition->revision)
		monitor->status.state = MONITOR_WAITING;
	monitor->status.revision = definition->revision;
	monitor->status.served = monitor->status.served_alone = 0;
	monitor_report(monitor);
}

void
monitor_destroy(Monitor *monitor)
{
	pool_release_monitor(monitor->shared);
	MemoryContextDelete(monitor->context);
	pfree(monitor);
}

/* Shows the monitor's present figures to other backends. */
void
monitor_report(Monitor *monitor)
{
	const Pipeline *pipeline = monitor->pipeline;
	MonitorStatus *status = &monitor->status;

	if (pipeline != NULL && status->state != MONITOR_WAITING)
	{
		int64 read = pipeline->waiting.table_rows;

		pipeline_report(pipeline, status);
		if (status->phase == PHASE_SCANNING)
			status->progress = (double) read / Max(monitor->expected_rows, read + 1);
	}
	pool_report_monitor(monitor->shared, status);
}

typedef struct Attempt
{
	Monitor *monitor;
	MonitorStep step;
} Attempt;

/* Someone may have been waiting through the steps of other monitors, so each begins with a poll. */
static void
run_step(void *arg)
{
	const Attempt *attempt = arg;
	Monitor *monitor = attempt->monitor;
	const Layout *layout = monitor->layout;
	Identity identity;

	monitor->poll(monitor);
	if (layout == NULL)
	{
		if (IsTransactionState())
			watchdog_arm(NULL);
		attempt->step(monitor);
		watchdog_disarm();
		return;
	}
	identity = identity_assume(layout->owner);
	pool_show_reading(monitor->shared);
	watchdog_arm(pool_find_table((Channel){layout->relid, layout->logical}));
	attempt->step(monitor);
	watchdog_disarm();
	identity_restore(&identity);
	refuse_newly_attached_partitions(layout);
}

/* Runs a step and returns its error, or NULL.  With a layout, it runs as the table's owner. */
ErrorData *
monitor_attempt(Monitor *monitor, const Layout *layout, MonitorStep step)
{
	ErrorData *error;

	monitor->layout = layout;
	monitor->step_began_at = monitor->rechecked_at = GetCurrentTimestamp();
	error = subtransaction_try(run_step, &(Attempt){monitor, step}, monitor->context);
	monitor->layout = NULL;

	/* A function may have turned the cancellation into an error of its own. */
	if (watchdog_reset())
	{
		error->sqlerrcode = ERRCODE_LOCK_NOT_AVAILABLE;
		error->message =
			MemoryContextStrdup(monitor->context, "a long call was in the way of other work");
	}
	return error;
}

void
monitor_note_end_of_build(Monitor *monitor)
{
	if (monitor->build_began_at != 0)
		monitor->build_ms =
			TimestampDifferenceMilliseconds(monitor->build_began_at, GetCurrentTimestamp());
	monitor->build_began_at = 0;
}

static MonitorFailure
describe_failure(const Monitor *monitor, const ErrorData *error)
{
	const WindowOptions *window = &monitor->definition->window;

	return (MonitorFailure){
		.count = monitor->failure.count + 1,
		.failed_at = GetCurrentTimestamp(),
		.build_ms = monitor->pipeline != NULL ? monitor->build_ms : 0,
		.past_limit = error->sqlerrcode == ERRCODE_PROGRAM_LIMIT_EXCEEDED,
		.additions_may_help = window->by != NULL || monitor_is_built(monitor),
		.time_may_help = window->has_size && !window->latest,
		.rows = monitor->pipeline != NULL ? pipeline_rows(monitor->pipeline) : 0,
		.max_memory = cod3_monitor_max_memory,
		.max_results = cod3_monitor_max_results,
	};
}

/* With "reads_other_columns", the error may quote columns beyond the monitor's own. */
void
monitor_fail(Monitor *monitor, ErrorData *error, bool reads_other_columns)
{
	monitor_note_end_of_build(monitor);
	if (!is_interruption(error))
		monitor->failure = describe_failure(monitor, error);
	monitor_discard(monitor);
	if (is_interruption(error))
	{
		FreeErrorData(error);
		return;
	}
	if (monitor->failure.count == 1)
		ereport(WARNING, errcode(error->sqlerrcode),
				errmsg("cod3 monitor \"%s\" of table \"%s\" has failed: %s",
					   monitor->definition->name, monitor->definition->table_name, error->message),
				error->hint != NULL ? errhint("%s", error->hint) : 0);

	/* It may quote a column that a watch's filter reads, and the monitor's readers may not. */
	if (reads_other_columns && error->sqlerrcode != ERRCODE_PROGRAM_LIMIT_EXCEEDED)
	{
		error->message =
			MemoryContextStrdup(monitor->context, "a row could not be read; see the server log");
		error->detail = error->hint = NULL;
	}
	monitor->error = error;
	monitor->error_published = false;
}

static void
fail(Monitor *monitor, ErrorData *error)
{
	monitor_fail(monitor, error,
				 monitor->pipeline != NULL && monitor->pipeline->reads_other_columns);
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
	Retry retry =
		monitor->error != NULL ? retry_decide(&monitor->failure, requested) : RETRY_NOT_YET;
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

/* Is it at either end of a watched foreign key? */
bool
monitor_has_keys(const Monitor *monitor)
{
	Definition without_refs = *monitor->definition;

	without_refs.refs = false;
	return definition_is_joint(&without_refs);
}

static void
note_new_rows(Monitor *monitor)
{
	monitor->has_references = false;
	monitor->owes_references = true;
	monitor->owes_keys = monitor_has_keys(monitor);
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
	else if (!monitor_is_built(monitor))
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
