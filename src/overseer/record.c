/*
 * record.c
 *	  Writes and reads the lines of a record's sections.
 */
#include "compat.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/json.h"
#include "utils/timestamp.h"

#include "fields/json_text.h"
#include "overseer/record.h"
#include "support/names.h"

#define COLUMN_GROUP_VALUES 0
#define COLUMN_IN_WINDOW 3

/* More may be appended to the value afterwards. */
void
line_put_raw(StringInfo section, const char *json)
{
	bool first = section->len == 0 || section->data[section->len - 1] == '\n';

	appendStringInfoChar(section, first ? '[' : ',');
	appendStringInfoString(section, json);
}

/* A NULL pointer is a null. */
void
line_put_text(StringInfo section, const char *text)
{
	line_put_raw(section, text != NULL ? "" : "null");
	if (text != NULL)
		escape_json(section, text);
}

void
line_put_integer(StringInfo section, int64 integer)
{
	char digits[MAXINT8LEN + 1];

	pg_lltoa(integer, digits);
	line_put_raw(section, digits);
}

void
append_json_float(StringInfo json, double number)
{
	char digits[DOUBLE_SHORTEST_DECIMAL_LEN];

	double_to_shortest_decimal_buf(number, digits);
	appendStringInfoString(json, isnan(number) ? "null" : digits);
}

/* NaN is a null. */
void
line_put_float(StringInfo section, double number)
{
	line_put_raw(section, "");
	append_json_float(section, number);
}

void
line_put_bool(StringInfo section, bool truth)
{
	line_put_raw(section, truth ? "true" : "false");
}

/* In microseconds, which no setting affects. */
void
line_put_time(StringInfo section, TimestampTz time)
{
	line_put_integer(section, time);
}

void
line_end(StringInfo section)
{
	appendStringInfoString(section, "]\n");
}

/* Begins a member of an object whose opening brace has been written. */
void
append_json_key(StringInfo object, const char *key)
{
	if (object->data[object->len - 1] != '{')
		appendStringInfoChar(object, ',');
	escape_json(object, key);
	appendStringInfoChar(object, ':');
}

/* *cursor begins as the section.  Returns NULL after the last line. */
Jsonb *
section_next_line(const char **cursor)
{
	const char *start = *cursor;
	const char *end = strchr(start, '\n');

	if (end == NULL)
		return NULL;
	*cursor = end + 1;
	return json_text_to_jsonb(start, end - start);
}

static void
report_damage(void)
{
	ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED), errmsg("the record of a slide is damaged"),
			errhint("Detach the monitor and attach it again."));
}

/* NULL for a null. */
JsonbValue *
line_value(Jsonb *line, int column)
{
	JsonbValue *value =
		JB_ROOT_IS_ARRAY(line) ? getIthJsonbValueFromContainer(&line->root, column) : NULL;

	return value != NULL && value->type != jbvNull ? value : NULL;
}

static const JsonbValue *
expect(const JsonbValue *value, enum jbvType type)
{
	if (value == NULL || value->type != type)
		report_damage();
	return value;
}

static char *
string_of(const JsonbValue *value)
{
	value = expect(value, jbvString);
	return pnstrdup(value->val.string.val, value->val.string.len);
}

static Datum
names_of(const JsonbValue *value)
{
	JsonbContainer *array = expect(value, jbvBinary)->val.binary.data;
	List *names = NIL;

	for (uint32 i = 0; i < JsonContainerSize(array); i++)
		names = lappend(names, string_of(getIthJsonbValueFromContainer(array, i)));
	return names_array(names);
}

/* A value that must not be null, as one of the types that the SQL functions return. */
Datum
line_datum(const JsonbValue *value, Oid type)
{
	switch (type)
	{
		case BOOLOID:
			return BoolGetDatum(expect(value, jbvBool)->val.boolean);
		case TEXTOID:
			return CStringGetTextDatum(string_of(value));
		case TEXTARRAYOID:
			return names_of(value);
		case JSONBOID:
			return JsonbPGetDatum(
				JsonbValueToJsonb(unconstify(JsonbValue *, expect(value, jbvBinary))));
		default:
			return DirectFunctionCall1(type == FLOAT8OID ? numeric_float8
									   : type == INT4OID ? numeric_int4
														 : numeric_int8,
									   NumericGetDatum(expect(value, jbvNumeric)->val.numeric));
	}
}

static int
compare_lines(const ListCell *a, const ListCell *b)
{
	CHECK_FOR_INTERRUPTS();
	return compareJsonbContainers(&((Jsonb *) lfirst(a))->root, &((Jsonb *) lfirst(b))->root);
}

/* Which panes are held around the window, and how a group's values are spelt, are accidents. */
static List *
essential_lines(const SlideRecord *record, Section section)
{
	const char *cursor = record->sections[section];
	List *lines = NIL;
	Jsonb *line;

	while ((line = section_next_line(&cursor)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		if (section == SECTION_SUMMARY)
			line = DatumGetJsonbP(DirectFunctionCall2(jsonb_delete_idx, JsonbPGetDatum(line),
													  Int32GetDatum(COLUMN_GROUP_VALUES)));
		if (section != SECTION_PANES ||
			DatumGetBool(line_datum(line_value(line, COLUMN_IN_WINDOW), BOOLOID)))
			lines = lappend(lines, line);
	}
	list_sort(lines, compare_lines);
	return lines;
}

/* Could both be of the same rows, by one section?  Summaries by different queries tell nothing. */
bool
records_agree(const SlideRecord *a, const SlideRecord *b, Section section)
{
	List *lines_a = essential_lines(a, section);
	List *lines_b = essential_lines(b, section);
	ListCell *left;
	ListCell *right;

	if (section == SECTION_SUMMARY && !same_names(a->choice.current, b->choice.current))
		return true;
	forboth(left, lines_a, right, lines_b)
		if (compare_lines(left, right) != 0)
			return false;
	return list_length(lines_a) == list_length(lines_b);
}
