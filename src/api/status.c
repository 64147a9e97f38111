/*
 * status.c
 *	  The view cod3_monitors.
 */
#include "compat.h"

#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "api/results.h"
#include "capture/loss.h"
#include "pool/pool.h"
#include "pool/shared_status.h"
#include "rows/source.h"
#include "store/catalog.h"
#include "store/published_answer.h"
#include "store/redaction.h"
#include "store/stored_definition.h"

SQL_FUNCTION(cod3_monitors);

/* All that is known of one monitor. */
typedef struct MonitorReport
{
	const Definition *definition;
	Oid relid;
	Datum settings;
	PublishedAnswer *published; /* under the present settings, or NULL */
	MonitorView view;
} MonitorReport;

static const char *
explain_missing_table(const Definition *definition)
{
	char *name = quote_qualified_identifier(definition->schema_name, definition->table_name);
	Oid schema = get_namespace_oid(definition->schema_name, true);

	if (OidIsValid(get_relname_relid(definition->table_name, schema)))
		return psprintf("table %s is not the one that the monitor was attached to", name);
	return psprintf("table %s does not exist", name);
}

static const char *
error_of(const MonitorReport *report)
{
	if (!OidIsValid(report->relid))
		return explain_missing_table(report->definition);
	if (report->published != NULL && report->published->error != NULL)
		return report->published->error->message;
	if (report->view.obstacle == OBSTACLE_ERROR)
		return report->view.error;
	return NULL;
}

/* Why the monitor has failed, or else why it is being built again. */
static const char *
last_error_of(const MonitorReport *report)
{
	Loss loss = report->view.status.loss;

	return error_of(report) == NULL && loss != LOSS_NONE ? loss_message(loss) : error_of(report);
}

static MonitorState
state_of(const MonitorReport *report)
{
	MonitorState state = report->view.status.state;

	if (report->view.status.revision != report->definition->revision)
		state = MONITOR_WAITING;
	if (report->view.status.retrying || report->view.obstacle == OBSTACLE_ERROR)
		return MONITOR_FAILED;
	return state == MONITOR_WAITING && error_of(report) != NULL ? MONITOR_FAILED : state;
}

static const char *
phase_of(const MonitorReport *report)
{
	static const char *const phases[] = {
		[PHASE_SCANNING] = "scanning", [PHASE_SEARCHING] = "searching"};
	static const char *const obstacles[] = {
		[OBSTACLE_LOCK] = "waiting for a lock",
		[OBSTACLE_WRITERS] = "waiting for open transactions",
		[OBSTACLE_BUSY] = "waiting for another monitor",
		[OBSTACLE_ERROR] = "retrying after an error",
		[OBSTACLE_LOSS] = "waiting to rebuild",
		[OBSTACLE_STOPPED] = "worker not responding",
		[OBSTACLE_NO_WORKER] = "waiting for a worker",
	};

	if (report->view.obstacle == OBSTACLE_STOPPED)
		return obstacles[OBSTACLE_STOPPED];

	/* A live monitor scans for a stage that is being added, such as a new watch. */
	if (state_of(report) == MONITOR_BUILDING ||
		(state_of(report) == MONITOR_LIVE && report->view.status.phase == PHASE_SCANNING))
		return phases[report->view.status.phase];
	if (report->view.status.retrying || report->view.obstacle == OBSTACLE_ERROR)
		return obstacles[OBSTACLE_ERROR];
	if (state_of(report) == MONITOR_FAILED)
		return NULL;
	if (report->view.reading)
		return state_of(report) == MONITOR_LIVE ? "applying changes" : "preparing";
	return obstacles[report->view.obstacle];
}

static Datum
lag_of(const MonitorView *view)
{
	Interval *lag = palloc0(sizeof(Interval));

	if (view->behind_since != 0)
		lag->time = Max(0, GetCurrentTimestamp() - view->behind_since);
	return IntervalPGetDatum(lag);
}

/*
 * The example is a row's value, which row security may hide even from the table's owner.  The
 * worker may also have yet to notice that its column is gone.
 */
static bool
may_show_example(const MonitorReport *report)
{
	return !row_security_applies(report->relid) && report->published != NULL &&
		   !record_is_withheld(report->relid, report->published->attnums);
}

static void
put_unreadable(Results *results, const MonitorReport *report, bool live)
{
	const Unreadable *unreadable = &report->view.status.unreadable;
	bool known = live && report->definition->window.by != NULL;

	results_put_nullable(results, Int64GetDatum(unreadable->rows), !known);
	results_put_text(results, known && unreadable->example[0] != '\0' && may_show_example(report)
								  ? unreadable->example
								  : NULL);
}

/* Without a worker, as on a standby, the sizes are those at the last publication. */
static void
put_report(Results *results, const MonitorReport *report)
{
	static const char *const states[] = {"waiting", "building", "live", "failed"};
	MonitorState state = state_of(report);
	MonitorStatus status = report->view.status;
	bool running = state == MONITOR_LIVE || state == MONITOR_BUILDING;
	bool answered = report->published != NULL && report->published->error == NULL;

	if (!running && answered)
	{
		status.rows = report->published->rows;
		status.fields = list_length(report->published->fields);
		status.fds = report->published->fds;
	}
	results_put_nullable(results, ObjectIdGetDatum(report->relid), !OidIsValid(report->relid));
	results_put_text(results, report->definition->name);
	results_put_text(results, states[state]);
	results_put_text(results, definition_capture(report->definition));
	results_put_nullable(results, Int64GetDatum(status.rows), !running && !answered);
	results_put_nullable(results, Int32GetDatum(status.fields),
						 !running && !(answered && report->definition->fds));
	results_put_nullable(results, Int64GetDatum(status.fds),
						 (!running && !answered) || !report->definition->fds);
	results_put_nullable(results, lag_of(&report->view), !report->view.has_worker);
	results_put(results, Int64GetDatum(running ? status.memory_bytes : 0));
	results_put(results, Int64GetDatum(status.changes));
	results_put(results, Int64GetDatum(status.rebuilds));
	results_put_nullable(results, Int32GetDatum(report->view.worker_pid),
						 report->view.worker_pid == 0);
	results_put_text(results, last_error_of(report));
	results_put_nullable(results, Int64GetDatum(status.keys), !running || !report->definition->fds);
	results_put_text(results, phase_of(report));
	results_put_nullable(results, Float8GetDatum(status.progress), state != MONITOR_BUILDING);
	results_put_nullable(
		results, TimestampTzGetDatum(answered ? report->published->published_at : 0), !answered);
	for (int i = 0; i < NUM_CASES; i++)
		results_put(results, Int64GetDatum((int64) status.cases[i]));
	results_put(results, report->settings);
	put_unreadable(results, report, state == MONITOR_LIVE);
	results_put_nullable(results, Int32GetDatum(report->view.blocker), report->view.blocker == 0);
	results_put_text(results, state == MONITOR_LIVE && status.unreadable.rows > 0
								  ? unreadable_advice(status.unreadable.cause)
								  : NULL);
}

/* Counts and errors tell of rows, so row security hides a monitor from all but its owner. */
static bool
is_visible(const MonitorReport *report)
{
	if (!OidIsValid(report->relid))
		return superuser();
	return definition_is_readable(report->definition, report->relid) &&
		   (!row_security_applies(report->relid) || owns_relation(report->relid, GetUserId()));
}

Datum
cod3_monitors(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 26);
	Catalog catalog = catalog_open(NULL);
	List *definitions = definitions_in_database();
	MonitorReport *reports = palloc0((list_length(definitions) + 1) * sizeof(MonitorReport));

	for (int i = 0; i < list_length(definitions); i++)
	{
		const Definition *definition = list_nth(definitions, i);
		PublishedAnswer *published = published_read(definition);

		reports[i].definition = definition;
		reports[i].relid = definition->relid;
		reports[i].settings = definition_settings(definition);
		if (published != NULL && published->revision == definition->revision)
			reports[i].published = published;
	}
	catalog_close(&catalog);

	for (MonitorReport *report = reports; report->definition != NULL; report++)
	{
		if (!is_visible(report))
			continue;
		pool_ensure_served(definition_channel(report->definition));
		if (pool_is_available())
			report->view =
				pool_view_monitor(definition_channel(report->definition), &report->definition->id);
		put_report(results, report);
	}
	return (Datum) 0;
}
