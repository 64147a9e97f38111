/*
 * show_schema.c
 *	  cod3_schema.
 */
#include "compat.h"

#include "utils/builtins.h"

#include "api/arguments.h"
#include "api/field_results.h"
#include "api/former.h"
#include "schema/column_profile.h"
#include "schema/distinct_values.h"
#include "schema/shape_sql.h"

SQL_FUNCTION(cod3_schema_0_2);
FORMER_SQL_FUNCTION(cod3_schema, cod3_schema_0_2);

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

typedef struct SchemaReport
{
	double min_support;
	const Shape *shape;
} SchemaReport;

static void
put_field(Results *results, const void *item, const void *arg)
{
	const Field *field = item;
	const SchemaReport *report = arg;
	double support = shape_support(report->shape, field);
	FieldFormat format = field_format(field);
	ValueCounts *counts = distinct_values_counts(field);
	ColumnProfile profile = counts != NULL ? column_profile(counts, &format, report->shape->budget)
										   : (ColumnProfile){.top_values = "[]"};

	results_put_text(results, field->base.name);
	results_put_text(results, type_name(field));
	results_put_text(results, format.is_hidden ? hidden_type_name(format.type) : NULL);
	put_types(results, field);
	results_put(results, Float8GetDatum(support));
	results_put(results, BoolGetDatum(support >= report->min_support));
	results_put(results, Int32GetDatum(field_depth(field)));
	results_put(results, Int64GetDatum(distinct_values_of(field)));
	results_put_text(results, distinct_values_example(field));
	results_put_text(results, field_select_sql(field));
	results_put_text(results, format_description(&format));
	results_put(results, Int64GetDatum(format.placeholders));
	results_put(results, Int64GetDatum(format.misfits));
	results_put_text(results, field_typed_sql(field, &format));
	results_put_text(results, profile.minimum);
	results_put_text(results, profile.maximum);
	results_put_json(results, profile.top_values);
	results_put_text(results, profile.pattern);
}

Datum
cod3_schema_0_2(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, 18);
	SchemaReport report = {share_argument(fcinfo, 2, DEFAULT_MIN_SUPPORT)};
	Source *source = source_arguments(fcinfo, 3);

	/* Its min_support only marks fields. */
	source->budget->ways_out = "sample_rows, filter";
	report.shape = distinct_values_count(source, false);
	results_put_rows(results, report.shape->fields, put_field, &report);
	source_close(source);
	return (Datum) 0;
}
