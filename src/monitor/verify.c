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
#include "monitor/reading.h"
#include "monitor/verify.h"
#include "pool/pool.h"

#define MAX_ATTEMPTS 5

static void
undo_change(void *stream, Oid leaf, HeapTuple tuple, int copies)
{
	changes_accept(stream, leaf, tuple, -copies);
}

/* NULL if the queue has the insert of a row that the table lacks. */
static Discovery *
recompute(Source *source, const Layout *layout, Oid queue)
{
	DiscoveryOptions options = definition_options(source->definition);
	Discovery *discovery = discovery_create(source->budget, source->scope, &options);
	ChangeStream *stream;
	Identity identity;

	source_scan(source, discovery_sink(discovery));
	identity = identity_assume(layout->owner);
	stream = changes_begin(layout, source->scope, source->budget, discovery_sink(discovery));
	queue_read(queue, layout->relid, undo_change, stream);
	changes_end(stream);
	identity_restore(&identity);
	discovery_close_batch(discovery);
	return discovery_settle(discovery) ? discovery : NULL;
}

static List *
compare_answers(const Answer *published, const Answer *expected)
{
	List *problems = NIL;

	if (!answers_have_same_fields(published, expected))
		return list_make1("the published fields are not those of the table");
	for (int rhs = 0; rhs <= expected->nfields; rhs++)
	{
		SetListMerge merge = {&published->left_sides[rhs], &expected->left_sides[rhs]};
		const FieldWord *lhs;
		bool was_published;

		while ((lhs = set_list_next_difference(&merge, &was_published)) != NULL)
			problems = lappend(problems,
							   psprintf(was_published
											? "%s is published, but does not hold or is not minimal"
											: "%s holds, but is not published",
										answer_rule_text(expected, lhs, rhs)));
	}
	return problems;
}

/* Returns the problems that one snapshot shows, and in *rows how many rows there should be. */
static List *
check_snapshot(Source *source, int64 *rows)
{
	Extension extension = extension_require();
	Layout *layout = layout_lock(source->scope->relid, extension.capture_function, true);
	Discovery *discovery = recompute(source, layout, extension.queue);
	Catalog catalog = catalog_open(GetActiveSnapshot());
	Published *published = reading_published(source);
	List *problems;

	if (published == NULL)
		problems = list_make1("nothing is published");
	else if (discovery == NULL)
		problems = list_make1("the queue has changes that the table does not");
	else
	{
		problems = compare_answers(
			published_answer(source->definition, published, source->budget, 0, MAX_FIELDS),
			discovery_answer(discovery));
		*rows = engine_stats(discovery->engine).rows;
	}
	catalog_close(&catalog);
	PopActiveSnapshot();
	return problems;
}

/* Returns false if the monitor rebuilt meanwhile, so that the comparison tells nothing. */
static bool
try_to_verify(Oid relid, const char *monitor, List **problems)
{
	Source *source;
	MonitorStatus before;
	MonitorStatus after;
	int64 rows = -1;

	reading_sync(relid, monitor);
	source = source_open(relid, monitor, NULL);
	if (source->definition == NULL)
	{
		source_close(source);
		return false;
	}
	before = pool_view_monitor(relid, &source->definition->id).status;
	*problems = check_snapshot(source, &rows);
	reading_sync(relid, monitor);
	after = pool_view_monitor(relid, &source->definition->id).status;
	source_close(source);

	/* The count of rows is not published with the answer, so it can be checked only at rest. */
	if (rows >= 0 && after.changes == before.changes && after.rows == before.rows &&
		rows != after.rows)
		*problems = lappend(*problems, psprintf("the monitor has %lld rows, but the table has %lld",
												(long long) after.rows, (long long) rows));
	return before.state == MONITOR_LIVE && after.rebuilds == before.rebuilds &&
		   after.revision == before.revision;
}

/* Returns a C string for each problem. */
List *
verify_monitor(Oid relid, const char *monitor)
{
	List *problems;

	require_some_readable_column(relid);
	if (row_security_applies(relid))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("cannot verify a monitor while row security hides rows"),
				errhint("Call this as a role that bypasses row security on the table."));
	for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++)
		if (try_to_verify(relid, monitor, &problems))
			return problems;
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("could not verify the monitor, because it keeps rebuilding"),
			errhint("Try again when the table's definition is at rest and its queue has room."));
}
