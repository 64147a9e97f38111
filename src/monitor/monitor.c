/*
 * monitor.c
 *	  Builds one monitor, feeds it changes, and keeps its errors from the others.
 */
#include "compat.h"

#include "access/table.h"
#include "access/xact.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/resowner.h"
#include "utils/timestamp.h"

#include "capture/changes.h"
#include "capture/queue.h"
#include "monitor/catalog.h"
#include "monitor/estimate.h"
#include "monitor/monitor.h"
#include "rows/scan.h"

/* Unasked, a failed monitor tries again after this long, doubled for each further failure. */
#define FIRST_RETRY_MS 1000
#define MAX_RETRY_DOUBLINGS 9

typedef void (*Step)(Monitor *monitor);

/* Returns NULL if shared memory has no room for another monitor. */
Monitor *
monitor_create(MemoryContext parent, const Definition *definition)
{
	MonitorStatus status;
	SharedMonitor *shared = pool_claim_monitor(&definition->id, &status);
	Monitor *monitor;

	if (shared == NULL)
		return NULL;
	monitor = MemoryContextAlloc(parent, sizeof(Monitor));
	*monitor = (Monitor){
		.context = AllocSetContextCreate(parent, "cod3 monitor", ALLOCSET_SMALL_SIZES),
		.shared = shared,
		.status = status,
	};
	monitor_redefine(monitor, definition);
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
	monitor->scope = NULL;
	monitor->columns = NIL;
	monitor->discovery = NULL;
	monitor->published_versions = NULL;
	monitor->error = NULL;
	memcpy(monitor->past_cases, monitor->status.cases, sizeof(monitor->past_cases));
	monitor->status.state = MONITOR_WAITING;
	monitor->status.phase = PHASE_NONE;
	monitor->status.memory_bytes = 0;
}

/* Takes up a definition's present names and settings. */
void
monitor_redefine(Monitor *monitor, const Definition *definition)
{
	MemoryContext caller;

	monitor_discard(monitor);
	MemoryContextReset(monitor->context);
	caller = MemoryContextSwitchTo(monitor->context);
	monitor->definition = definition_copy(definition);
	MemoryContextSwitchTo(caller);
	monitor->status.revision = definition->revision;
	monitor->status.served = 0;
	monitor->failures = 0;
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
	MonitorStatus *status = &monitor->status;

	if (monitor->discovery != NULL)
	{
		EngineStats stats = engine_stats(monitor->discovery->engine);

		status->rows = stats.rows;
		status->fields = monitor->discovery->encoder->nfields;
		status->fds = (int64) stats.dependencies;
		status->keys = (int64) stats.keys;
		status->memory_bytes = (int64) budget_used(monitor->budget);
		status->progress = status->phase == PHASE_SCANNING
							   ? (double) stats.rows / Max(monitor->expected_rows, stats.rows + 1)
							   : stats.progress;
		for (int i = 0; i < NUM_CASES; i++)
			status->cases[i] = monitor->past_cases[i] + stats.cases[i];
	}
	pool_report_monitor(monitor->shared, status);
}

/*
 * Runs a step and returns its error, or NULL.  With a layout there is a transaction, and the
 * step gets a subtransaction and runs as the table's owner.
 */
static ErrorData *
attempt(Monitor *monitor, const Layout *layout, Step step)
{
	MemoryContext caller = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	monitor->layout = layout;
	monitor->look_up_at = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), LOOK_UP_MS);
	monitor->recheck_at = TimestampTzPlusMilliseconds(monitor->look_up_at, RECHECK_MS);
	if (layout != NULL)
		BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
		if (layout != NULL)
		{
			Identity identity = identity_assume(layout->owner);

			step(monitor);
			identity_restore(&identity);
			ReleaseCurrentSubTransaction();
		}
		else
			step(monitor);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(monitor->context);
		error = CopyErrorData();
		FlushErrorState();
		if (layout != NULL)
			RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
	CurrentResourceOwner = owner;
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
fail(Monitor *monitor, ErrorData *error)
{
	int doublings = Min(monitor->failures, MAX_RETRY_DOUBLINGS);

	monitor_discard(monitor);
	if (is_interruption(error))
	{
		FreeErrorData(error);
		return;
	}
	if (monitor->failures++ == 0)
		ereport(WARNING, errcode(error->sqlerrcode),
				errmsg("cod3 monitor \"%s\" of table \"%s\" has failed: %s",
					   monitor->definition->name, monitor->definition->table_name, error->message),
				error->hint != NULL ? errhint("%s", error->hint) : 0);
	monitor->error = error;
	monitor->error_published = false;
	monitor->retry_at =
		TimestampTzPlusMilliseconds(GetCurrentTimestamp(), (int64) FIRST_RETRY_MS << doublings);

	/* The same rows would pass the same limit again, and finding that out is dear. */
	monitor->worth_retrying = error->sqlerrcode != ERRCODE_PROGRAM_LIMIT_EXCEEDED;
}

/* "requested" tells whether someone is waiting for an answer. */
void
monitor_retry_if_due(Monitor *monitor, bool requested)
{
	if (monitor->error != NULL && monitor->worth_retrying &&
		(requested || GetCurrentTimestamp() >= monitor->retry_at))
		monitor_discard(monitor);
}

static void
prepare_step(Monitor *monitor)
{
	Relation rel = table_open(monitor->layout->relid, NoLock);
	Bitmapset *attnums;

	layout_raise_fault(monitor->layout);
	monitor->budget = budget_for_monitor(monitor->context);
	monitor->budget->poll = worker_poll;
	monitor->budget->poll_arg = monitor;

	MemoryContextSwitchTo(monitor->budget->context);
	monitor->scope = definition_scope(monitor->definition, rel);
	attnums = scope_attnums(monitor->scope);
	for (int attnum = -1; (attnum = bms_next_member(attnums, attnum)) >= 0;)
		monitor->columns = lappend(monitor->columns,
								   get_attname(RelationGetRelid(rel), (AttrNumber) attnum, false));
	monitor->stored_attnums = changes_stored_columns(rel, attnums);
	table_close(rel, NoLock);
}

/* Resolves the definition against the table, which tells what capture must cover. */
void
monitor_prepare(Monitor *monitor, const Layout *layout)
{
	ErrorData *error = attempt(monitor, layout, prepare_step);

	if (error != NULL)
		fail(monitor, error);
}

static void
build_step(Monitor *monitor)
{
	DiscoveryOptions options = definition_options(monitor->definition);

	monitor->status.state = MONITOR_BUILDING;
	monitor->status.phase = PHASE_SCANNING;
	monitor->status.rebuilds++;
	monitor->expected_rows = estimate_rows(monitor->layout);
	monitor->discovery = discovery_create(monitor->budget, monitor->scope, &options);
	monitor_report(monitor);

	scan_rows(monitor->scope, &(ScanRequest){monitor->budget}, discovery_sink(monitor->discovery));
	discovery_close_batch(monitor->discovery);
	monitor->status.phase = PHASE_SEARCHING;
}

/* Reads the table as the active snapshot sees it.  Returns false if it had to give way. */
bool
monitor_build(Monitor *monitor, const Layout *layout)
{
	ErrorData *error = attempt(monitor, layout, build_step);

	if (error != NULL)
		fail(monitor, error);
	return monitor->discovery != NULL || monitor->error != NULL;
}

static void
apply_step(Monitor *monitor)
{
	ChangeStream *stream = changes_begin(monitor->layout, monitor->scope, monitor->budget,
										 discovery_sink(monitor->discovery));

	queue_read(extension_require().queue, monitor->layout->relid, changes_accept, stream);
	monitor->status.changes += changes_end(stream);
	discovery_close_batch(monitor->discovery);
}

/*
 * Takes in the queued changes that the active snapshot sees.  An error here need not be the
 * table's, since the row behind it may be gone again, so it is left to a rebuild to tell.
 */
void
monitor_apply(Monitor *monitor, const Layout *layout)
{
	ErrorData *error = attempt(monitor, layout, apply_step);

	if (error == NULL)
		return;
	ereport(LOG,
			errmsg("cod3 monitor \"%s\" of table \"%s\" must rebuild: %s",
				   monitor->definition->name, monitor->definition->table_name, error->message));
	FreeErrorData(error);
	monitor_discard(monitor);
}

static void
settle_step(Monitor *monitor)
{
	if (!discovery_settle(monitor->discovery))
	{
		ereport(
			WARNING,
			errmsg(
				"cod3 monitor \"%s\" of table \"%s\" must rebuild: a row that it never had was deleted",
				monitor->definition->name, monitor->definition->table_name),
			errhint("Check that the functions in its filter really are immutable."));
		monitor_discard(monitor);
	}
}

/* Brings the answer up to date, outside any transaction. */
void
monitor_settle(Monitor *monitor)
{
	ErrorData *error = attempt(monitor, NULL, settle_step);

	if (error != NULL)
		fail(monitor, error);
	monitor->status.phase = PHASE_NONE;
}
