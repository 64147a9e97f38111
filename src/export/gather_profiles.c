/*
 * gather_profiles.c
 *	  Adds to a table's model what one scan shows: paths, profiles and an identifier.
 */
#include "compat.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/jsonb.h"

#include "export/gather_profiles.h"
#include "reports/identifier_report.h"
#include "schema/column_profile.h"
#include "schema/distinct_values.h"
#include "schema/identifiers.h"
#include "support/subtransaction.h"

/* The sample that describes a table that is past a limit, as on the combinations of its fields. */
#define SAMPLE_ROWS 20000

/* A field's values are listed if each occurs so often on average.  Rarer ones are no vocabulary. */
#define MIN_COPIES_OF_LISTED_VALUE 2

typedef struct ProfileScan
{
	Source *source;
	Shape *shape;
	List *identifiers;
} ProfileScan;

static const struct
{
	const char *name;
	LogicalType logical_type;
} json_types[NUM_VALUE_KINDS] = {
	[VALUE_STRING] = {"string", LOGICAL_STRING},	[VALUE_INTEGER] = {"number", LOGICAL_INTEGER},
	[VALUE_DECIMAL] = {"number", LOGICAL_NUMBER},	[VALUE_ARRAY] = {"array", LOGICAL_ARRAY},
	[VALUE_BOOLEAN] = {"boolean", LOGICAL_BOOLEAN}, [VALUE_OBJECT] = {"object", LOGICAL_OBJECT},
	[VALUE_NULL] = {"null", LOGICAL_STRING},
};

static void
scan_table(void *arg)
{
	ProfileScan *scan = arg;
	MemoryContext caller = MemoryContextSwitchTo(scan->source->budget->context);

	scan->shape = distinct_values_count(
		scan->source, KEEP_PROFILES | (scan->source->sample_rows == 0 ? KEEP_CODES : 0));

	/* What is unique in a sample need not be so in the table. */
	if (scan->source->sample_rows == 0)
		scan->identifiers = identifiers_of_counts(
			scan->shape, &(IdentifierOptions){DEFAULT_MIN_SUPPORT, DEFAULT_MAX_SIZE});
	MemoryContextSwitchTo(caller);
}

/* Returns NULL, or the error of a limit that the table is past. */
static ErrorData *
try_scan(ProfileScan *scan, const Budget *budget)
{
	ErrorData *error = subtransaction_try(scan_table, scan, CurrentMemoryContext);

	if (error == NULL)
		return NULL;
	if (ERRCODE_TO_CATEGORY(error->sqlerrcode) != ERRCODE_PROGRAM_LIMIT_EXCEEDED)
		ReThrowError(error);
	source_renew_budget(scan->source, budget);
	return error;
}

static char *
copy_text(const char *text)
{
	return text != NULL ? pstrdup(text) : NULL;
}

/* Whole numbers go by their size. */
static int
compare_values(const ListCell *a, const ListCell *b)
{
	Size left = strspn(lfirst(a), "0123456789");
	Size right = strspn(lfirst(b), "0123456789");

	return left != right ? (left > right) - (left < right) : strcmp(lfirst(a), lfirst(b));
}

/* The values of a ColumnProfile's "top_values" as text, in an order that more rows keep. */
static List *
read_top_values(const char *json)
{
	Jsonb *top = DatumGetJsonbP(DirectFunctionCall1(jsonb_in, CStringGetDatum(json)));
	List *values = NIL;

	for (uint32 i = 0; i < JB_ROOT_COUNT(top); i++)
	{
		JsonbValue *entry = getIthJsonbValueFromContainer(&top->root, i);
		JsonbValue *value =
			getKeyJsonValueFromContainer(entry->val.binary.data, "value", strlen("value"), NULL);

		values = lappend(values, value->type == jbvString
									 ? pnstrdup(value->val.string.val, value->val.string.len)
									 : JsonbToCString(NULL, &JsonbValueToJsonb(value)->root, 0));
	}
	list_sort(values, compare_values);
	return values;
}

static FieldProfile *
profile_field(const Field *field)
{
	const DistinctValues *distinct = distinct_values_of(field);
	FieldFormat format = field_format(field);
	FieldProfile *profile = flat_copy(&((FieldProfile){.rows = field->base.rows}));
	ColumnProfile values = distinct->profile;

	/* In an array, placeholders are counted by element, which says nothing about rows. */
	if (field->group == NULL)
		profile->rows -= format.placeholders;
	if (distinct->count == 0)
		return profile;
	profile->distinct = distinct->count;
	profile->hidden_type = format.is_hidden ? hidden_type_name(format.type) : NULL;
	profile->minimum = copy_text(values.minimum);
	profile->maximum = copy_text(values.maximum);
	profile->pattern = copy_text(values.pattern);
	if (values.top_values != NULL && profile->distinct <= NUM_TOP_VALUES &&
		profile->distinct * MIN_COPIES_OF_LISTED_VALUE <= field_count_scalars(field))
		profile->values = read_top_values(values.top_values);
	return profile;
}

static void
set_json_type(ModelField *field, ValueKind kind)
{
	if (field->step != STEP_COLUMN)
		field->type = json_types[kind].name;
	field->logical_type = json_types[kind].logical_type;
}

/* A shape lists no object that has something below it, so those are added on the way. */
static ModelField *
enter_path(const ModelTable *table, ModelField **by_number, const PathNode *path)
{
	ModelField *field;

	if (path->parent == NULL)
		return list_nth(table->columns, path->column->position);
	if (by_number[path->number] != NULL)
		return by_number[path->number];

	check_stack_depth();
	field = by_number[path->number] = palloc0(sizeof(ModelField));
	field->name = path_format(path);
	field->step = path->step;
	field->key = copy_text(path_step_name(path));
	field->parent = enter_path(table, by_number, path->parent);
	field->parent->children = lappend(field->parent->children, field);
	set_json_type(field, VALUE_OBJECT);
	return field;
}

static List *
append_with_paths(List *all, const List *fields)
{
	ListCell *cell;

	check_stack_depth();
	foreach(cell, fields)
		all =
			append_with_paths(lappend(all, lfirst(cell)), ((ModelField *) lfirst(cell))->children);
	return all;
}

static void
add_fields(ModelTable *table, const Shape *shape)
{
	ModelField **by_number = palloc0((shape->table->npaths + 1) * sizeof(ModelField *));
	ListCell *cell;

	foreach(cell, shape->fields)
	{
		const Field *found = lfirst(cell);
		ModelField *field = enter_path(table, by_number, found->base.path);

		field->profile = profile_field(found);
		if (field_in_document(found) && field_count_occurrences(&found->base) > 0)
			set_json_type(field, field_usual_kind(found));
		budget_poll(shape->budget);
	}
	table->fields = append_with_paths(NIL, table->columns);
	pfree(by_number);
}

/* Formats treat an identifier as a primary key, so it must be one in all but the declaration. */
static void
add_identifier(ModelTable *table, const List *identifiers)
{
	ListCell *cell;

	foreach(cell, identifiers)
	{
		const Identifier *identifier = lfirst(cell);

		if (!identifier->selected || identifier->group != NULL || identifier->duplicates > 0 ||
			identifier->rows < table->rows)
			continue;
		for (int i = 0; i < identifier->size; i++)
			table->identifier = lappend(table->identifier,
										model_find_field(table, identifier->fields[i]->base.name));
		table->identifier_origin = ORIGIN_FOUND;
		return;
	}
}

/* The source's scans count against the budget, and have been freed when this returns. */
void
gather_profiles(ModelTable *table, Source *source, Budget *budget)
{
	ProfileScan scan = {source};
	ErrorData *error = try_scan(&scan, budget);

	if (error != NULL)
	{
		source->sample_rows = SAMPLE_ROWS;
		error = try_scan(&scan, budget);
	}
	if (error != NULL)
	{
		ereport(WARNING, errcode(error->sqlerrcode),
				errmsg("cannot profile table \"%s\": %s", table->name, error->message),
				errhint("Export a view that leaves out the offending part."));
		return;
	}
	table->rows = scan.shape->nrows;
	table->is_sampled = source->sample_rows > 0 && table->rows >= source->sample_rows;
	add_fields(table, scan.shape);
	add_identifier(table, scan.identifiers);
	source_renew_budget(source, budget);
}
