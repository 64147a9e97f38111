/*
 * pipeline_setup.c
 *	  Creates a pipeline, and gives it the stages that its definition asks for.
 */
#include "compat.h"

#include "capture/changes.h"
#include "rows/leaves.h"
#include "stages/pipeline.h"

/* Puts the extras of a group's stages after the values of a scope. */
static void
lay_out_group(Pipeline *pipeline, StageGroup *group, const Scope *before)
{
	MemoryContext caller = MemoryContextSwitchTo(pipeline->budget->context);
	int own = list_length(pipeline->scope->extras);
	ListCell *cell;

	list_free(group->scope.extras);
	group->budget = pipeline->budget;
	group->scope = *before;
	group->scope.extras = list_copy(before->extras);
	foreach(cell, group->stages)
	{
		Stage *stage = lfirst(cell);

		stage->first_extra = scope_width(&group->scope);
		for (int i = 0; i < stage->nextras; i++)
			scope_add_extra(&group->scope, list_nth(stage->scope.extras, own + i));
	}
	group->values =
		budget_resize(pipeline->budget, group->values, scope_width(&group->scope) * sizeof(Datum));
	group->nulls = budget_resize(pipeline->budget, group->nulls, scope_width(&group->scope));
	MemoryContextSwitchTo(caller);
}

static ExpressionGuard *
guard_in(const Budget *budget, List *expressions)
{
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	ExpressionGuard *guard = expression_guard_create(expressions);

	MemoryContextSwitchTo(caller);
	return guard;
}

/* The pipeline has no stages until pipeline_follow, and is freed with the budget. */
Pipeline *
pipeline_create(Budget *budget, const Definition *definition, Relation rel)
{
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	Pipeline *pipeline = palloc0(sizeof(Pipeline));
	Scope *scope = definition_scope(definition, rel);

	scope->all_rows = true;
	scope_share_paths(scope, budget);
	pipeline->budget = budget;
	pipeline->scope = scope;
	pipeline->attnums = scope_attnums(scope);
	pipeline->guard = guard_in(budget, lappend(list_copy(scope->extras), scope->filter));
	MemoryContextSwitchTo(caller);
	return pipeline;
}

static Stage *
create_stage(const Pipeline *pipeline, const StageKind *kind, const StageSetup *setup)
{
	Budget *budget = budget_within(pipeline->budget);
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	Stage *stage = palloc0(kind->size);

	Assert(kind->size >= sizeof(Stage));
	*stage = (Stage){kind, budget, *pipeline->scope};
	stage->scope.extras = list_copy(pipeline->scope->extras);
	kind->start(stage, setup);
	Assert(kind->input != INPUT_NONE || stage->sink.accept == NULL);
	stage->nextras = scope_width(&stage->scope) - scope_width(pipeline->scope);
	MemoryContextSwitchTo(caller);
	return stage;
}

static bool
is_outdated(const Stage *stage, Oid owner)
{
	return (stage->guard != NULL && expression_guard_tripped(stage->guard, owner)) ||
		   (stage->kind->is_outdated != NULL && stage->kind->is_outdated(stage, owner));
}

/* As when a function behind its extras has been redefined.  If so, pipeline_follow replaces it. */
bool
pipeline_has_outdated_stage(const Pipeline *pipeline, Oid owner)
{
	ListCell *cell;

	foreach(cell, pipeline_stages(pipeline))
		if (is_outdated(lfirst(cell), owner))
			return true;
	return false;
}

/* If a stage still serves one of the requests, removes that from the list and returns true. */
static bool
claim_request(const Stage *stage, List **requests)
{
	ListCell *cell;

	foreach(cell, *requests)
	{
		const StageRequest *request = lfirst(cell);

		if (request->kind == stage->kind &&
			(stage->kind->has_subject == NULL || stage->kind->has_subject(stage, request->subject)))
		{
			*requests = list_delete_cell(*requests, cell);
			return true;
		}
	}
	return false;
}

/* Keeps those of a group's stages that serve a request, and takes their requests off the list. */
static void
drop_unwanted_stages(StageGroup *group, List **requests, int changed_settings, Oid owner)
{
	/* From the last, so that taking extras out of the window moves none that have yet to go. */
	for (int i = list_length(group->stages) - 1; i >= 0; i--)
	{
		Stage *stage = list_nth(group->stages, i);

		if ((stage->kind->settings & changed_settings) == 0 && !is_outdated(stage, owner) &&
			claim_request(stage, requests))
			continue;
		if (group->window != NULL && stage->nextras > 0)
			window_drop_values(group->window, stage->first_extra, stage->nextras);
		group->stages = list_delete_nth_cell(group->stages, i);
		budget_release(stage->budget);
	}
}

static void
add_waiting_stages(Pipeline *pipeline, const List *requests, StageSetup setup)
{
	ListCell *cell;

	foreach(cell, requests)
	{
		const StageRequest *request = lfirst(cell);
		MemoryContext caller;
		Stage *stage;

		setup.subject = request->subject;
		setup.earlier = pipeline_stages(pipeline);
		stage = create_stage(pipeline, request->kind, &setup);
		caller = MemoryContextSwitchTo(pipeline->budget->context);
		pipeline->waiting.stages = lappend(pipeline->waiting.stages, stage);
		MemoryContextSwitchTo(caller);
	}
}

static void
note_columns(Pipeline *pipeline, Relation rel)
{
	const Scope *widest = &pipeline->waiting.scope;
	Bitmapset *stored = changes_stored_columns(widest, rel);
	MemoryContext caller = MemoryContextSwitchTo(pipeline->budget->context);

	bms_free(pipeline->stored_attnums);
	pipeline->stored_attnums = bms_copy(stored);
	MemoryContextSwitchTo(caller);
	pipeline->reads_other_columns = !bms_equal(pipeline->attnums, scope_attnums(widest));
}

/*
 * Makes the stages match some of a definition's requests, and uses up that list.  The definition
 * must be about the same rows as the one that the pipeline was created for.  "changed_settings" has
 * the CONCERNS_ bits of what else differs since the last call.  After an error the pipeline is of
 * no use.
 */
void
pipeline_follow(Pipeline *pipeline, const Definition *definition, List *requests,
				int changed_settings, Relation rel)
{
	int own = list_length(pipeline->scope->extras);
	ListCell *cell;

	Assert((changed_settings & CONCERNS_ROWS) == 0);
	Assert(pipeline->waiting.window == NULL && pipeline->waiting.rows == 0);
	pipeline->reads_other_columns = false;
	drop_unwanted_stages(&pipeline->filled, &requests, changed_settings, rel->rd_rel->relowner);
	drop_unwanted_stages(&pipeline->waiting, &requests, changed_settings, rel->rd_rel->relowner);
	if (!stage_group_has_input(&pipeline->filled, INPUT_WINDOW))
		stage_group_drop_window(&pipeline->filled);
	add_waiting_stages(pipeline, requests, (StageSetup){definition, .rel = rel});
	lay_out_group(pipeline, &pipeline->filled, pipeline->scope);
	lay_out_group(pipeline, &pipeline->waiting, &pipeline->filled.scope);
	note_columns(pipeline, rel);

	pipeline->is_complete = pipeline->waiting.stages == NIL;
	pipeline->may_publish = pipeline->is_built;
	pipeline->is_published = false;
	foreach(cell, pipeline->waiting.stages)
	{
		Stage *stage = lfirst(cell);

		pipeline->may_publish &= stage->may_start_late;
		if (stage->nextras > 0 && stage->guard == NULL)
			stage->guard = guard_in(stage->budget, list_copy_tail(stage->scope.extras, own));
	}
}
