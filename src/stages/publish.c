/*
 * publish.c
 *	  Writes what a monitor's stages have found, or its error, where readers find it.
 *
 * Everything is compared with what is stored, not with what the worker remembers.  So a monitor
 * whose answer stands still writes no WAL, and a rebuild records only real differences.
 *
 * The stages that are part of the answer come first, and share one row of cod3.answer and one entry
 * in the history.  The others follow, and each writes a table of its own.
 */
#include "compat.h"

#include "utils/timestamp.h"

#include "stages/publish.h"
#include "stages/stage_list.h"
#include "store/incident.h"
#include "store/redaction.h"

/* History also grows old while nothing happens. */
#define PRUNE_INTERVAL_MS 60000

/* Have any of the stages news, either of those in the answer or of the others? */
static bool
has_news(const Pipeline *pipeline, bool in_answer)
{
	ListCell *cell;

	foreach(cell, pipeline->filled.stages)
	{
		const Stage *stage = lfirst(cell);
		const StageKind *kind = stage->kind;

		if (kind->in_answer == in_answer &&
			(!stage->is_published ||
			 (kind->has_news != NULL && kind->has_news(stage, pipeline->filled.rows_changed))))
			return true;
	}
	return !pipeline->is_published;
}

bool
publish_is_due(const Pipeline *pipeline)
{
	return has_news(pipeline, true) || has_news(pipeline, false) ||
		   GetCurrentTimestamp() >= pipeline->prune_at;
}

/* To be called once the transaction that published has committed. */
void
publish_committed(Pipeline *pipeline)
{
	ListCell *cell;

	foreach(cell, pipeline->filled.stages)
	{
		Stage *stage = lfirst(cell);

		if (stage->kind->committed != NULL)
			stage->kind->committed(stage);
		stage->is_published = true;
	}
	pipeline->is_published = true;
	pipeline->filled.rows_changed = false;
	pipeline->prune_at = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), PRUNE_INTERVAL_MS);
}

static bool
is_requested(const List *requests, const StageKind *kind)
{
	ListCell *cell;

	foreach(cell, requests)
		if (((const StageRequest *) lfirst(cell))->kind == kind)
			return true;
	return false;
}

/* A stage that is only waiting to be filled is not absent, so it is the definition that tells. */
static void
publish_absences(PublishState *state, bool in_answer)
{
	List *requests = stage_requests(state->definition);

	for (const StageKind *const *kind = stage_kinds; *kind != NULL; kind++)
		if ((*kind)->in_answer == in_answer && (*kind)->publish_absence != NULL &&
			!is_requested(requests, *kind))
			(*kind)->publish_absence(state);
}

static void
publish_stages(const Pipeline *pipeline, PublishState *state, bool in_answer)
{
	ListCell *cell;

	if (!pipeline->is_published)
		publish_absences(state, in_answer);
	foreach(cell, pipeline->filled.stages)
	{
		Stage *stage = lfirst(cell);

		if (stage->kind->in_answer == in_answer && stage->kind->publish != NULL)
			stage->kind->publish(stage, state);
	}
}

static bool
needs_history_entry(const PublishedAnswer *before, const PublishedAnswer *after, const Draft *draft)
{
	return draft->nchanges > 0 || draft->schema_changes != NIL ||
		   (before->fds == NO_DISCOVERY) != (after->fds == NO_DISCOVERY) ||
		   !same_names(before->fields, after->fields) ||
		   !bms_equal(before->attnums, after->attnums) ||
		   !same_names(before->columns, after->columns);
}

static void
publish_answer(const Pipeline *pipeline, PublishState *state)
{
	const Definition *definition = state->definition;
	const PublishedAnswer *stored = published_read(definition);
	bool first = stored == NULL || stored->rows == NEVER_ANSWERED;
	const PublishedAnswer *before = first ? palloc0(sizeof(PublishedAnswer)) : stored;
	PublishedAnswer *after = &state->after;

	published_require_format(definition);
	state->before = before;
	*after = (PublishedAnswer){
		.revision = definition->revision,
		.published_at = GetCurrentTimestamp(),
		.attnums = pipeline->attnums,
		.columns = column_names(definition->relid, pipeline->attnums),
		.rows = state->rows,
		.fds = NO_DISCOVERY,
	};
	draft_begin(&state->draft);
	publish_stages(pipeline, state, true);

	/* While there was no discovery, history knew no dependencies, and must not claim none held. */
	if (before->fds == NO_DISCOVERY && after->fds != NO_DISCOVERY)
		history_delete_all(definition);
	if (first || needs_history_entry(before, after, &state->draft))
		state->written += history_append(definition, &state->draft, before, after);
	if (state->written > 0 || before->revision != after->revision || before->error != NULL)
		published_store(definition, after);
}

/* Returns about how many bytes it wrote. */
int64
publish_pipeline(Pipeline *pipeline, const Definition *definition)
{
	PublishState state = {definition, pipeline->attnums, pipeline->filled.rows,
						  pipeline->filled.rows_changed};

	Assert(pipeline->may_publish);
	if (has_news(pipeline, true))
		publish_answer(pipeline, &state);
	if (state.written > 0 || GetCurrentTimestamp() >= pipeline->prune_at)
	{
		history_prune(definition);
		if (definition->watches != NIL)
			incidents_prune(&definition->id);
	}
	publish_stages(pipeline, &state, false);
	return state.written;
}

/* Has the stages whose results can be withdrawn publish them again. */
void
publish_note_withdrawal(Pipeline *pipeline)
{
	ListCell *cell;

	foreach(cell, pipeline->filled.stages)
	{
		Stage *stage = lfirst(cell);

		stage->is_published &= stage->kind->publish_doubt == NULL;
	}
}

/* The last answer stays in place, for the next one to be compared with. */
void
publish_error(const Definition *definition, const ErrorData *error)
{
	published_store_error(definition, error);
	for (const StageKind *const *kind = stage_kinds; *kind != NULL; kind++)
		if ((*kind)->publish_doubt != NULL)
			(*kind)->publish_doubt(definition, "the monitor has failed");
}

/* Deletes what a monitor has published, so that all is written anew.  "pipeline" may be NULL. */
void
publish_forget(Pipeline *pipeline, const Definition *definition)
{
	ListCell *cell;

	published_delete_all(definition);
	if (pipeline == NULL)
		return;
	pipeline->is_published = false;
	foreach(cell, pipeline->filled.stages)
		((Stage *) lfirst(cell))->is_published = false;
}
