/*
 * monitor.c
 *	  Builds one monitor, feeds it changes, and keeps its errors from the others.
 */
#include "compat.h"

#include "access/table.h"
#include "access/xact.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "capture/changes.h"
#include "capture/concurrent_ddl.h"
#include "capture/loss.h"
#include "pool/shared_status.h"
#include "store/binding.h"
#include "store/format.h"
#include "store/loan.h"
#include "support/subtransaction.h"
#include "worker/estimate.h"
#include "worker/housekeeping.h"
#include "worker/monitor.h"
#include "worker/watchdog.h"

/* Finding another example of an unreadable time may read the whole table. */
#define RECOUNT_MS 60000

typedef void (*Step)(Monitor *monitor);

/* Returns NULL if shared memory has no room for another monitor. */
Monitor *
monitor_create(MemoryContext parent, const Definition *definition)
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
	};
	monitor_follow(monitor, definition);
	return monitor;
}

/* Drops the built state, and any error.  The next round starts afresh. */
void
monitor_discard(Monitor *monitor)
{
	if (monitor->budget != NULL)
		budget_release(monitor->budget);
	if (monitor->error != NULL)
		FreeErrorData(monitor->error);
	monitor->budget = NULL;
	monitor->pipeline = NULL;
	monitor->marks = (PublishedMarks){0};
	monitor->error = NULL;
	memcpy(monitor->past_cases, monitor->status.cases, sizeof(monitor->past_cases));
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

/* Starts afresh if the settings or the watches have changed. */
void
monitor_follow(Monitor *monitor, const Definition *definition)
{
	MemoryContext caller;

	if (monitor->definition != NULL && definitions_are_alike(monitor->definition, definition))
		return;
	monitor_start_afresh(monitor);
	MemoryContextReset(monitor->context);
	caller = MemoryContextSwitchTo(monitor->context);
	monitor->definition = definition_copy(definition);
	MemoryContextSwitchTo(caller);
	monitor->status.revision = definition->revision;
	monitor->status.served = 0;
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
		EngineStats stats = pipeline->discovery != NULL ? engine_stats(pipeline->discovery->engine)
														: (EngineStats){0};

		status->rows = pipeline->rows;
		status->fields = census_size(pipeline->census);
		status->fds = (int64) stats.dependencies;
		status->keys = (int64) stats.keys;
		status->memory_bytes = (int64) budget_used(monitor->budget);
		status->progress =
			status->phase == PHASE_SCANNING
				? (double) pipeline->rows / Max(monitor->expected_rows, pipeline->rows + 1)
				: stats.progress;
		for (int i = 0; i < NUM_CASES; i++)
			status->cases[i] = monitor->past_cases[i] + stats.cases[i];
	}
	pool_report_monitor(monitor->shared, status);
}

typedef struct Attempt
{
	Monitor *monitor;
	Step step;
} Attempt;

static void
run_step(void *arg)
{
	const Attempt *attempt = arg;
	Monitor *monitor = attempt->monitor;
	Identity identity;

	if (monitor->layout == NULL)
	{
		attempt->step(monitor);
		return;
	}
	identity = identity_assume(monitor->layout->owner);
	pool_show_reading(monitor->shared);
	watchdog_arm(pool_find_table((Channel){monitor->layout->relid, monitor->layout->logical}));
	attempt->step(monitor);
	watchdog_disarm();
	identity_restore(&identity);
	refuse_newly_attached_partitions(monitor->layout);
}

/* Runs a step and returns its error, or NULL.  With a layout, it runs as the table's owner. */
static ErrorData *
attempt(Monitor *monitor, const Layout *layout, Step step)
{
	ErrorData *error;

	monitor->layout = layout;
	monitor->step_began_at = monitor->looked_up_at = monitor->rechecked_at = GetCurrentTimestamp();
	error = subtransaction_try(run_step, &(Attempt){monitor, step}, monitor->context);
	monitor->layout = NULL;

	/* A function may have turned the cancellation into an error of its own. */
	if (watchdog_reset())
	{
		error->sqlerrcode = ERRCODE_QUERY_CANCELED;
		error->message =
			MemoryContextStrdup(monitor->context, "a long call was in the way of other work");
	}
	return error;
}

/* Errors that say nothing about the monitor.  worker_poll gives up work with the first. */
static bool
is_interruption(const ErrorData *error)
{
	return error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE ||
		   error->sqlerrcode == ERRCODE_QUERY_CANCELED ||
		   error->sqlerrcode == ERRCODE_T_R_DEADLOCK_DETECTED;
}

static void
note_end_of_build(Monitor *monitor)
{
	if (monitor->status.state == MONITOR_BUILDING)
		monitor->build_ms =
			TimestampDifferenceMilliseconds(monitor->build_began_at, GetCurrentTimestamp());
}

static Failure
describe_failure(const Monitor *monitor, const ErrorData *error)
{
	const WindowOptions *window = &monitor->definition->window;

	return (Failure){
		.count = monitor->failure.count + 1,
		.failed_at = GetCurrentTimestamp(),
		.build_ms = monitor->pipeline != NULL ? monitor->build_ms : 0,
		.past_limit = error->sqlerrcode == ERRCODE_PROGRAM_LIMIT_EXCEEDED,
		.additions_may_help = window->by != NULL || monitor_is_built(monitor),
		.time_may_help = window->has_size && !window->latest,
		.rows = monitor->pipeline != NULL ? monitor->pipeline->rows : 0,
		.max_memory = cod3_monitor_max_memory,
		.max_results = cod3_monitor_max_results,
	};
}

/* With "reads_further", the error may quote columns beyond the monitor's own. */
static void
fail_with(Monitor *monitor, ErrorData *error, bool reads_further)
{
	note_end_of_build(monitor);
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
	if (reads_further && error->sqlerrcode != ERRCODE_PROGRAM_LIMIT_EXCEEDED)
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
	fail_with(monitor, error, monitor->pipeline != NULL && monitor->pipeline->reads_further);
}

static void
prepare_step(Monitor *monitor)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): this step always has a layout */
	Relation rel = table_open(monitor->layout->relid, NoLock);
	Scope *scope;

	layout_raise_problem(monitor->layout);
	monitor->budget = budget_for_monitor(monitor->context);
	monitor->budget->poll = worker_poll;
	monitor->budget->poll_arg = monitor;

	MemoryContextSwitchTo(monitor->budget->context);
	monitor->pipeline = pipeline_create(monitor->budget, monitor->definition, rel);
	scope = monitor->pipeline->scope;
	monitor->stored_attnums = changes_stored_columns(scope, rel);
	monitor->guard = expression_guard_create(lappend(list_copy(scope->extras), scope->filter));
	table_close(rel, NoLock);
}

/*
 * Resolves the definition against the table, unless that is done and still stands.  "requested"
 * tells whether someone is waiting for an answer.
 */
void
monitor_prepare(Monitor *monitor, const Layout *layout, bool requested)
{
	Retry retry =
		monitor->error != NULL ? retry_decide(&monitor->failure, requested) : RETRY_NOT_YET;
	ErrorData *error;

	if (retry != RETRY_NOT_YET)
		monitor->status.retrying = retry == RETRY_UNAWAITED;
	if (retry != RETRY_NOT_YET ||
		(monitor->pipeline != NULL && expression_guard_tripped(monitor->guard, layout->owner)))
		monitor_discard(monitor);
	if (monitor->pipeline != NULL || monitor->error != NULL)
		return;
	error = attempt(monitor, layout, prepare_step);
	if (error != NULL)
		fail(monitor, error);
}

static void
build_step(Monitor *monitor)
{
	monitor->status.state = MONITOR_BUILDING;
	monitor->status.phase = PHASE_SCANNING;
	monitor->status.rebuilds++;
	monitor->build_began_at = GetCurrentTimestamp();
	monitor->expected_rows = estimate_rows(monitor->layout, monitor->definition->window.rows);
	monitor_report(monitor);

	pipeline_close_batch(monitor->pipeline, monitor->now, pipeline_read_table, monitor->pipeline);
	monitor->status.unreadable = (Unreadable){0};
	if (monitor->pipeline->scope->window != NULL)
		unreadable_count(&monitor->status.unreadable, monitor->pipeline->scope, monitor->budget);
	monitor->status.phase = PHASE_SEARCHING;
}

/* Reads the table as the active snapshot sees it.  Returns false if it had to give way. */
bool
monitor_build(Monitor *monitor, const Layout *layout)
{
	ErrorData *error = attempt(monitor, layout, build_step);

	if (error != NULL)
		fail(monitor, error);
	return monitor_is_built(monitor) || monitor->error != NULL;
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
apply_step(Monitor *monitor)
{
	Pipeline *pipeline = monitor->pipeline;
	ChangeStream *stream = changes_begin(monitor->layout, pipeline->scope, monitor->budget,
										 (RowSink){accept_change, monitor});

	table_capture_read(monitor->capture, monitor->layout, changes_accept, stream);
	monitor->status.changes += changes_end(stream);
	pipeline_close_batch(pipeline, monitor->now, pipeline_read_table, pipeline);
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

static void
rebuild_because(Monitor *monitor, int level, const char *reason)
{
	ereport(level, errmsg("cod3 monitor \"%s\" of table \"%s\" must rebuild: %s",
						  monitor->definition->name, monitor->definition->table_name, reason));
	monitor_discard(monitor);
}

/*
 * Takes in the changes that the active snapshot sees, if there are any, and moves the window.
 * An error here need not be the table's, since the row behind it may be gone again, so it is left
 * to a rebuild to tell.
 */
void
monitor_apply(Monitor *monitor, const Layout *layout, const TableCapture *capture)
{
	ErrorData *error = NULL;

	monitor->capture = capture;
	if (capture->lost_leaves && monitor->pipeline->scope->window == NULL)
		monitor_discard(monitor);
	else if (table_capture_has_changes(capture) || monitor->definition->window.has_size)
		error = attempt(monitor, layout, apply_step);
	if (error == NULL)
		return;
	rebuild_because(monitor, LOG, error->message);
	FreeErrorData(error);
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
	ErrorData *error = monitor_is_built(monitor) ? attempt(monitor, NULL, settle_step) : NULL;

	if (error != NULL)
		fail(monitor, error);
	monitor->status.phase = PHASE_NONE;
}

/*
 * Readers who do not wait for a retry read what is published, and take it to cover their commits.
 * So a retry that succeeds publishes only in the next round, whose snapshot is later than theirs.
 */
static bool
has_answer(const Monitor *monitor)
{
	return monitor_is_built(monitor) && !monitor->status.retrying;
}

/* "loan" is the round's snapshot, if a verifier wants it. */
bool
monitor_must_publish(const Monitor *monitor, const bytea *loan)
{
	if (monitor->error != NULL)
		return !monitor->error_published;
	return has_answer(monitor) &&
		   (loan != NULL || publish_is_needed(monitor->pipeline, &monitor->marks));
}

static void
publish_step(Monitor *monitor)
{
	Catalog catalog = catalog_open(NULL);

	/* What was redefined during the round must not pass for current with those who wait. */
	if (!definition_is_current(monitor->definition))
		monitor_discard(monitor);
	else if (monitor->error != NULL)
	{
		binding_store_all(monitor->definition);
		publish_error(monitor->definition, monitor->error);
	}
	else
	{
		if (monitor->status.state != MONITOR_LIVE)
			binding_store_all(monitor->definition);
		housekeeping_note_garbage(
			publish_pipeline(monitor->definition, monitor->pipeline, &monitor->marks));
	}
	loan_withdraw(monitor->definition);
	if (monitor->loan != NULL && monitor_is_built(monitor))
		loan_store(monitor->definition, monitor->loan, monitor->now, monitor->pipeline->rows);
	catalog_close(&catalog);
}

/* History is a chain of differences from the stored answer, and is worthless without it. */
static void
start_publishing_afresh(Monitor *monitor, ErrorData *error)
{
	Catalog catalog = catalog_open(NULL);

	ereport(WARNING, errcode(error->sqlerrcode),
			errmsg("cod3 monitor \"%s\" of table \"%s\" loses its history: %s",
				   monitor->definition->name, monitor->definition->table_name, error->message));
	FreeErrorData(error);
	published_forget(monitor->definition);
	catalog_close(&catalog);
	monitor->marks = (PublishedMarks){0};
}

/*
 * Needs a transaction that holds the table's definitions still.  An answer that passes a limit
 * only now fails the monitor, as does a stored row of an unknown format; most other errors are the
 * round's.
 */
void
monitor_publish(Monitor *monitor, const bytea *loan)
{
	ErrorData *error;

	monitor->loan = loan;
	error = attempt(monitor, NULL, publish_step);
	monitor->publishing = true;
	if (error == NULL)
		return;
	if (error->sqlerrcode == ERRCODE_PROGRAM_LIMIT_EXCEEDED ||
		error->sqlerrcode == ERRCODE_UNKNOWN_FORMAT)
		fail_with(monitor, error, false);
	else if (error->sqlerrcode == ERRCODE_DATA_CORRUPTED)
		start_publishing_afresh(monitor, error);
	else
		ReThrowError(error);
	publish_step(monitor);
}

/* Needs a transaction that holds the table's definitions still. */
void
monitor_withdraw_verdicts(Monitor *monitor)
{
	Catalog catalog = catalog_open(NULL);

	if (definition_is_current(monitor->definition))
		publish_unknown_verdicts(monitor->definition, "the monitor is held up");
	catalog_close(&catalog);
	monitor->marks.rows_version = NO_VERDICTS;
}

/* Ends a round that has published.  Returns whether the monitor is current as of the ticket. */
bool
monitor_conclude(Monitor *monitor, uint64 ticket)
{
	bool current = has_answer(monitor) || monitor->error != NULL;

	if (has_answer(monitor))
	{
		if (monitor->publishing)
			publish_committed(monitor->pipeline, &monitor->marks);
		monitor->failure.count = 0;
		note_end_of_build(monitor);
	}
	if (current)
	{
		monitor->error_published = true;
		monitor->unchecked_since = 0;
		monitor->verdicts_withdrawn = false;
		monitor->status.served = ticket;
		monitor->status.state = monitor->error != NULL ? MONITOR_FAILED : MONITOR_LIVE;
		monitor->status.loss = LOSS_NONE;
	}
	if (current || monitor_is_built(monitor))
		monitor->status.retrying = false;
	monitor->publishing = monitor->status.held_up = false;
	monitor_report(monitor);
	return current;
}
