/*
 * stage_group.c
 *	  Sends rows through a window, and on to some stages that all get the same ones.
 */
#include "compat.h"

#include "rows/elements.h"
#include "rows/scan.h"
#include "stages/stage_group.h"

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

bool
stage_group_has_input(const StageGroup *group, StageInput input)
{
	ListCell *cell;

	foreach(cell, group->stages)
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
RowSink
stage_group_window_output(StageGroup *group)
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

/* Takes changes, as rows of the group's scope. */
RowSink
stage_group_sink(StageGroup *group)
{
	return (RowSink){accept_change, group};
}

void
stage_group_drop_window(StageGroup *group)
{
	if (group->window_budget != NULL)
		budget_release(group->window_budget);
	group->window_budget = NULL;
	group->window = NULL;
}

void
stage_group_close_batch(StageGroup *group, TimestampTz now, bool awaited)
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

void
stage_group_advance_window(const StageGroup *group, TimestampTz now)
{
	window_advance(group->window, now, scan_table,
				   &(TableScan){&group->scope, group->window_budget, window_sink(group->window)});
}

/* The active snapshot must be that of the last batch. */
void
stage_group_catch_up(StageGroup *group, TimestampTz now)
{
	ListCell *cell;

	foreach(cell, group->stages)
	{
		Stage *stage = lfirst(cell);

		if (stage->kind->catch_up != NULL)
			stage->kind->catch_up(stage, &(Batch){{scan_for_stage, stage, now}, true, group->rows});
	}
}

/* Sends the waiting stages that have INPUT_WINDOW the rows that the filled ones stand for. */
void
stage_group_fill(StageGroup *waiting, const StageGroup *filled, TimestampTz now)
{
	/* What an interrupted scan leaves behind must go when the waiting stages do. */
	Budget *scan_budget = ((Stage *) linitial(waiting->stages))->budget;

	if (waiting->scope.window == NULL)
		scan_table(&(TableScan){&waiting->scope, scan_budget, stage_group_window_output(waiting)},
				   NULL);
	else if (filled->window != NULL && scope_width(&waiting->scope) == scope_width(&filled->scope))
		window_send_rows(filled->window, stage_group_window_output(waiting));
	else
	{
		/* Any window that there is stays until this one is whole. */
		waiting->window_budget = budget_within(waiting->budget);
		waiting->window = window_create(waiting->window_budget, &waiting->scope,
										stage_group_window_output(waiting));
		if (filled->window == NULL)
			stage_group_advance_window(waiting, now);
		else
			window_fill_like(waiting->window, filled->window, scan_table,
							 &(TableScan){&waiting->scope, waiting->window_budget,
										  window_sink(waiting->window)});
	}
}
