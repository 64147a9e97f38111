/*
 * monitor_publishing.c
 *	  The steps that end a monitor's round: it publishes its answer or its error, and concludes.
 */
#include "compat.h"

#include "utils/timestamp.h"

#include "stages/publish.h"
#include "store/exported_snapshot.h"
#include "store/format.h"
#include "store/stored_definition.h"
#include "worker/housekeeping.h"
#include "worker/monitor.h"

/*
 * Readers who do not wait for a retry read what is published, and take it to cover their commits.
 * So a retry that succeeds publishes only in the next round, whose snapshot is later than theirs.
 */
static bool
has_answer(const Monitor *monitor)
{
	return monitor_is_built(monitor) && monitor->pipeline->may_publish && !monitor->status.retrying;
}

/* Does all that it publishes cover the round's snapshot? */
static bool
covers_its_round(const Monitor *monitor)
{
	return monitor_is_complete(monitor) &&
		   (!definition_is_joint(monitor->definition) || monitor->has_references);
}

/* "exported_snapshot" is the round's snapshot, if cod3_verify wants it. */
bool
monitor_must_publish(const Monitor *monitor, const bytea *exported_snapshot)
{
	if (monitor->error != NULL)
		return !monitor->error_published;
	return has_answer(monitor) && (exported_snapshot != NULL || publish_is_due(monitor->pipeline));
}

static void
publish_step(Monitor *monitor)
{
	Catalog catalog = catalog_open(NULL);

	exported_snapshot_delete(monitor->definition);

	/* What was redefined during the round must not pass for current with those who wait. */
	monitor->superseded = !definition_is_current(monitor->definition);
	if (!monitor->superseded && monitor->error != NULL)
	{
		definition_store_filter_trees(monitor->definition);
		publish_error(monitor->definition, monitor->error);
	}
	else if (!monitor->superseded)
	{
		Assert(monitor->pipeline != NULL);
		if (!monitor->pipeline->is_published)
			definition_store_filter_trees(monitor->definition);
		housekeeping_note_garbage(publish_pipeline(monitor->pipeline, monitor->definition));
		if (monitor->exported_snapshot != NULL && covers_its_round(monitor))
			exported_snapshot_store(monitor->definition, monitor->exported_snapshot, monitor->now,
									pipeline_rows(monitor->pipeline));
	}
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
	publish_forget(monitor->pipeline, monitor->definition);
	catalog_close(&catalog);
}

/*
 * Needs a transaction that holds the table's definitions still.  An answer that passes a limit
 * only now fails the monitor, as does a stored row of an unknown format; most other errors are the
 * round's.
 */
void
monitor_publish(Monitor *monitor, const bytea *exported_snapshot)
{
	ErrorData *error;

	monitor->exported_snapshot = exported_snapshot;
	error = monitor_attempt(monitor, NULL, publish_step);
	monitor->publishing = true;
	if (error == NULL)
		return;
	if (error->sqlerrcode == ERRCODE_PROGRAM_LIMIT_EXCEEDED ||
		error->sqlerrcode == ERRCODE_UNKNOWN_FORMAT)
		monitor_fail(monitor, error, false);
	else if (error->sqlerrcode == ERRCODE_DATA_CORRUPTED)
		start_publishing_afresh(monitor, error);
	else
		ReThrowError(error);
	publish_step(monitor);
}

/* After some or all of the verdicts that held were withdrawn; see verdict_expiry.c. */
void
monitor_note_withdrawal(Monitor *monitor, bool of_all)
{
	if (monitor->pipeline != NULL)
		publish_note_withdrawal(monitor->pipeline);
	monitor->verdicts_withdrawn = of_all;
}

/* DT_NOEND if it has none that could be said to hold. */
TimestampTz
monitor_verdicts_expire_at(const Monitor *monitor)
{
	if (monitor->definition->watches == NIL || monitor->verdicts_withdrawn ||
		monitor->status.state == MONITOR_FAILED || monitor->status.retrying)
		return DT_NOEND;
	return TimestampTzPlusMilliseconds(monitor->status.concluded_at, MAX_VERDICT_AGE_MS);
}

/*
 * Ends a round that has published.  Returns whether the monitor is level with the round's snapshot.
 * A stage that may start late does not prevent that, but readers go on waiting until it is filled.
 * So they do for the references.
 */
bool
monitor_conclude(Monitor *monitor, uint64 ticket)
{
	bool current = !monitor->superseded && (has_answer(monitor) || monitor->error != NULL);

	if (current && monitor->error == NULL)
	{
		if (monitor->publishing)
			publish_committed(monitor->pipeline);
		monitor->failure.count = 0;
		monitor_note_end_of_build(monitor);
	}
	if (current)
	{
		monitor->error_published = true;
		monitor->status.concluded_at = GetCurrentTimestamp();
		monitor->verdicts_withdrawn = false;
		if (monitor->error != NULL || monitor_is_complete(monitor))
			monitor->status.served_alone = ticket;
		if (monitor->error != NULL || covers_its_round(monitor))
			monitor->status.served = ticket;
		monitor->status.state = monitor->error != NULL ? MONITOR_FAILED : MONITOR_LIVE;
		monitor->status.loss = LOSS_NONE;
	}
	if (current || monitor_is_built(monitor))
		monitor->status.retrying = false;
	monitor->publishing = monitor->superseded = monitor->status.held_up = false;
	monitor_report(monitor);
	return current;
}
