/*
 * field_series.c
 *	  One field's values in their order of arrival, and the SQL that reads them in a rule.
 *
 * A rule is judged here on codes, and checked later by its SQL, so the two must agree on every
 * value.  Where a value has to be interpreted, both go through fields/lenient under one format.
 * That also keeps a rule from raising an error, since it has no cast that could fail.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "design/counted_columns.h"
#include "fields/field_sql.h"
#include "rows/coded_value.h"
#include "suggest/field_series.h"

/* What reading a value leaks is freed after so many. */
#define VALUES_PER_RESET 256

/* The field as the whole table's shape has it, or NULL. */
const Field *
shape_field_of(const History *history, int field)
{
	const FieldTable *table = history->collection->shape->table;
	FieldName name = encoder_field_name(history->coded->encoder, field);
	const PathNode *path = path_find(table->tree, &name);

	return path != NULL ? (const Field *) field_table_find(table, path) : NULL;
}

/* The rows that are not NULL. */
RowId
history_count_values(const History *history, int field)
{
	return history_length(history) - count_nulls(&history->coded->columns, field);
}

/* Shows the reader each value that some row has.  Returns false if it stopped. */
bool
series_read_values(const Series *series, ValueReader reader, void *arg)
{
	Budget *budget = series->history->budget;
	const Coder *coder = encoder_coder(series->history->coded->encoder, series->field);
	MemoryContext scratch =
		AllocSetContextCreate(budget->context, "cod3 series values", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	bool goes_on = true;
	Code nread = 0;

	for (Code code = 1; code <= series->last_code && goes_on; code++)
	{
		Value value;

		if (series_count(series, code) == 0)
			continue;
		coder_value(coder, code, &series->type, &value);
		goes_on = reader(arg, code, &value);
		if (++nread % VALUES_PER_RESET == 0)
		{
			MemoryContextReset(scratch);
			budget_poll(budget);
		}
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return goes_on;
}

/* A false for each code, which the caller frees. */
PagedArray *
series_flags(const Series *series)
{
	return history_array_by_code(series->history, series->field, sizeof(bool));
}

static void
count_values(Series *series)
{
	RowId seen = 0;

	series->counts =
		coded_table_count_rows(series->history->coded, series->field, series->codes->pager);
	for (Code code = 1; code <= series->last_code; code++)
		series->distinct += series_count(series, code) > 0;
	series->nvalues = series->nrows - series_count(series, NULL_CODE);
	while (seen < series->nvalues / 2)
		seen += series_code(series, series->halfway++) != NULL_CODE;
	budget_poll(series->history->budget);
}

/* The format that SQL has once it has read it from the rule, in which all values are hidden. */
FieldFormat
series_format_as(const Series *series, HiddenType type)
{
	FieldFormat wanted = format_as(&series->format, type);
	FieldFormat format = format_from_argument(type, format_argument_text(&wanted));

	format.is_hidden = true;
	return format;
}

/* NULL for what does not fit a format that came from series_format_as. */
Operand
series_read_sql(const Series *series, const FieldFormat *format)
{
	return lenient_read_sql(format, series->stored, &series->type);
}

/* A cast to text drops the spaces that pad a char(n), as its codes do. */
static bool
has_exact_text(const ColumnType *type)
{
	return OidIsValid(type->collation) &&
		   (type->bytewise ||
			(type->id == BPCHAROID && get_collation_isdeterministic(type->collation)));
}

static void
write_operands(Series *series)
{
	FieldSql path = field_sql_column(series->column, NULL, ARROWS_TIGHT);
	ListCell *key;

	if (!series_is_path(series))
	{
		series->stored = column_operand(series->column, NULL);
		if (has_exact_text(&series->type))
			series->text = text_operand(series->stored);
		return;
	}
	foreach(key, encoder_field_name(series->history->coded->encoder, series->field).steps)
		path = field_sql_key(path, lfirst(key));
	series->stored = (Operand){path.sql, JSONBOID};
	series->text = (Operand){field_sql_as_text(path, false, false), TEXTOID};
}

static bool
classify_value(void *arg, Code code, const Value *value)
{
	Series *series = arg;
	TypedValue typed;

	if (series->json_types != NULL)
	{
		JsonType type = json_type_of(value->json);

		*(uint8 *) paged_edit(series->json_types, code) = type;
	}
	if (series->is_placeholder.by_code != NULL &&
		lenient_read(&series->text_format, value, &series->type, &typed) != READ_VALUE)
	{
		paged_set_flag(series->is_placeholder.by_code, code, true);
		series->placeholders += series_count(series, code);
	}
	return true;
}

static void
classify_values(Series *series)
{
	if (series_is_path(series))
		series->json_types = history_array_by_code(series->history, series->field, 1);
	if (series->text.sql != NULL && series->format.placeholders > 0)
	{
		series->text_format = series_format_as(series, HIDDEN_NONE);
		series->is_placeholder.by_code = series_flags(series);
	}
	if (series->json_types != NULL || series->is_placeholder.by_code != NULL)
		series_read_values(series, classify_value, series);
	if (series->is_placeholder.by_code != NULL)
		series->is_placeholder =
			row_facts_create(series->is_placeholder.by_code, series->codes, series->nrows);
}

/* A path must hold no objects, which have no code although SQL gives a value for them. */
Series *
series_create(const History *history, const DeclaredChecks *declared, int field)
{
	const Encoder *encoder = history->coded->encoder;
	const TableField *own = encoder_field(encoder, field);
	Series *series = palloc(sizeof(Series));

	*series = (Series){history,
					   declared,
					   field,
					   own->name,
					   own->column,
					   .role = history->roles[field],
					   .codes = history_codes(history, field),
					   .nrows = history_length(history),
					   .last_code = encoder_count_values(encoder, field)};
	if (!own->column->is_document)
		series->type = column_type(own->column->type, own->column->collation);
	if (series->role.attribute != NULL)
		series->format = series->role.attribute->format;
	count_values(series);
	write_operands(series);
	classify_values(series);
	return series;
}

void
series_free(Series *series)
{
	paged_array_free(series->counts);
	paged_array_free(series->json_types);
	row_facts_free(&series->is_placeholder);
	pfree(series);
}

/* Is it a path whose values, placeholders aside, are all of one type? */
bool
series_has_only(const Series *series, JsonType type)
{
	if (!series_is_path(series))
		return false;
	for (Code code = 1; code <= series->last_code; code++)
		if (series_count(series, code) > 0 && series_is_value(series, code) &&
			*(const uint8 *) paged_get(series->json_types, code) != type)
			return false;
	return true;
}

bool
series_has_strings(const Series *series)
{
	return (series->type.kind == VALUE_STRING && OidIsValid(series->type.collation)) ||
		   series_has_only(series, JSON_TYPE_STRING);
}

/* The text, or NULL for a placeholder.  Where there has been none, one is a fault. */
Operand
series_text_sql(const Series *series)
{
	return series->placeholders > 0 ? series_read_sql(series, &series->text_format) : series->text;
}

/* True where the field has one of some codes.  Strings are looked for in "text", if any. */
char *
series_among_sql(const Series *series, Operand text, const List *codes)
{
	bool has_strings = text.sql != NULL && series_has_strings(series);
	bool is_listed = has_strings || series->type.kind == VALUE_INTEGER;
	StringInfo terms = makeStringInfo();
	ListCell *cell;

	foreach(cell, codes)
	{
		CodedValue value =
			coded_value_of(series->history->coded->encoder, series->field, lfirst_int(cell));

		if (terms->len > 0)
			appendStringInfoString(terms, is_listed ? ", " : " OR ");
		if (has_strings)
		{
			Image string = coder_string(value.coder, value.code);

			appendStringInfoString(terms,
								   quote_literal_cstr(pnstrdup(string.bytes, string.length)));
		}
		else
			appendStringInfoString(terms, is_listed ? coded_value_text(&value)
													: coded_value_match_sql(&value));
	}
	if (!is_listed)
		return terms->data;
	return psprintf(list_length(codes) > 1 ? "%s IN (%s)" : "%s = %s",
					has_strings ? text.sql : series->stored.sql, terms->data);
}
