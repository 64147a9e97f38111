/*
 * reference_stage.c
 *	  The stage that keeps a table's schema and identifiers, and its part of the references.
 *
 * Every round gives it the changes, which it only counts.  It judges them when it catches up, and
 * then has news.  The references are published for many stages at once, by publish_references.c.
 */
#include "compat.h"

#include "reports/identifier_report.h"
#include "reports/schema_report.h"
#include "stages/reference_stage.h"
#include "stages/stage_list.h"
#include "store/reference_log.h"
#include "store/stored_reports.h"

typedef struct ReferenceStage
{
	Stage stage;
	KeptTable *table;
	uint64 published_version;
} ReferenceStage;

/* The pipeline must have such a stage, and that must be filled. */
KeptTable *
pipeline_kept_table(const Pipeline *pipeline)
{
	ListCell *cell;

	foreach(cell, pipeline->filled.stages)
		if (((const Stage *) lfirst(cell))->kind == &reference_stage_kind)
			return ((ReferenceStage *) lfirst(cell))->table;
	elog(ERROR, "monitor keeps no references");
}

static void
start(Stage *stage, const StageSetup *setup)
{
	ReferenceStage *self = (ReferenceStage *) stage;

	/* No setting can narrow it. */
	stage->budget->ways_out = "a reset of refs";
	self->table = kept_table_create(stage->budget, &stage->scope);
	stage->sink = kept_table_sink(self->table);
}

static void
catch_up(Stage *stage, Batch *batch)
{
	kept_table_catch_up(((ReferenceStage *) stage)->table, &batch->reader);
}

static void
fill(Stage *stage, Batch *batch)
{
	if (kept_table_version(((ReferenceStage *) stage)->table) == NEVER_JUDGED)
		catch_up(stage, batch);
}

static bool
has_news(const Stage *stage, bool rows_changed)
{
	const ReferenceStage *self = (const ReferenceStage *) stage;

	return self->published_version != kept_table_version(self->table);
}

static void
publish(Stage *stage, PublishState *state)
{
	const KeptTable *table = ((ReferenceStage *) stage)->table;

	if (!stage->is_published || has_news(stage, state->rows_changed))
		state->written +=
			table_reports_store(state->definition, kept_table_signature(table),
								(List *[]){[REPORT_SCHEMA] = kept_table_schema(table),
										   [REPORT_IDENTIFIERS] = kept_table_identifiers(table)});
}

static void
committed(Stage *stage)
{
	ReferenceStage *self = (ReferenceStage *) stage;

	self->published_version = kept_table_version(self->table);
}

static void
publish_absence(PublishState *state)
{
	reports_delete(state->definition);
	reference_log_delete(state->definition);
}

static void
publish_doubt(const Definition *definition, const char *reason)
{
	reports_delete(definition);
}

static bool
equal_cells(const List *a, const List *b, int first, int count)
{
	for (int i = first; i < first + count; i++)
	{
		const char *left = list_nth(a, i);
		const char *right = list_nth(b, i);

		if (left == NULL || right == NULL ? left != right : strcmp(left, right) != 0)
			return false;
	}
	return true;
}

static List *
check_report(List *problems, const Stage *stage, const Definition *definition, TableReport which,
			 const Report *report, const List *expected)
{
	const KeptTable *table = ((const ReferenceStage *) stage)->table;
	const char *name = which == REPORT_SCHEMA ? "field" : "identifier";
	List *stored;

	if (!table_report_load(definition, kept_table_signature(table), which, stage->budget, &stored))
		return lappend(problems, psprintf("no %ss are published for the table as it is", name));
	if (list_length(stored) != list_length(expected))
		return lappend(problems, psprintf("the monitor has %d %ss, but the table has %d",
										  list_length(stored) / report->width, name,
										  list_length(expected) / report->width));
	for (int row = 0; row < list_length(expected); row += report->width)
		if (!equal_cells(stored, expected, row, report->width))
			problems = lappend(problems,
							   psprintf("%s %s is wrong", name, (char *) list_nth(expected, row)));
	return problems;
}

static List *
verify(Stage *stage, const Definition *definition, const PublishedAnswer *published)
{
	const KeptTable *table = ((const ReferenceStage *) stage)->table;
	List *problems = check_report(NIL, stage, definition, REPORT_SCHEMA, &schema_report,
								  kept_table_schema(table));

	return check_report(problems, stage, definition, REPORT_IDENTIFIERS, &identifier_report,
						kept_table_identifiers(table));
}

const StageKind reference_stage_kind = {
	.size = sizeof(ReferenceStage),
	.input = INPUT_TABLE,
	.settings = CONCERNS_REFERENCES,
	.start = start,
	.close_batch = fill,
	.catch_up = catch_up,
	.has_news = has_news,
	.publish = publish,
	.committed = committed,
	.publish_absence = publish_absence,
	.publish_doubt = publish_doubt,
	.verify = verify,
};
