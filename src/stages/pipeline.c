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

#include "rows/scan.h"
#include "stages/pipeline.h"

/* Takes changes, as rows of the filled stages' scope. */
RowSink
pipeline_sink(Pipeline *pipeline)
{
	Assert(pipeline->is_built);
	return stage_group_sink(&pipeline->filled);
}

/* Ends a batch of changes.  The active snapshot must see the table as they have left it. */
void
pipeline_close_batch(Pipeline *pipeline, TimestampTz now, bool awaited)
{
	Assert(pipeline->is_built);
	if (pipeline->filled.window != NULL)
		stage_group_advance_window(&pipeline->filled, now);
	stage_group_close_batch(&pipeline->filled, now, awaited);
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
	stage_group_catch_up(&pipeline->filled, now);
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
	if (stage_group_has_input(waiting, INPUT_WINDOW) ||
		(pipeline->filled.window != NULL &&
		 scope_width(&waiting->scope) > scope_width(&pipeline->filled.scope)))
		stage_group_fill(waiting, &pipeline->filled, now);
	else
	{
		waiting->rows = pipeline->filled.rows;
		waiting->table_rows = pipeline->filled.table_rows;
	}
	stage_group_close_batch(waiting, now, true);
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

	if (stage_group_has_input(filled, INPUT_WINDOW) && waiting->rows != filled->rows)
		return false;
	caller = MemoryContextSwitchTo(pipeline->budget->context);
	filled->stages = list_concat(filled->stages, waiting->stages);
	MemoryContextSwitchTo(caller);
	filled->rows = waiting->rows;
	filled->table_rows = waiting->table_rows;
	if (waiting->window != NULL)
	{
		stage_group_drop_window(filled);
		filled->window = waiting->window;
		filled->window_budget = waiting->window_budget;
		window_redirect(filled->window, stage_group_window_output(filled));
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

	stage_group_drop_window(waiting);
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

	foreach(item, pipeline_stages(pipeline))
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
