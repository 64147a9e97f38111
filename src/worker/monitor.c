/*
 * monitor.c
 *	  A monitor's life in its worker: it follows its definition, attempts steps, and may fail.
 *
 * The steps of a round are in monitor_reading.c and monitor_publishing.c.  Each runs in a
 * subtransaction, or outside any transaction, so that its error is kept from the other monitors.
 */
#include "compat.h"

#include "access/xact.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "capture/concurrent_ddl.h"
#include "capture/loss.h"
#include "pool/shared_status.h"
#include "rows/scan.h"
#include "support/subtransaction.h"
#include "worker/monitor.h"
#include "worker/watchdog.h"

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
void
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
	monitor->is_sampling = false;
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
	uint64 scans = scans_started();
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
	if (scans_started() != scans)
		refuse_changed_partitions(layout);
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

/* A build's search leaves holes in the heap that later rounds may never fill. */
void
monitor_note_end_of_build(Monitor *monitor)
{
	if (monitor->build_began_at == 0)
		return;
	monitor->build_ms =
		TimestampDifferenceMilliseconds(monitor->build_began_at, GetCurrentTimestamp());
	monitor->build_began_at = 0;
	trim_heap();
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
		.rows = monitor->is_sampling		? (int64) monitor->expected_rows
				: monitor->pipeline != NULL ? pipeline_rows(monitor->pipeline)
											: 0,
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
