/*
 * pipeline.c
 *	  Passes a monitor's rows through its window, and on to its stages.
 *
 * With "each", the window holds the table's rows, and the stages get their elements.
 *
 * A stage is either filled or waiting.  The filled ones hold exactly the rows that the last round's
 * snapshot saw, and they alone get captured changes.  A round takes these steps:
 *
 * 1. If the definition has changed, pipeline_follow drops the stages that it no longer asks for and
 *    creates the new ones, which wait.  This comes first, since a dropped filter must not run
 *    again.
 * 2. The changes go into pipeline_sink, and pipeline_close_batch moves the window.  The filled
 *    stages are now level with the round's snapshot.
 * 3. pipeline_fill gives the waiting stages the rows of that same snapshot, and no filled stage
 *    sees them.  So each change reaches each stage once, either as a change or as one of those
 *    rows.
 * 4. pipeline_admit_waiting makes them filled stages.  If step 3 was interrupted,
 *    pipeline_drop_waiting undoes it instead, and the filled stages have lost nothing.
 *
 * A first build is the same thing with no filled stage.
 *
 * A stage may need extras in each row, such as the result of a watch's filter.  The pipeline's rows
 * have the monitor's own values and then the extras of each filled stage in turn, and the window
 * stores them so, because it must send them again when they expire.  A waiting stage's extras are
 * never computed for a change, since capture may not yet cover the columns that they read.  When
 * such a stage is filled, the window therefore has to read its rows again.
 */
#include "compat.h"

#include "capture/changes.h"
#include "rows/elements.h"
#include "rows/leaves.h"
#include "rows/scan.h"
#include "stages/pipeline.h"

/* The "read" of a TableReader, with the active snapshot. */
typedef struct TableScan
{
	const Scope *scope;
	Budget *budget;
	RowSink sink;
} TableScan;

static void
scan_table(void *arg, Expr *condition)
{
	const TableScan *scan = arg;

	scan_rows(scan->scope, &(ScanRequest){scan->budget, .condition = condition}, scan->sink);
}

/* The same for a stage's sink, which may take elements. */
static void
scan_for_stage(void *arg, Expr *condition)
{
	const Stage *stage = arg;
	ElementSink elements = {&stage->scope, stage->budget, stage->sink};

	scan_table(&(TableScan){&stage->scope, stage->budget, element_sink(&elements)}, condition);
}

static List *
all_stages(const Pipeline *pipeline)
{
	return list_concat_copy(pipeline->filled.stages, pipeline->waiting.stages);
}

static bool
has_input(const List *stages, StageInput input)
{
	ListCell *cell;

	foreach(cell, stages)
		if (((const Stage *) lfirst(cell))->kind->input == input)
			return true;
	return false;
}

/*
 * It is the same Row for every stage, so that they share what has been decoded.  "has_own" tells
 * whether the group's arrays have the row's own values from an earlier stage.
 */
static void
send_with_extras(StageGroup *group, const Stage *stage, Row *row, int64 copies, bool *has_own)
{
	int own = scope_width(&stage->scope) - stage->nextras;
	const Datum *values = row->values;
	const bool *nulls = row->nulls;

	if (stage->first_extra != own)
	{
		if (!*has_own)
		{
			memcpy(group->values, values, own * sizeof(Datum));
			memcpy(group->nulls, nulls, own);
			*has_own = true;
		}
		for (int i = 0; i < stage->nextras; i++)
		{
			group->values[own + i] = values[stage->first_extra + i];
			group->nulls[own + i] = nulls[stage->first_extra + i];
		}
		row->values = group->values;
		row->nulls = group->nulls;
	}
	sink_accept(stage->sink, row, copies);
	row->values = values;
	row->nulls = nulls;
}

static inline void
send_to_stages(StageGroup *group, StageInput input, Row *row, int64 copies)
{
	bool has_own = false;
	ListCell *cell;

	foreach(cell, group->stages)
	{
		const Stage *stage = lfirst(cell);

		if (stage->kind->input != input || stage->sink.accept == NULL)
			continue;
		if (stage->nextras == 0)
			sink_accept(stage->sink, row, copies);
		else
			send_with_extras(group, stage, row, copies, &has_own);
	}
}

static inline void
accept_stage_row(void *arg, Row *row, int64 copies)
{
	StageGroup *group = arg;

	group->rows += copies;
	group->rows_changed = true;
	send_to_stages(group, INPUT_WINDOW, row, copies);
}

static void
accept_window_row(void *arg, Row *row, int64 copies)
{
	StageGroup *group = arg;

	group->table_rows += copies;
	if (group->scope.each == NULL)
		accept_stage_row(group, row, copies);
	else
	{
		ElementSink elements = {&group->scope, group->budget, {accept_stage_row, group}};

		sink_accept(element_sink(&elements), row, copies);
	}
}

/* Takes the rows that have got past the window, or all rows if the monitor has none. */
static RowSink
window_output(StageGroup *group)
{
	return (RowSink){accept_window_row, group};
}

static void
accept_change(void *arg, Row *row, int64 copies)
{
	StageGroup *group = arg;

	send_to_stages(group, INPUT_TABLE, row, copies);
	if (group->window != NULL)
		sink_accept(window_sink(group->window), row, copies);
	else if (group->scope.window == NULL)
		accept_window_row(group, row, copies);
}

/* Takes changes, as rows of the filled stages' scope. */
RowSink
pipeline_sink(Pipeline *pipeline)
{
	Assert(pipeline->is_built);
	return (RowSink){accept_change, &pipeline->filled};
}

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

static void
drop_window(StageGroup *group)
{
	if (group->window_budget != NULL)
		budget_release(group->window_budget);
	group->window_budget = NULL;
	group->window = NULL;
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

	foreach(cell, all_stages(pipeline))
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
		setup.earlier = all_stages(pipeline);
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
	if (!has_input(pipeline->filled.stages, INPUT_WINDOW))
		drop_window(&pipeline->filled);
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

static void
close_stages(StageGroup *group, TimestampTz now, bool awaited)
{
	ListCell *cell;

	foreach(cell, group->stages)
	{
		Stage *stage = lfirst(cell);
		Batch batch = {{scan_for_stage, stage, now}, awaited, group->rows, group->window};

		if (stage->kind->close_batch != NULL)
			stage->kind->close_batch(stage, &batch);
		group->rows = batch.rows;
	}
}

static void
advance_window(const StageGroup *group, TimestampTz now)
{
	window_advance(group->window, now, scan_table,
				   &(TableScan){&group->scope, group->window_budget, window_sink(group->window)});
}

/* Ends a batch of changes.  The active snapshot must see the table as they have left it. */
void
pipeline_close_batch(Pipeline *pipeline, TimestampTz now, bool awaited)
{
	Assert(pipeline->is_built);
	if (pipeline->filled.window != NULL)
		advance_window(&pipeline->filled, now);
	close_stages(&pipeline->filled, now, awaited);
}

/* For a round that has no batch. */
void
pipeline_follow_clock(Pipeline *pipeline, TimestampTz now)
{
	ListCell *cell;

	foreach(cell, pipeline->filled.stages)
	{
		Stage *stage = lfirst(cell);

		if (stage->kind->follow_clock != NULL)
			stage->kind->follow_clock(stage, now);
	}
}

/* Has the stages do what they have put off.  The active snapshot must be that of the last batch. */
void
pipeline_catch_up(Pipeline *pipeline, TimestampTz now)
{
	ListCell *cell;

	foreach(cell, pipeline->filled.stages)
	{
		Stage *stage = lfirst(cell);

		if (stage->kind->catch_up != NULL)
			stage->kind->catch_up(
				stage, &(Batch){{scan_for_stage, stage, now}, true, pipeline->filled.rows});
	}
}

/* Sends the waiting stages that have INPUT_WINDOW their rows. */
static void
send_present_rows(Pipeline *pipeline, TimestampTz now)
{
	const StageGroup *filled = &pipeline->filled;
	StageGroup *waiting = &pipeline->waiting;

	/* What an interrupted scan leaves behind must go when the waiting stages do. */
	Budget *scan_budget = ((Stage *) linitial(waiting->stages))->budget;

	if (pipeline->scope->window == NULL)
		scan_table(&(TableScan){&waiting->scope, scan_budget, window_output(waiting)}, NULL);
	else if (filled->window != NULL && scope_width(&waiting->scope) == scope_width(&filled->scope))
		window_send_rows(filled->window, window_output(waiting));
	else
	{
		/* Any window that there is stays until this one is whole. */
		waiting->window_budget = budget_within(pipeline->budget);
		waiting->window =
			window_create(waiting->window_budget, &waiting->scope, window_output(waiting));
		if (filled->window == NULL)
			advance_window(waiting, now);
		else
			window_fill_like(waiting->window, filled->window, scan_table,
							 &(TableScan){&waiting->scope, waiting->window_budget,
										  window_sink(waiting->window)});
	}
}

/* Raises an error if a sample of the table shows that the waiting stages cannot fit. */
void
pipeline_require_room(const Pipeline *pipeline, TableSize size)
{
	List *footprints = NIL;
	ListCell *cell;

	if (pipeline->scope->window != NULL || pipeline->scope->each != NULL)
		return;
	foreach(cell, pipeline->waiting.stages)
	{
		const Stage *stage = lfirst(cell);

		if (stage->kind->footprints != NULL)
			footprints = list_concat(footprints, stage->kind->footprints(stage));
	}

	/* What an interrupted scan leaves behind must go when the waiting stages do. */
	require_room_for(footprints, pipeline->scope,
					 ((const Stage *) linitial(pipeline->waiting.stages))->budget, size);
}

/*
 * Fills the waiting stages.  The filled ones must be level with the active snapshot, and are left
 * as they are.  Either pipeline_admit_waiting or pipeline_drop_waiting must follow.
 */
void
pipeline_fill(Pipeline *pipeline, TimestampTz now)
{
	StageGroup *waiting = &pipeline->waiting;

	Assert(!pipeline->is_complete && waiting->stages != NIL && waiting->rows == 0);

	/* Every change will go through the window, so that needs the extras of all stages. */
	if (has_input(waiting->stages, INPUT_WINDOW) ||
		(pipeline->filled.window != NULL &&
		 scope_width(&waiting->scope) > scope_width(&pipeline->filled.scope)))
		send_present_rows(pipeline, now);
	else
	{
		waiting->rows = pipeline->filled.rows;
		waiting->table_rows = pipeline->filled.table_rows;
	}
	close_stages(waiting, now, true);
}

/*
 * Makes the waiting stages filled ones, after pipeline_fill.  Returns false, and does nothing, if
 * they got another number of rows than those have, as a filter that is not immutable can cause.
 */
bool
pipeline_admit_waiting(Pipeline *pipeline)
{
	StageGroup *filled = &pipeline->filled;
	StageGroup *waiting = &pipeline->waiting;
	StageGroup former = *filled;
	MemoryContext caller;

	if (has_input(filled->stages, INPUT_WINDOW) && waiting->rows != filled->rows)
		return false;
	caller = MemoryContextSwitchTo(pipeline->budget->context);
	filled->stages = list_concat(filled->stages, waiting->stages);
	MemoryContextSwitchTo(caller);
	filled->rows = waiting->rows;
	filled->table_rows = waiting->table_rows;
	if (waiting->window != NULL)
	{
		drop_window(filled);
		filled->window = waiting->window;
		filled->window_budget = waiting->window_budget;
		window_redirect(filled->window, window_output(filled));
	}

	/* The two exchange their layouts, so that nothing here can pass the limit on memory. */
	filled->scope = waiting->scope;
	filled->values = waiting->values;
	filled->nulls = waiting->nulls;
	list_free(waiting->stages);
	*waiting = (StageGroup){.scope = former.scope, .values = former.values, .nulls = former.nulls};
	pipeline->is_built = pipeline->is_complete = pipeline->may_publish = true;
	return true;
}

/* Drops the waiting stages, which may be half filled.  pipeline_follow creates them again. */
void
pipeline_drop_waiting(Pipeline *pipeline)
{
	StageGroup *waiting = &pipeline->waiting;
	ListCell *cell;

	drop_window(waiting);
	foreach(cell, waiting->stages)
		budget_release(((Stage *) lfirst(cell))->budget);
	list_free(waiting->stages);
	waiting->stages = NIL;
	waiting->rows = waiting->table_rows = 0;
}

static int64
count_table_rows(const Pipeline *pipeline, Expr *condition)
{
	Scope bare = scope_of_expressions(pipeline->scope, NIL);

	return scan_count(&bare, &(ScanRequest){pipeline->budget, .condition = condition});
}

/*
 * The rows of a partition that has gone cannot be read in order to take them out.  But a window
 * holds all the table's rows in its range and perhaps some of those, so equal counts show that it
 * has none of them.  This is to be called after a batch, on a monitor that has a window.
 */
bool
pipeline_has_only_present_rows(const Pipeline *pipeline)
{
	const StageGroup *filled = &pipeline->filled;
	ListCell *cell;

	Assert(pipeline->scope->window != NULL);
	foreach(cell, filled->stages)
	{
		const Stage *stage = lfirst(cell);
		Expr *condition;
		int64 held;

		if (stage->kind->input != INPUT_TABLE)
			continue;
		held = stage->kind->held_rows(stage, &condition);
		if (count_table_rows(pipeline, condition) != held)
			return false;
	}
	return filled->window == NULL ||
		   count_table_rows(pipeline, window_condition(filled->window)) == filled->table_rows;
}

/* See Stage.probes. */
bool
pipeline_probes(const Pipeline *pipeline)
{
	ListCell *cell;

	foreach(cell, pipeline->filled.stages)
		if (((const Stage *) lfirst(cell))->probes)
			return true;
	return false;
}

/* See StageKind.wanted_indexes.  Each statement is listed once. */
List *
pipeline_wanted_indexes(const Pipeline *pipeline)
{
	List *statements = NIL;
	ListCell *item;
	ListCell *cell;

	foreach(item, all_stages(pipeline))
	{
		const Stage *stage = lfirst(item);

		foreach(cell,
				stage->kind->wanted_indexes != NULL ? stage->kind->wanted_indexes(stage) : NIL)
			if (!names_include(statements, lfirst(cell)))
				statements = lappend(statements, lfirst(cell));
	}
	return statements;
}

/* Does a batch's long work.  Returns false if a row was taken away that had never come. */
bool
pipeline_settle(Pipeline *pipeline)
{
	ListCell *cell;

	if (pipeline->filled.rows < 0)
		return false;
	foreach(cell, pipeline->filled.stages)
	{
		Stage *stage = lfirst(cell);

		if (stage->kind->settle != NULL && !stage->kind->settle(stage))
			return false;
	}
	return true;
}

static void
report_stages(const List *stages, MonitorStatus *status)
{
	ListCell *cell;

	foreach(cell, stages)
	{
		Stage *stage = lfirst(cell);

		if (stage->kind->report != NULL)
			stage->kind->report(stage, status);
	}
}

/* Sets the figures in a monitor's status. */
void
pipeline_report(const Pipeline *pipeline, MonitorStatus *status)
{
	status->rows = pipeline_rows(pipeline);
	status->fds = status->keys = 0;
	status->progress = 0;
	status->memory_bytes = (int64) budget_used(pipeline->budget);
	report_stages(pipeline->filled.stages, status);
	report_stages(pipeline->waiting.stages, status);
}

/* Returns a C string for each way in which what is published differs from the filled stages. */
List *
pipeline_verify(const Pipeline *pipeline, const Definition *definition,
				const PublishedAnswer *published)
{
	List *problems = NIL;
	ListCell *cell;

	foreach(cell, pipeline->filled.stages)
	{
		Stage *stage = lfirst(cell);

		if (stage->kind->verify != NULL)
			problems = list_concat(problems, stage->kind->verify(stage, definition, published));
	}
	return problems;
}
