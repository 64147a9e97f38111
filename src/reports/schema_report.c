/*
 * schema_report.c
 *	  The rows of cod3_schema.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "fields/json_text.h"
#include "reports/schema_report.h"
#include "schema/shape_sql.h"

static const char *const json_type_names[NUM_VALUE_KINDS] = {
	[VALUE_STRING] = "string",	 [VALUE_INTEGER] = "number", [VALUE_DECIMAL] = "number",
	[VALUE_BOOLEAN] = "boolean", [VALUE_ARRAY] = "array",	 [VALUE_OBJECT] = "object",
	[VALUE_NULL] = "null"};

static const char *
type_name(const Field *field)
{
	if (field_in_document(field) && field_count_occurrences(&field->base) > 0)
		return json_type_names[field_usual_kind(field)];
	return format_type_be(field->base.column->type);
}

static void
put_types(Results *results, const Field *field)
{
	const int64 *kinds = field->base.kinds;
	StringInfo types = object_begin();

	if (!field_in_document(field) && field_count_occurrences(&field->base) > 0)
		object_add_count(types, type_name(field), field_count_occurrences(&field->base));
	for (ValueKind kind = 0; field_in_document(field) && kind < NUM_VALUE_KINDS; kind++)
	{
		int64 count = kinds[kind] + (kind == VALUE_DECIMAL ? kinds[VALUE_INTEGER] : 0);

		if (count > 0 && kind != VALUE_INTEGER)
			object_add_count(types, json_type_names[kind], count);
	}
	results_put_object(results, types);
}

static void
put_field(Results *results, const void *item, const void *arg)
{
	const Field *field = item;
	const SchemaRequest *request = arg;
	double support = shape_support(request->shape, field);
	FieldFormat format = field_format(field);
	ValueFacts facts = request->describe(request->shape, field, &format);

	results_put_text(results, field->base.name);
	results_put_text(results, type_name(field));
	results_put_text(results, format.is_hidden ? hidden_type_name(format.type) : NULL);
	put_types(results, field);
	results_put(results, Float8GetDatum(support));
	results_put(results, BoolGetDatum(support >= request->min_support));
	results_put(results, Int32GetDatum(field_depth(field)));
	results_put(results, Int64GetDatum(facts.distinct));
	results_put_text(results, facts.example);
	results_put_text(results, field_select_sql(field));
	results_put_text(results, format_description(&format));
	results_put(results, Int64GetDatum(format.placeholders));
	results_put(results, Int64GetDatum(format.misfits));
	results_put_text(results, field_typed_sql(field, &format));
	results_put_text(results, facts.profile.minimum);
	results_put_text(results, facts.profile.maximum);
	results_put_json(results, facts.profile.top_values != NULL ? facts.profile.top_values : "[]");
	results_put_text(results, facts.profile.pattern);
	results_put_text(results, field->group != NULL ? path_format(field->group->base.path) : NULL);
	results_put_text(results, field_row_sql(field));
}

static const Oid column_types[] = {
	TEXTOID, TEXTOID, TEXTOID, JSONBOID, FLOAT8OID, BOOLOID, INT4OID,  INT8OID, TEXTOID, TEXTOID,
	TEXTOID, INT8OID, INT8OID, TEXTOID,	 TEXTOID,	TEXTOID, JSONBOID, TEXTOID, TEXTOID, TEXTOID};

const Report schema_report = {put_field, column_types, lengthof(column_types)};

enum
{
	COLUMN_TYPE = 1,
	COLUMN_TYPES = 3
};

/* Stored cells name a type with its schema.  This names it as the caller's search path has it. */
void
schema_cells_for_caller(List *cells, const Scope *scope)
{
	for (int i = 0; i < scope->ncolumns; i++)
	{
		char *stored = format_type_be_qualified(scope->columns[i].type);
		char *name = format_type_be(scope->columns[i].type);

		for (int row = 0; row + schema_report.width <= list_length(cells);
			 row += schema_report.width)
		{
			ListCell *type = list_nth_cell(cells, row + COLUMN_TYPE);
			ListCell *types = list_nth_cell(cells, row + COLUMN_TYPES);
			const char *count = strrchr(lfirst(types), ':');
			StringInfo object;

			if (strcmp(lfirst(type), stored) != 0 || strcmp(stored, name) == 0)
				continue;
			lfirst(type) = name;
			if (count == NULL)
				continue;
			object = object_begin();
			append_json_key(object, name);
			appendStringInfoString(object, count + 1);
			lfirst(types) = object->data;
		}
	}
}
