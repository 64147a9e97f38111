/*
 * schema_stage.c
 *	  The stage that keeps a monitor's fields and their types, and tells what is new among them.
 *
 * There are two kinds, which publish alike.  One counts the rows of the window.  The other is for a
 * monitor that holds only panes, and takes the counts from its overseer.
 */
#include "compat.h"

#include "utils/json.h"

#include "rows/census.h"
#include "stages/overseer_stage.h"
#include "stages/stage_list.h"
#include "store/format.h"

/* Of the pairs of a field and a type that a monitor has seen, it remembers this many. */
#define MAX_REMEMBERED 50000

/* The pairs that are gone are in no budget, so their text has a limit of its own. */
#define MAX_GONE_BYTES ((Size) 4 << 20)

typedef struct SchemaStage
{
	Stage stage;
	Census *census;
	uint64 published_version;

	/* Only where the counts come from panes. */
	const Stage *overseer_stage;
	bool is_filled;
} SchemaStage;

static Code
number_text(Dictionary *dictionary, const char *text)
{
	return dictionary_code_bytes(dictionary, (Image){text, strlen(text) + 1});
}

static Dictionary *
number_all(Budget *budget, const List *texts)
{
	Dictionary *dictionary = dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL);
	ListCell *cell;

	foreach(cell, texts)
		number_text(dictionary, lfirst(cell));
	return dictionary;
}

/* A row of cod3.schema. */
typedef struct StoredSchema
{
	List *fields;
	List *types; /* for each field, its types in one string */
	List *seen;	 /* "field type", the most recently present last */
} StoredSchema;

static void
note_differences(Budget *budget, const StoredSchema *before, const StoredSchema *after,
				 Draft *draft)
{
	Dictionary *numbers = number_all(budget, before->fields);
	int count = list_length(before->fields);
	bool *stays = palloc0(count + 1);
	ListCell *field;
	ListCell *type;

	forboth(field, after->fields, type, after->types)
	{
		int index = (int) number_text(numbers, lfirst(field)) - 1;
		const char *old_type = index < count ? list_nth(before->types, index) : NULL;

		stays[Min(index, count)] = true;
		if (old_type == NULL || strcmp(old_type, lfirst(type)) != 0)
			draft_add_schema_change(draft, lfirst(field), old_type, lfirst(type));
	}
	for (int index = 0; index < count; index++)
		if (!stays[index])
			draft_add_schema_change(draft, list_nth(before->fields, index),
									list_nth(before->types, index), NULL);
}

/* Describes the census, and lists in "new_fields" the pairs that are not among those seen. */
static StoredSchema
take_census(Budget *budget, const Census *census, const List *seen_before, StringInfo new_fields)
{
	Dictionary *seen = number_all(budget, seen_before);
	Code nseen = dictionary_size(seen);
	StoredSchema schema = {0};
	ListCell *cell;
	ListCell *type;

	foreach(cell, census_fields(census))
	{
		const CensusField *field = lfirst(cell);

		schema.fields = lappend(schema.fields, field->name);
		schema.types = lappend(schema.types, join_names(field->types));
		foreach(type, field->types)
		{
			schema.seen =
				lappend(schema.seen, psprintf("%s %s", field->name, (const char *) lfirst(type)));
			if (number_text(seen, llast(schema.seen)) <= nseen)
				continue;
			appendStringInfo(new_fields, "%s{\"field\": ", new_fields->len > 0 ? ", " : "");
			escape_json(new_fields, field->name);
			appendStringInfoString(new_fields, ", \"type\": ");
			escape_json(new_fields, lfirst(type));
			appendStringInfoChar(new_fields, '}');
		}
	}
	return schema;
}

/* The pairs that are gone, and then those that are present; the oldest may be forgotten. */
static List *
remember(Budget *budget, const List *seen_before, const List *present)
{
	Dictionary *numbers = number_all(budget, present);
	List *seen = NIL;
	Size bytes = 0;
	int first;
	ListCell *cell;

	foreach(cell, seen_before)
		if (number_text(numbers, lfirst(cell)) > (Code) list_length(present))
			seen = lappend(seen, lfirst(cell));
	for (first = list_length(seen); first > 0; first--)
	{
		bytes += strlen(list_nth(seen, first - 1));
		if (bytes > MAX_GONE_BYTES)
			break;
	}
	seen = list_concat(list_copy_tail(seen, first), present);
	return list_copy_tail(seen, list_length(seen) - MAX_REMEMBERED);
}

/*
 * Returns the fields and types that the monitor has never seen before, as a JSON array, or NULL
 * if there are none.  To a new monitor nothing is news.
 */
static char *
store_schema(const Definition *definition, const Census *census, Draft *draft)
{
	List *rows =
		catalog_query("SELECT format, fields, types, seen FROM cod3.schema WHERE monitor = $1",
					  uuid_parameter(&definition->id));
	Budget *budget = budget_unlimited();
	StringInfoData new_fields;
	StoredSchema before = {0};
	StoredSchema after;

	if (rows != NIL)
	{
		row_require_format(linitial(rows));
		before.fields = row_names(linitial(rows));
		before.types = row_names(linitial(rows));
		before.seen = row_names(linitial(rows));
	}
	initStringInfo(&new_fields);
	after = take_census(budget, census, before.seen, &new_fields);
	note_differences(budget, &before, &after, draft);

	if (rows == NIL || draft->schema_changes != NIL)
		catalog_query("INSERT INTO cod3.schema VALUES ($1, $2, $3, $4)"
					  " ON CONFLICT (monitor) DO UPDATE SET fields = $2, types = $3, seen = $4",
					  uuid_parameter(&definition->id), names_parameter(after.fields),
					  names_parameter(after.types),
					  names_parameter(remember(budget, before.seen, after.seen)));
	budget_release(budget);
	return rows != NIL && new_fields.len > 0 ? psprintf("[%s]", new_fields.data) : NULL;
}

static void
start_on_rows(Stage *stage, const StageSetup *setup)
{
	SchemaStage *self = (SchemaStage *) stage;

	self->census = census_create(stage->budget, &stage->scope);
	stage->sink = census_sink(self->census);
}

static void
start_on_panes(Stage *stage, const StageSetup *setup)
{
	SchemaStage *self = (SchemaStage *) stage;
	ListCell *cell;

	self->census = census_create(stage->budget, &stage->scope);
	foreach(cell, setup->earlier)
		if (((const Stage *) lfirst(cell))->kind == &overseer_stage_kind)
			self->overseer_stage = lfirst(cell);
	Assert(self->overseer_stage != NULL);
}

/* Counting the panes takes a pass over them, so it keeps pace with the overseer's records. */
static void
count_panes(Stage *stage, Batch *batch)
{
	SchemaStage *self = (SchemaStage *) stage;

	if (!self->is_filled || overseer_stage_has_records(self->overseer_stage))
		batch->rows =
			overseer_take_census(overseer_stage_overseer(self->overseer_stage), self->census);
	self->is_filled = true;
}

static void
report(Stage *stage, MonitorStatus *status)
{
	status->fields = census_size(((SchemaStage *) stage)->census);
}

static bool
has_news(const Stage *stage, bool rows_changed)
{
	const SchemaStage *self = (const SchemaStage *) stage;

	return self->published_version != census_version(self->census);
}

static void
publish(Stage *stage, PublishState *state)
{
	if (!stage->is_published || has_news(stage, state->rows_changed))
		state->new_fields =
			store_schema(state->definition, ((SchemaStage *) stage)->census, &state->draft);
}

static void
committed(Stage *stage)
{
	SchemaStage *self = (SchemaStage *) stage;

	self->published_version = census_version(self->census);
}

const StageKind schema_stage_kind = {
	.size = sizeof(SchemaStage),
	.input = INPUT_WINDOW,
	.in_answer = true,
	.start = start_on_rows,
	.report = report,
	.has_news = has_news,
	.publish = publish,
	.committed = committed,
};

/* It points to the overseer's stage, and so must go whenever that does. */
const StageKind pane_schema_stage_kind = {
	.size = sizeof(SchemaStage),
	.input = INPUT_NONE,
	.settings = CONCERNS_OVERSEER,
	.in_answer = true,
	.start = start_on_panes,
	.close_batch = count_panes,
	.report = report,
	.has_news = has_news,
	.publish = publish,
	.committed = committed,
};
