/*
 * verify.c
 *	  Compares what a monitor has published with a recomputation.
 *
 * Writers need not pause.  The worker exports the snapshot in which it read the table for its
 * answer, and the recomputation reads the table in the same one.  The verifier's own snapshot is
 * older, and so keeps the rows from being vacuumed.
 */
#include "compat.h"

#include "utils/snapmgr.h"

#include "capture/layout.h"
#include "readers/answer_reader.h"
#include "readers/freshness.h"
#include "readers/verify.h"
#include "readers/verify_references.h"
#include "stages/pipeline.h"
#include "stages/stage_list.h"
#include "store/catalog.h"
#include "store/exported_snapshot.h"
#include "store/watch.h"

#define MAX_ATTEMPTS 5

typedef struct Verification
{
	Source *source;
	Definition *definition;
	List *problems;
	bool skips_watches;
} Verification;

/*
 * The recomputation runs in the caller's session, where messages and errors can quote what it
 * reads. So it must read only what the caller may.  The repair log, which needs the table's key, is
 * never compared.
 */
static List *
readable_requests(Verification *verification)
{
	const Definition *definition = verification->definition;
	List *readable = NIL;
	ListCell *cell;

	foreach(cell, stage_requests(definition))
	{
		StageRequest *request = lfirst(cell);

		if (request->kind == &watch_stage_kind &&
			!(watch_is_readable(request->subject, definition->relid) &&
			  watch_parent_is_readable(request->subject)))
			verification->skips_watches = true;
		else if (request->kind != &repair_stage_kind)
			readable = lappend(readable, request);
	}
	return readable;
}

/* Builds the monitor's stages as a worker would. */
static Pipeline *
recompute(Verification *verification, const ExportedSnapshot *exported)
{
	const Source *source = verification->source;
	List *requests = readable_requests(verification);
	Identity identity = identity_assume(source->rel->rd_rel->relowner);
	Pipeline *pipeline;

	PushActiveSnapshot(exported->snapshot);
	pipeline = pipeline_create(source->budget, verification->definition, source->rel);
	pipeline_follow(pipeline, verification->definition, requests, 0, source->rel);
	pipeline_fill(pipeline, exported->now);
	pipeline_admit_waiting(pipeline);
	PopActiveSnapshot();
	identity_restore(&identity);
	pipeline_settle(pipeline);
	return pipeline;
}

/* Returns false if the active snapshot sees no answer with an exported snapshot. */
static bool
check_published(Verification *verification)
{
	Definition *definition = verification->definition;
	Catalog catalog = catalog_open(GetActiveSnapshot());
	PublishedAnswer *published = current_publication(definition);
	ExportedSnapshot exported;
	Pipeline *pipeline;
	bool found = published != NULL && exported_snapshot_read(definition, &exported);

	definition->watches = watches_of(&definition->id);
	catalog_close(&catalog);
	if (!found)
		return false;
	pipeline = recompute(verification, &exported);

	catalog = catalog_open(GetActiveSnapshot());
	verification->problems = pipeline_verify(pipeline, definition, published);
	catalog_close(&catalog);
	if (pipeline_rows(pipeline) != exported.rows)
		verification->problems =
			lappend(verification->problems,
					psprintf("the monitor has %lld rows, but the table has %lld",
							 (long long) exported.rows, (long long) pipeline_rows(pipeline)));
	return true;
}

static const StringInfoData *
present_leaves(Channel channel)
{
	const Layout *layout = layout_lock(channel, extension_require().capture_function, true);

	PopActiveSnapshot();
	return &layout->leaves;
}

/* Returns false if the comparison tells nothing, because the monitor or table changed under it. */
static bool
try_to_verify(Verification *verification)
{
	const Definition *definition = verification->definition;
	Channel channel = definition_channel(definition);
	const StringInfoData *leaves = present_leaves(channel);
	bool told;

	ask_for_exported_snapshots(definition);
	sync_monitor(channel.relid, definition->name);
	PushActiveSnapshot(GetLatestSnapshot());
	told = check_published(verification);
	PopActiveSnapshot();
	return told && bytes_are_equal(leaves, present_leaves(channel));
}

/* Returns a C string for each problem. */
List *
verify_monitor(Oid relid, const char *monitor)
{
	require_some_readable_column(relid);
	refuse_under_row_security(relid, "verify a monitor");
	for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++)
	{
		Verification verification = {0};
		bool told;

		/* The first wait may be for a build, and should hold no lock. */
		sync_monitor(relid, monitor);
		verification.source = source_open_monitored_rows(relid, monitor, &verification.definition);
		told = verification.definition != NULL && try_to_verify(&verification);
		source_close(verification.source);
		if (told && verification.skips_watches)
			ereport(
				NOTICE, errmsg("skipping the watches that use columns that you may not read"),
				errhint(
					"To verify those too, call this as a role that has SELECT on the whole table."));
		if (told && verification.definition->refs)
			return list_concat(verification.problems, verify_references(verification.definition));
		if (told)
			return verification.problems;
	}
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("could not verify the monitor, because it or its table keeps changing"),
			errhint("Try again when the definitions of both are at rest."));
}
