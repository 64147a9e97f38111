/*
 * publish.c
 *	  Writes a monitor's answer, history and verdicts, or its error, where readers find them.
 *
 * Everything is compared with what is stored, not with what the worker remembers.  So a monitor
 * whose answer stands still writes no WAL, and a rebuild records only real differences.
 */
#include "compat.h"

#include "utils/timestamp.h"

#include "store/catalog.h"
#include "store/redaction.h"
#include "store/slides.h"
#include "worker/publish.h"

/* History also grows old while nothing happens. */
#define PRUNE_INTERVAL_MS 60000

/* Roughly what rewriting one small row leaves for a vacuum. */
#define SMALL_ROW_BYTES 200

static bool
answer_may_differ(const Pipeline *pipeline, const PublishedMarks *marks)
{
	return marks->census_version != census_version(pipeline->census) ||
		   (pipeline->discovery != NULL &&
			discovery_has_changed(pipeline->discovery, &marks->answer));
}

static bool
verdicts_may_differ(const Pipeline *pipeline, const PublishedMarks *marks)
{
	return pipeline->watches != NIL &&
		   (marks->census_version == 0 || marks->rows_version != pipeline->version);
}

bool
publish_is_needed(const Pipeline *pipeline, const PublishedMarks *marks)
{
	ListCell *cell;

	foreach(cell, pipeline->stages)
		if (((const Stage *) lfirst(cell))->must_publish(lfirst(cell)))
			return true;
	if (pipeline->recorder != NULL && pipeline->recorder->records != NIL)
		return true;
	return answer_may_differ(pipeline, marks) || verdicts_may_differ(pipeline, marks) ||
		   GetCurrentTimestamp() >= marks->prune_at;
}

/* To be called once the transaction that published has committed. */
void
publish_committed(const Pipeline *pipeline, PublishedMarks *marks)
{
	ListCell *cell;

	foreach(cell, pipeline->stages)
		((Stage *) lfirst(cell))->committed(lfirst(cell));
	if (pipeline->recorder != NULL)
		recorder_committed(pipeline->recorder);
	if (pipeline->discovery != NULL)
		discovery_mark(pipeline->discovery, &marks->answer);
	marks->census_version = census_version(pipeline->census);
	marks->rows_version = pipeline->version;
	marks->prune_at = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), PRUNE_INTERVAL_MS);
}

static Published
describe_pipeline(const Definition *definition, const Pipeline *pipeline)
{
	Published published = {
		.revision = definition->revision,
		.published_at = GetCurrentTimestamp(),
		.attnums = pipeline->attnums,
		.columns = column_names(definition_relid(definition), pipeline->attnums),
		.rows = pipeline->rows,
		.fds = NO_DISCOVERY,
	};

	if (pipeline->discovery != NULL)
	{
		published.fields = discovery_fields(pipeline->discovery);
		published.fds = (int64) engine_stats(pipeline->discovery->engine).dependencies;
	}
	return published;
}

/* Returns about how many bytes it wrote, and in *novelty what publish_schema returned. */
static int64
publish_answer(const Definition *definition, const Pipeline *pipeline, const PublishedMarks *marks,
			   char **novelty)
{
	Published *stored = published_read(definition);
	bool first = stored == NULL || stored->rows == NEVER_ANSWERED;
	const Published *before = first ? &(Published){0} : stored;
	Published after = describe_pipeline(definition, pipeline);
	int64 written;
	Draft draft;

	published_require_format(definition);
	draft_begin(&draft);
	written = publish_dependencies(definition, pipeline->discovery, &marks->answer, before, &draft);
	if (marks->census_version != census_version(pipeline->census))
		*novelty = publish_schema(definition, pipeline->census, &draft);

	/* While there was no discovery, history knew no dependencies, and must not claim none held. */
	if (before->fds == NO_DISCOVERY && after.fds != NO_DISCOVERY)
		history_forget(definition);
	if (first || draft.nchanges > 0 || draft.schema_changes != NIL ||
		(before->fds == NO_DISCOVERY) != (after.fds == NO_DISCOVERY) ||
		!same_names(before->fields, after.fields) || !bms_equal(before->attnums, after.attnums) ||
		!same_names(before->columns, after.columns))
		written += history_append(definition, &draft, before, &after);

	if (written > 0 || before->revision != after.revision || before->error != NULL)
		published_store(definition, &after);
	return written;
}

/* A monitor that has lost its slide loses its records too. */
static int64
publish_slides(const Definition *definition, const Pipeline *pipeline, const PublishedMarks *marks)
{
	int64 written;

	if (pipeline->recorder == NULL)
	{
		if (marks->census_version == 0)
			slides_forget(definition);
		return 0;
	}
	written = recorder_publish(pipeline->recorder, definition);
	slides_prune(definition);
	return written;
}

/* Returns about how many bytes it wrote. */
int64
publish_pipeline(const Definition *definition, const Pipeline *pipeline,
				 const PublishedMarks *marks)
{
	char *novelty = NULL;
	int64 written = 0;
	ListCell *cell;

	if (answer_may_differ(pipeline, marks))
		written = publish_answer(definition, pipeline, marks, &novelty);
	if (written > 0 || GetCurrentTimestamp() >= marks->prune_at)
		history_prune(definition);
	if (marks->prune_at == 0 && !definition->clean)
		catalog_query("DELETE FROM cod3.repair WHERE monitor = $1",
					  uuid_parameter(&definition->id));

	foreach(cell, verdicts_may_differ(pipeline, marks) ? pipeline->watches : NIL)
	{
		const WatchCounter *counter = lfirst(cell);
		Verdict verdict = watch_counter_verdict(
			counter, &(MonitorFacts){pipeline->rows, novelty, pipeline->attnums});

		watch_publish_verdict(counter->watch, &verdict);
		written += verdict.reason != NULL ? SMALL_ROW_BYTES : 0;
	}
	foreach(cell, pipeline->stages)
		written += ((Stage *) lfirst(cell))->publish(lfirst(cell), definition);
	return written + publish_slides(definition, pipeline, marks);
}

void
publish_unknown_verdicts(const Definition *definition, const char *reason)
{
	Verdict unknown = {.reason = pstrdup(reason)};
	ListCell *cell;

	foreach(cell, definition->watches)
		watch_publish_verdict(lfirst(cell), &unknown);
}

/* The last answer stays in place, for the next one to be compared with. */
void
publish_error(const Definition *definition, const ErrorData *error)
{
	published_store_error(definition, error);
	publish_unknown_verdicts(definition, "the monitor has failed");
}
