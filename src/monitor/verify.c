/*
 * verify.c
 *	  Compares what a monitor has published with a recomputation.
 *
 * Writers need not pause.  One snapshot sees the table, a published answer, and in the queue just
 * the changes that the answer lacks; the table with those changes undone must give that answer.
 * That holds only if the monitor did not have to rebuild, so a sync comes before and after.
 */
#include "compat.h"

#include "utils/snapmgr.h"

#include "capture/changes.h"
#include "capture/queue.h"
#include "monitor/catalog.h"
#include "monitor/pipeline.h"
#include "monitor/reading.h"
#include "monitor/verify.h"
#include "pool/pool.h"
#include "rows/scan.h"

#define MAX_ATTEMPTS 5

typedef struct Verification
{
	Source *source;
	Layout *layout;
	Pipeline *pipeline;
	List *problems;
} Verification;

static void
undo_change(void *stream, Oid leaf, HeapTuple tuple, int copies)
{
	changes_accept(stream, leaf, tuple, -copies);
}

/* A window's sink passes over the changes that are outside the condition. */
static void
read_as_published(void *arg, Expr *condition)
{
	const Verification *verification = arg;
	Pipeline *pipeline = verification->pipeline;
	ChangeStream *stream;

	scan_rows(pipeline->scope, &(ScanRequest){pipeline->budget, .condition = condition},
			  pipeline_sink(pipeline));
	stream = changes_begin(verification->layout, pipeline->scope, pipeline->budget,
						   pipeline_sink(pipeline));
	queue_read(extension_require().queue, verification->layout->relid, undo_change, stream);
	changes_end(stream);
}

/* False if the queue has the insert of a row that the table lacks. */
static bool
recompute(Verification *verification, TimestampTz now)
{
	Source *source = verification->source;
	Identity identity = identity_assume(verification->layout->owner);
	Pipeline *pipeline = pipeline_create(source->budget, source->definition, source->rel);

	verification->pipeline = pipeline;
	pipeline_close_batch(pipeline, now, read_as_published, verification);
	identity_restore(&identity);
	return pipeline->discovery == NULL || discovery_settle(pipeline->discovery);
}

static void
note_difference(void *arg, const Answer *answer, const FieldWord *lhs, int rhs, bool unpublished)
{
	Verification *verification = arg;
	char *rule =
		rule_text(answer_names(answer, lhs), rhs < answer->nfields ? answer->fields[rhs] : NULL);

	verification->problems =
		lappend(verification->problems,
				psprintf(unpublished ? "%s holds, but is not published"
									 : "%s is published, but does not hold or is not minimal",
						 rule));
}

static void
compare_answers(Verification *verification, const Published *published)
{
	const Source *source = verification->source;
	Answer *expected = discovery_answer(verification->pipeline->discovery);
	Answer *answer = answer_create(published->fields);

	published_load(source->definition, source->budget, 0, answer->nfields, answer);
	if (!answers_have_same_fields(answer, expected))
		verification->problems =
			lappend(verification->problems, "the published fields are not those of the table");
	answer_compare(source->budget, answer, expected, note_difference, verification);
}

static void
compare_verdicts(Verification *verification)
{
	ListCell *cell;

	foreach(cell, verification->pipeline->watches)
	{
		const WatchCounter *counter = lfirst(cell);
		const Verdict *stored = watch_read_verdict(counter->watch);
		Verdict expected = watch_counter_verdict(counter);

		if (!watch_is_on_schema(counter->watch) &&
			(stored == NULL || stored->known != expected.known ||
			 (expected.known &&
			  (stored->holds != expected.holds || stored->error != expected.error))))
			verification->problems =
				lappend(verification->problems,
						psprintf("watch \"%s\" has the wrong verdict", counter->watch->name));
	}
}

/* Notes the problems that one snapshot shows.  "now" is where the monitor's window ended. */
static void
check_snapshot(Verification *verification, TimestampTz now)
{
	Source *source = verification->source;
	Published *published;
	Catalog catalog;
	bool consistent;

	verification->layout =
		layout_lock(source->scope->relid, extension_require().capture_function, true);
	catalog = catalog_open(GetActiveSnapshot());
	source->definition->watches = watches_of(&source->definition->id);
	catalog_close(&catalog);
	consistent = recompute(verification, now);

	catalog = catalog_open(GetActiveSnapshot());
	published = reading_published(source);
	if (published == NULL)
		verification->problems = list_make1("nothing is published");
	else if (!consistent)
		verification->problems = list_make1("the queue has changes that the table does not");
	else
	{
		if (source->definition->fds)
			compare_answers(verification, published);
		compare_verdicts(verification);
	}
	catalog_close(&catalog);
	PopActiveSnapshot();
}

/* Returns false if the comparison tells nothing, because the monitor changed under it. */
static bool
try_to_verify(Oid relid, const char *monitor, bool last_attempt, List **problems)
{
	Verification verification = {0};
	const Definition *definition;
	MonitorStatus before;
	MonitorStatus after;
	bool by_clock;

	reading_sync(relid, monitor);
	verification.source = source_open(relid, monitor, NULL);
	definition = verification.source->definition;
	if (definition == NULL)
	{
		source_close(verification.source);
		return false;
	}
	before = pool_view_monitor(relid, &definition->id).status;
	check_snapshot(&verification, before.now);
	reading_sync(relid, monitor);
	after = pool_view_monitor(relid, &definition->id).status;

	/* The count of rows is not published with the answer, so it can be checked only at rest. */
	*problems = verification.problems;
	if (after.changes == before.changes && after.rows == before.rows &&
		verification.pipeline->rows != after.rows)
		*problems = lappend(*problems, psprintf("the monitor has %lld rows, but the table has %lld",
												(long long) after.rows,
												(long long) verification.pipeline->rows));
	source_close(verification.source);

	/* A round between the look at the status and the snapshot may have moved a window's end. */
	by_clock = definition->window.has_size;
	return before.state == MONITOR_LIVE && after.rebuilds == before.rebuilds &&
		   after.revision == before.revision && (*problems == NIL || !by_clock || last_attempt);
}

/* Returns a C string for each problem. */
List *
verify_monitor(Oid relid, const char *monitor)
{
	List *problems;

	require_some_readable_column(relid);
	refuse_under_row_security(relid, "verify a monitor");
	for (int attempt = 1; attempt <= MAX_ATTEMPTS; attempt++)
		if (try_to_verify(relid, monitor, attempt == MAX_ATTEMPTS, &problems))
			return problems;
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("could not verify the monitor, because it keeps rebuilding"),
			errhint("Try again when the table's definition is at rest and its queue has room."));
}
