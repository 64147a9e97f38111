/*
 * comparison.c
 *	  When a referring value equals a key's, said once in C and once in SQL.
 *
 * The two must agree, so that a reference's orphans are the rows of its orphans_sql.
 */
#include "compat.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/typcache.h"
#include "utils/uuid.h"

#include "fields/safe_sql.h"
#include "references/comparison.h"

static bool
is_text_or_varchar(Oid type)
{
	return type == TEXTOID || type == VARCHAROID;
}

static bool
has_only_strings(const Attribute *attribute)
{
	const Tally *tally = &attribute->field->tally;

	return attribute->nvalues > 0 &&
		   tally->kinds[VALUE_STRING] - tally->empty_strings == attribute->nvalues;
}

/*
 * Two fields of strings are compared as text, which keeps their indexes of use and version 1.1
 * apart from 1.10, unless that would miss a match.
 */
static bool
needs_cast(const Attribute *from, const Attribute *to)
{
	if (!has_only_strings(from) || !has_only_strings(to))
		return true;
	if (to->family == FAMILY_NUMBER && to->nwhole < to->nvalues)
		return false;
	return from->oddly_written || to->oddly_written || from->field->tally.empty_strings > 0;
}

/*
 * Integers or UUIDs are also found in text that holds other things too, such as "n/a".  One such
 * value must not turn every other spelling of a key into an orphan.
 */
static bool
is_sought_in(const Attribute *clean, const Attribute *mixed)
{
	return mixed->family == FAMILY_TEXT &&
		   (clean->family == FAMILY_UUID ||
			(clean->family == FAMILY_NUMBER && clean->nwhole == clean->nvalues)) &&
		   needs_cast(clean, mixed);
}

static Oid
equality_operator(Oid type)
{
	return lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr;
}

Comparison
choose_comparison(const Attribute *from, const Attribute *to)
{
	const ColumnType *from_type = &from->field->type;
	const ColumnType *to_type = &to->field->type;
	bool same_type = from_type->id == to_type->id ||
					 (is_text_or_varchar(from_type->id) && is_text_or_varchar(to_type->id));

	if (from->family == FAMILY_OTHER || to->family == FAMILY_OTHER)
		return same_type && OidIsValid(equality_operator(to_type->id)) &&
					   !type_is_rowtype(to_type->id)
				   ? COMPARE_BY_TYPE
				   : COMPARE_NEVER;
	if (from->family == to->family && to->family != FAMILY_TEXT && needs_cast(from, to))
		return to->family == FAMILY_NUMBER ? COMPARE_AS_NUMBERS : COMPARE_AS_UUIDS;

	/* In a key of text, "7" and "007" may be two rows, and a referring string says which. */
	if (is_sought_in(to, from) || (is_sought_in(from, to) && !has_only_strings(from)))
		return from->family == FAMILY_NUMBER || to->family == FAMILY_NUMBER ? COMPARE_AS_NUMBERS
																			: COMPARE_AS_UUIDS;
	if (same_type && !field_in_document(to->field) && !to_type->bytewise)
		return COMPARE_BY_TYPE;
	return COMPARE_AS_TEXT;
}

/* A small one is a zero byte, with which no digits begin, and then its own bytes. */
static inline void
append_integer(StringInfo bytes, int64 integer)
{
	int32 small = (int32) integer;
	char *end;

	enlargeStringInfo(bytes, MAXINT8LEN);
	end = bytes->data + bytes->len;
	if (small != integer)
	{
		bytes->len += pg_lltoa(integer, end);
		return;
	}
	end[0] = '\0';
	memcpy(end + 1, &small, sizeof(small));
	bytes->len += 1 + sizeof(small);
}

/* For a value that cannot be cast, and equals none that can. */
static void
append_stray(StringInfo bytes, Image text)
{
	appendStringInfoSpaces(bytes, UUID_LEN + 1);
	appendBinaryStringInfoNT(bytes, text.bytes, (int) text.length);
}

static Datum
parse_numeric(Image text)
{
	return DirectFunctionCall3(numeric_in, CStringGetDatum(pnstrdup(text.bytes, text.length)),
							   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
}

static void
append_number(StringInfo bytes, const Value *value, const Attribute *attribute)
{
	const ColumnType *type = &attribute->field->type;
	Numeric number;
	int64 integer;

	if (value->kind == VALUE_STRING && read_whole_number(value->text, &integer) != NOT_WHOLE)
	{
		append_integer(bytes, integer);
		return;
	}
	if (attribute->family == FAMILY_TEXT)
	{
		append_stray(bytes, value_text(value, type));
		return;
	}
	number =
		DatumGetNumeric(value->is_numeric ? value->datum : parse_numeric(value_text(value, type)));
	if (numeric_image_to_integer((Image){VARDATA(number), VARSIZE(number) - VARHDRSZ}, &integer))
		append_integer(bytes, integer);
	else
		appendStringInfoString(bytes, numeric_normalize(number));
}

/*
 * Appends bytes that are identical for equal values, or returns false if the operand is NULL.
 * COMPARE_BY_TYPE needs a coder that both sides share.  May leak into the current memory context.
 */
bool
comparison_append_value(StringInfo bytes, Comparison comparison, const Attribute *attribute,
						const Value *value, Coder *coder)
{
	const Field *field = attribute->field;
	bool is_cast = comparison == COMPARE_AS_NUMBERS || comparison == COMPARE_AS_UUIDS;
	unsigned char uuid[UUID_LEN];
	Image text;

	if (value->kind == VALUE_ARRAY ||
		(is_cast && value->kind == VALUE_STRING && value->text.length == 0))
		return false;

	if (comparison == COMPARE_BY_TYPE)
		append_integer(bytes, coder_code_datum(coder, value->datum));
	else if (value->kind == VALUE_INTEGER && comparison == COMPARE_AS_NUMBERS)
		append_integer(bytes, value->integer);
	else if (comparison == COMPARE_AS_NUMBERS)
		append_number(bytes, value, attribute);
	else if (is_cast && value->kind == VALUE_UUID)
		appendBinaryStringInfoNT(bytes, DatumGetPointer(value->datum), UUID_LEN);
	else if (is_cast && read_uuid(value->text, uuid))
		appendBinaryStringInfoNT(bytes, (char *) uuid, UUID_LEN);
	else if (is_cast)
		append_stray(bytes, value_text(value, &field->type));
	else
	{
		text = value_text(value, &field->type);
		appendBinaryStringInfoNT(bytes, text.bytes, (int) text.length);
	}
	return true;
}

/* SQL for a field's value, which for a path is text, as an operand. */
static Operand
field_operand(const Field *field, const char *value)
{
	if (field_in_document(field))
		return (Operand){psprintf("(%s)", value), TEXTOID};
	return make_operand(value, field->type.id,
						field->step == STEP_COLUMN
							? field->column->has_domain
							: get_element_type(field->column->type) != field->type.id);
}

/* Regular expressions refuse a nondeterministic collation, and citext has its own. */
static char *
plain_text_sql(const Field *field, const char *value)
{
	return psprintf("%s%s", text_operand(field_operand(field, value)).sql,
					field_in_document(field) || field->type.bytewise ? "" : " COLLATE \"C\"");
}

static bool
has_strays(Comparison comparison, const Attribute *attribute)
{
	return attribute->family == FAMILY_TEXT &&
		   (comparison == COMPARE_AS_NUMBERS || comparison == COMPARE_AS_UUIDS);
}

/* Turns SQL for a field's value into what is compared. */
static Operand
compared_operand(Comparison comparison, const Attribute *attribute, const char *value)
{
	const Field *field = attribute->field;
	Operand operand = field_operand(field, value);
	bool as_numbers = comparison == COMPARE_AS_NUMBERS;

	if (comparison == COMPARE_AS_TEXT)
		return text_operand(operand);
	if (comparison == COMPARE_BY_TYPE ||
		(as_numbers && !field_in_document(field) && field->type.kind == VALUE_INTEGER))
		return operand;

	if (has_strays(comparison, attribute))
		operand = (Operand){
			psprintf("pg_catalog.substring(%s, %s)", plain_text_sql(field, value),
					 quote_literal_cstr(as_numbers ? WHOLE_NUMBER_PATTERN : UUID_PATTERN)),
			TEXTOID};
	else if (field->tally.empty_strings > 0)
		operand = (Operand){psprintf("nullif(%s, '')", text_operand(operand).sql), TEXTOID};
	return cast_operand(operand, as_numbers ? NUMERICOID : UUIDOID);
}

/* The condition under which a referring value is an orphan if the key lacks it. */
char *
comparison_presence_sql(const Attribute *from, const char *value, const Attribute *to)
{
	Comparison comparison = choose_comparison(from, to);

	if (has_strays(comparison, from))
		return psprintf("%s <> ''", plain_text_sql(from->field, value));
	return psprintf("%s IS NOT NULL", compared_operand(comparison, from, value).sql);
}

static bool
has_own_collation(const ColumnType *type)
{
	return OidIsValid(type->collation) && type->collation != DEFAULT_COLLATION_OID;
}

static bool
has_loose_collation(const ColumnType *type)
{
	return has_own_collation(type) && !get_collation_isdeterministic(type->collation);
}

/* Returns the collation that the comparison must name, if any. */
static Oid
explicit_collation(Comparison comparison, const ColumnType *from, const ColumnType *to)
{
	bool differ = has_own_collation(from) && from->collation != to->collation;

	if (comparison == COMPARE_BY_TYPE)
		return differ ? to->collation : InvalidOid;
	if (comparison == COMPARE_AS_TEXT &&
		(has_loose_collation(from) || has_loose_collation(to) || (differ && has_own_collation(to))))
		return C_COLLATION_OID;
	return InvalidOid;
}

/* The condition of a join, given SQL for each side's value. */
char *
comparison_sql(const Attribute *from, const char *from_value, const Attribute *to,
			   const char *to_value)
{
	Comparison comparison = choose_comparison(from, to);

	return equality_sql(compared_operand(comparison, from, from_value),
						compared_operand(comparison, to, to_value),
						explicit_collation(comparison, &from->field->type, &to->field->type));
}
