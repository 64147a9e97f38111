/*
 * lenient.c
 *	  Reads a value under its field's format, however it is stored, in C and in SQL alike.
 *
 * The SQL calls the functions in api/values.c, which call lenient_read, so the two cannot disagree.
 * Those functions are immutable, and users may index them.  A release that changes what they give
 * for any value must rebuild such indexes.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/datetime.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "extension.h"
#include "fields/characters.h"
#include "fields/extended_json.h"
#include "fields/instant.h"
#include "fields/lenient.h"
#include "fields/number_text.h"
#include "fields/uuid_text.h"
#include "support/pinned_settings.h"

static void
value_of_amount(Value *value, const Amount *amount, bool decimal_comma)
{
	char *plain = amount_plain_text(amount, decimal_comma);
	NumberSpelling number;

	if (read_number(cstring_image(plain), &number) && number.is_integer && !number.has_point)
		*value = (Value){.kind = VALUE_INTEGER, .integer = number.integer};
	else
		value_of_numeric(value, numeric_from_text(plain));
	pfree(plain);
}

static inline bool
is_plain_fraction(const FieldFormat *format, Image text)
{
	NumberSpelling number;

	return format->type == HIDDEN_FLOAT && !format->decimal_comma &&
		   text.length <= MAX_AMOUNT_LENGTH && read_number(text, &number) &&
		   !(number.is_padded && format->is_unpadded);
}

/* A short cut for numbers as programs write them, which fit any format that has no unit. */
static inline bool
read_plain_number(const FieldFormat *format, Value *value)
{
	char digits[MAX_AMOUNT_LENGTH + 1];

	if (value->kind != VALUE_STRING)
		return value->kind == VALUE_INTEGER;
	if (read_bare_integer(value->text, &value->integer))
	{
		value->kind = VALUE_INTEGER;
		return true;
	}
	if (!is_plain_fraction(format, value->text))
		return false;
	memcpy(digits, value->text.bytes, value->text.length);
	digits[value->text.length] = '\0';
	value_of_numeric(value, numeric_from_text(digits));
	return true;
}

/* For a time that fits its format.  Only a number of any year can still turn out to be no time. */
static ValueFit
read_instant(const FieldFormat *format, const TimeSpelling *time, TypedValue *result)
{
	bool has_order =
		format->time_format == TIME_DAY_FIRST || format->time_format == TIME_MONTH_FIRST;

	/* One such as 05/05/2024 fits without an order, since it is the same in both. */
	return time_instant(time, time->is_number || has_order ? format->time_format : TIME_DAY_FIRST,
						&result->instant)
			   ? READ_VALUE
			   : READ_MISFIT;
}

static ValueFit
read_object(const FieldFormat *format, const Value *object, const ColumnType *type,
			TypedValue *result)
{
	JsonbValue *inner = palloc(sizeof(JsonbValue));
	Value value = *object;
	TypeWrapper wrapper = value_unwrap(&value, inner);
	TimeSpelling time;
	Spelling spelling;
	ValueFit verdict;

	if (value.kind != VALUE_OBJECT && (wrapper != WRAPPER_DATE || format->type == HIDDEN_NONE))
		return lenient_read(format, &value, type, result);
	spelling = spelling_of(object, type);
	verdict = format_verdict(format, spelling);
	if (verdict == READ_VALUE && is_time_type(format->type) && time_of_json(object->json, &time))
		return read_instant(format, &time, result);
	return verdict;
}

/*
 * Reads any value of a field.  The result is set only for READ_VALUE.
 * May leak into the current memory context, but raises no error for any value.
 */
ValueFit
lenient_read(const FieldFormat *format, const Value *value, const ColumnType *type,
			 TypedValue *result)
{
	bool is_string = value->kind == VALUE_STRING;
	TimeSpelling time;
	Amount amount;
	Spelling spelling;
	ValueFit verdict;

	result->value = *value;
	if (value->kind == VALUE_OBJECT)
		return read_object(format, value, type, result);

	if (is_number_type(format->type) && format->unit == NO_UNIT &&
		read_plain_number(format, &result->value))
		return READ_VALUE;
	if (is_string && format->type == HIDDEN_NONE)
		return format_is_placeholder(format, value, type) ? READ_PLACEHOLDER : READ_VALUE;

	/* The usual values are parsed only once. */
	if (is_string && is_number_type(format->type) && read_amount(value->text, &amount))
	{
		spelling = spelling_of_amount(&amount);
		verdict = format_verdict(format, spelling);
		if (verdict == READ_VALUE)
			value_of_amount(&result->value, &amount, format->decimal_comma);
		return verdict;
	}
	if (is_time_type(format->type) &&
		(is_string || value->kind == VALUE_INTEGER ||
		 spelling_of(value, type).sort == SORT_NUMBER) &&
		read_time(cursor_image(without_spaces(value_text(value, type))), &time))
	{
		spelling = time.is_number ? spelling_of(value, type) : spelling_of_time(&time);
		verdict = format_verdict(format, spelling);
		return verdict == READ_VALUE ? read_instant(format, &time, result) : verdict;
	}

	spelling = spelling_of(value, type);
	verdict = format_verdict(format, spelling);
	if (verdict != READ_VALUE)
		return verdict;
	if (is_time_type(format->type))
		return READ_MISFIT;
	if (format->type == HIDDEN_BOOLEAN)
	{
		uint32 truth = spelling.sort == SORT_NUMBER ? AMOUNT_ONE : SPELLED_TRUE;

		result->value =
			(Value){.kind = VALUE_BOOLEAN, .datum = BoolGetDatum((spelling.traits & truth) != 0)};
	}
	else if (format->type == HIDDEN_UUID && is_string)
	{
		result->value = (Value){.kind = VALUE_UUID, .datum = PointerGetDatum(palloc(UUID_LEN))};
		read_uuid(value->text, (unsigned char *) DatumGetPointer(result->value.datum));
	}
	return READ_VALUE;
}

/* Would lenient_read give READ_VALUE?  This spares it the making of a numeric. */
bool
lenient_fits(const FieldFormat *format, const Value *value, const ColumnType *type)
{
	TypedValue unused;

	if (value->kind == VALUE_STRING && format->unit == NO_UNIT &&
		is_plain_fraction(format, value->text))
		return true;
	return lenient_read(format, value, type, &unused) == READ_VALUE;
}

/* A string, number, boolean, time or UUID as a cast to text gives it, in ISO style and UTC. */
char *
typed_value_text(const FieldFormat *format, const TypedValue *typed)
{
	Image text;

	if (is_time_type(format->type))
	{
		int level = pin_expression_settings();
		Datum instant = TimestampTzGetDatum(typed->instant);
		Datum time =
			format->type == HIDDEN_DATE
				? DirectFunctionCall1(date_out, DirectFunctionCall1(timestamp_date, instant))
				: DirectFunctionCall1(timestamptz_out, instant);

		AtEOXact_GUC(true, level);
		return DatumGetCString(time);
	}
	if (format->type == HIDDEN_INTEGER && typed->value.kind == VALUE_INTEGER)
		return psprintf(INT64_FORMAT, typed->value.integer);
	Assert(typed->value.kind != VALUE_OTHER);
	text = value_text(&typed->value, &(ColumnType){.id = UUIDOID});
	return pnstrdup(text.bytes, text.length);
}

/* The type of the SQL that reads a format. */
Oid
format_sql_type(const FieldFormat *format)
{
	static const Oid types[] = {
		[HIDDEN_NONE] = TEXTOID,	[HIDDEN_INTEGER] = INT8OID, [HIDDEN_FLOAT] = NUMERICOID,
		[HIDDEN_BOOLEAN] = BOOLOID, [HIDDEN_DATE] = DATEOID,	[HIDDEN_TIMESTAMP] = TIMESTAMPTZOID,
		[HIDDEN_UUID] = UUIDOID,	[HIDDEN_JSON] = JSONBOID,
	};

	return format->is_huge ? NUMERICOID : types[format->type];
}

static Operand
call_sql(const FieldFormat *format, Operand value)
{
	Oid type = format_sql_type(format);
	const char *name =
		psprintf("cod3_to_%s", type == TIMESTAMPTZOID ? "timestamptz" : type_sql(type));
	const char *argument = format_argument_text(format);

	return (Operand){
		psprintf("%s(%s%s)",
				 quote_qualified_identifier(get_namespace_name(extension_require().schema), name),
				 value.type == JSONBOID ? value.sql : text_operand(value).sql,
				 *argument != '\0' ? psprintf(", %s", quote_literal_cstr(argument)) : ""),
		type};
}

/*
 * The same in SQL, which gives NULL for a placeholder or a misfit.  It takes a column as it is, and
 * a path as jsonb.  A path as text will do unless it has numbers that are no strings.
 */
Operand
lenient_read_sql(const FieldFormat *format, Operand value, const ColumnType *type)
{
	if (!OidIsValid(type->id) || format->is_hidden)
		return call_sql(format, value);
	if (type->kind == VALUE_STRING)
		return format->type == HIDDEN_NONE && format->placeholders == 0 ? value
																		: call_sql(format, value);

	/* The only placeholder that other columns have is NaN. */
	if (format->placeholders > 0)
		value.sql = psprintf("nullif(%s, 'NaN'::%s)", value.sql, type_sql(value.type));
	return value;
}

/* True where the field has a value that is no placeholder, though it may be a misfit. */
char *
lenient_has_value_sql(const FieldFormat *format, Operand value, const ColumnType *type)
{
	FieldFormat as_text = format_as(format, HIDDEN_NONE);
	char *sql;

	as_text.is_hidden = false;
	if (format->placeholders == 0)
		return psprintf("%s IS NOT NULL",
						value.type == JSONBOID ? call_sql(&as_text, value).sql : value.sql);
	sql = psprintf("%s IS NOT NULL", lenient_read_sql(&as_text, value, type).sql);
	if (!is_time_type(format->type) || format->any_year)
		return sql;
	return psprintf("%s AND %s IS DISTINCT FROM 0::bigint", sql,
					call_sql(&(FieldFormat){HIDDEN_INTEGER}, value).sql);
}
