/*
 * pipeline.c
 *	  What a monitor does with rows: a window, and behind it an engine, a census and the watches.
 */
#include "compat.h"

#include "parser/parse_relation.h"

#include "rows/scan.h"
#include "worker/cleaner.h"
#include "worker/pipeline.h"

/* Columns can be dropped, and a monitor's fields narrowed, long after a watch was created. */
static char *
find_problem(const Scope *scope, Relation rel, const Watch *watch, const Rule *rule)
{
	const FieldName *missing = rule_missing_field(rule, scope);
	ListCell *cell;

	if (missing != NULL)
		return psprintf("the monitor has no field %s", field_name_format(missing));
	foreach(cell, stored_filter_columns(scope->relid, watch->filter))
		if (attnameAttNum(rel, strVal(lfirst(cell)), false) == InvalidAttrNumber)
			return psprintf("the filter's column \"%s\" does not exist", strVal(lfirst(cell)));
	return NULL;
}

static WatchCounter *
start_watch(const Pipeline *pipeline, Relation rel, const Watch *watch)
{
	WatchCounter *counter = palloc0(sizeof(WatchCounter));
	Rule *rule = rule_parse(NULL, watch->rule);

	counter->watch = watch;
	counter->problem = find_problem(pipeline->scope, rel, watch, rule);
	if (counter->problem != NULL)
		return counter;

	counter->checker = checker_create(pipeline->budget, pipeline->scope, rule,
									  &(CheckOptions){watch->nulls, watch->max_error});
	if (watch->filter != NULL)
		checker_set_filter(counter->checker, stored_filter_parse(rel, watch->filter));
	counter->sink = checker_sink(counter->checker);
	return counter;
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	Pipeline *pipeline = arg;
	ListCell *cell;

	pipeline->rows += copies;
	pipeline->version++;
	if (pipeline->discovery != NULL)
		sink_accept(discovery_sink(pipeline->discovery), row, copies);
	sink_accept(census_sink(pipeline->census), row, copies);
	foreach(cell, pipeline->watches)
	{
		const WatchCounter *counter = lfirst(cell);

		if (counter->checker != NULL)
			sink_accept(counter->sink, row, copies);
	}
	foreach(cell, pipeline->stages)
		sink_accept(((Stage *) lfirst(cell))->sink, row, copies);
}

/*
 * Resolves a definition, with its watches, against the table.  It must outlast the pipeline,
 * which is freed with the budget.  The caller has assumed the identity of the table's owner.
 */
Pipeline *
pipeline_create(Budget *budget, const Definition *definition, Relation rel)
{
	MemoryContext caller = MemoryContextSwitchTo(budget->context);
	DiscoveryOptions options = definition_options(definition);
	Pipeline *pipeline = palloc0(sizeof(Pipeline));
	ListCell *cell;

	pipeline->budget = budget;
	pipeline->scope = definition_scope(definition, rel);
	pipeline->scope->all_rows = true;
	pipeline->attnums = scope_attnums(pipeline->scope);

	foreach(cell, definition->watches)
		pipeline->watches = lappend(pipeline->watches, start_watch(pipeline, rel, lfirst(cell)));
	if (definition->clean)
		pipeline->stages = list_make1(cleaner_create(budget, pipeline->scope, rel, definition));
	pipeline->reads_further = !bms_equal(pipeline->attnums, scope_attnums(pipeline->scope));

	if (definition->fds)
		pipeline->discovery = discovery_create(budget, pipeline->scope, &options);
	pipeline->census = census_create(budget, pipeline->scope);
	if (definition->overseer.has_slide)
	{
		pipeline->recorder = recorder_create(budget, pipeline->scope, definition);
		pipeline->recorder->attnums = pipeline->attnums;
	}
	if (pipeline->scope->window != NULL &&
		(pipeline->recorder == NULL || pipeline->discovery != NULL || pipeline->watches != NIL ||
		 pipeline->stages != NIL))
		pipeline->window = window_create(budget, pipeline->scope, (RowSink){accept_row, pipeline});
	MemoryContextSwitchTo(caller);
	return pipeline;
}

static void
accept_beside_overseer(void *arg, Row *row, int64 copies)
{
	Pipeline *pipeline = arg;

	if (pipeline->refilled != NULL)
	{
		sink_accept(*pipeline->refilled, row, copies);
		return;
	}
	sink_accept(overseer_sink(pipeline->recorder->overseer), row, copies);
	if (pipeline->window != NULL)
		sink_accept(window_sink(pipeline->window), row, copies);
}

RowSink
pipeline_sink(Pipeline *pipeline)
{
	if (pipeline->recorder != NULL)
		return (RowSink){accept_beside_overseer, pipeline};
	return pipeline->window != NULL ? window_sink(pipeline->window)
									: (RowSink){accept_row, pipeline};
}

/* The "read" of pipeline_close_batch, for the table as the active snapshot sees it. */
void
pipeline_read_table(void *arg, Expr *condition)
{
	Pipeline *pipeline = arg;

	scan_rows(pipeline->scope, &(ScanRequest){pipeline->budget, .condition = condition},
			  pipeline_sink(pipeline));
}

/* The overseer and the window each read what they lack, and must not see the other's rows. */
static void
advance_with_overseer(Pipeline *pipeline, const TableReader *reader)
{
	Overseer *overseer = pipeline->recorder->overseer;
	RowSink sink = overseer_sink(overseer);

	pipeline->refilled = &sink;
	recorder_close_batch(pipeline->recorder, reader, !pipeline->unawaited);
	if (pipeline->window != NULL)
	{
		sink = window_sink(pipeline->window);
		window_advance(pipeline->window, reader->now, reader->read, reader->arg);
	}
	else if (pipeline->recorder->records != NIL)
		pipeline->rows = overseer_take_census(overseer, pipeline->census);
	pipeline->refilled = NULL;
}

/*
 * Ends a batch of changes, or before any fills the pipeline.  "read" must feed its sink the
 * table's rows that meet a condition, or with NULL all of them.
 */
void
pipeline_close_batch(Pipeline *pipeline, TimestampTz now, WindowRefill read, void *arg)
{
	ListCell *cell;

	if (pipeline->recorder != NULL)
		advance_with_overseer(pipeline, &(TableReader){read, arg, now});
	else if (pipeline->window != NULL)
		window_advance(pipeline->window, now, read, arg);
	else if (!pipeline->filled)
		read(arg, NULL);
	if (pipeline->discovery != NULL)
		discovery_close_batch(pipeline->discovery);
	foreach(cell, pipeline->stages)
		((Stage *) lfirst(cell))->close_batch(lfirst(cell));
	pipeline->filled = true;
}

static void
ignore_row(void *arg, Row *row, int64 copies)
{
}

static int64
count_table_rows(const Pipeline *pipeline, Expr *condition)
{
	Scope bare = scope_of_expressions(pipeline->scope, NIL);

	return scan_rows(&bare, &(ScanRequest){pipeline->budget, .condition = condition},
					 (RowSink){ignore_row});
}

/*
 * The rows of a partition that has gone cannot be read to take them out.  A window, like the panes,
 * has all the table's rows in its range and perhaps some of those, so equal counts show that it has
 * none.  To be called after a batch, on a monitor that has a window.
 */
bool
pipeline_has_only_present_rows(const Pipeline *pipeline)
{
	if (pipeline->recorder != NULL)
	{
		Expr *condition;
		int64 held = overseer_held_rows(pipeline->recorder->overseer, &condition);

		if (count_table_rows(pipeline, condition) != held)
			return false;
	}
	return pipeline->window == NULL ||
		   count_table_rows(pipeline, window_condition(pipeline->window)) == pipeline->rows;
}

/* Does a batch's long work.  Returns false if a row was taken away that had never come. */
bool
pipeline_settle(Pipeline *pipeline)
{
	ListCell *cell;

	if (pipeline->rows < 0 ||
		(pipeline->discovery != NULL && !discovery_settle(pipeline->discovery)))
		return false;
	foreach(cell, pipeline->stages)
		((Stage *) lfirst(cell))->settle(lfirst(cell));
	return true;
}

/* To be called after a batch. */
Verdict
watch_counter_verdict(const WatchCounter *counter, const MonitorFacts *facts)
{
	if (counter->checker == NULL)
		return (Verdict){.reason = counter->problem};
	return checker_verdict(counter->checker, facts);
}
