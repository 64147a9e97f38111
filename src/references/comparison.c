/*
 * comparison.c
 *	  Chooses how a referring field is compared with a key, and compares them in C and in SQL.
 *
 * Fields of one type may be compared by its equality, and others as numbers or UUIDs, which
 * lenient.c reads, or as text.  C and SQL must agree, so that a reference's orphans are the rows of
 * its orphans_sql.
 */
#include "compat.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/typcache.h"
#include "utils/uuid.h"

#include "fields/lenient.h"
#include "references/comparison.h"

static bool
is_text_or_varchar(Oid type)
{
	return type == TEXTOID || type == VARCHAROID;
}

static bool
has_only_strings(const Attribute *attribute)
{
	return attribute->nvalues > 0 && attribute->nstrings == attribute->nvalues;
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
	return from->oddly_written || to->oddly_written || from->format.placeholders > 0;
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

/* One of 32 bits is written as a zero byte and its own bytes, and any other as digits. */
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

static inline bool
is_lenient(Comparison comparison)
{
	return comparison == COMPARE_AS_NUMBERS || comparison == COMPARE_AS_UUIDS;
}

/* A field of text has misfits, and only its integers are sought; see is_sought_in. */
static inline FieldFormat
format_for(Comparison comparison, const Attribute *attribute)
{
	HiddenType number = attribute->family == FAMILY_TEXT ? HIDDEN_INTEGER : HIDDEN_FLOAT;

	Assert(is_lenient(comparison));
	return format_as(&attribute->format, comparison == COMPARE_AS_UUIDS ? HIDDEN_UUID : number);
}

static void
append_text(StringInfo bytes, const Attribute *attribute, const Value *value)
{
	Image text = value_text(value, &attribute->field->type);

	appendBinaryStringInfoNT(bytes, text.bytes, (int) text.length);
}

static bool
append_leniently(StringInfo bytes, Comparison comparison, const Attribute *attribute,
				 const Value *value)
{
	FieldFormat format = format_for(comparison, attribute);
	TypedValue typed;
	ValueFit verdict = lenient_read(&format, value, &attribute->field->type, &typed);

	if (verdict == READ_PLACEHOLDER)
		return false;
	if (verdict == READ_MISFIT)
	{
		/* A misfit equals no number or UUID, since none is written with so many spaces. */
		appendStringInfoSpaces(bytes, UUID_LEN + 1);
		append_text(bytes, attribute, value);
	}
	else if (typed.value.kind == VALUE_INTEGER)
		append_integer(bytes, typed.value.integer);
	else if (typed.value.kind == VALUE_UUID)
		appendBinaryStringInfoNT(bytes, DatumGetPointer(typed.value.datum), UUID_LEN);
	else
		appendStringInfoString(bytes, numeric_normalize(DatumGetNumeric(typed.value.datum)));
	return true;
}

/*
 * Appends bytes that are identical for equal values, or returns false if the operand is NULL.
 * COMPARE_BY_TYPE needs a coder that both sides share.  May leak into the current memory context.
 */
bool
comparison_append_value(StringInfo bytes, Comparison comparison, const Attribute *attribute,
						const Value *value, Coder *coder)
{
	if (value->kind == VALUE_ARRAY)
		return false;
	if (value->kind == VALUE_INTEGER && comparison == COMPARE_AS_NUMBERS)
		append_integer(bytes, value->integer);
	else if (is_lenient(comparison))
		return append_leniently(bytes, comparison, attribute, value);
	else if (comparison == COMPARE_BY_TYPE)
		append_integer(bytes, coder_code_datum(coder, value->datum));
	else
		append_text(bytes, attribute, value);
	return true;
}

/* SQL for a field's value, which for a path is text, as an operand. */
static Operand
field_operand(const Field *field, const char *value)
{
	if (field_in_document(field))
		return (Operand){psprintf("(%s)", value), TEXTOID};
	return make_operand(value, field->type.id,
						field->base.path->step == STEP_COLUMN
							? field->base.column->has_domain
							: get_element_type(field->base.column->type) != field->type.id);
}

/* Turns SQL for a field's value into what is compared. */
static Operand
compared_operand(Comparison comparison, const Attribute *attribute, const char *value)
{
	Operand operand = field_operand(attribute->field, value);
	FieldFormat format;

	if (!is_lenient(comparison))
		return comparison == COMPARE_AS_TEXT ? text_operand(operand) : operand;
	format = format_for(comparison, attribute);
	if (!field_in_document(attribute->field) && attribute->field->type.kind == VALUE_INTEGER)
		return operand;
	if (format.castable == format.type)
		return cast_operand(operand, format.type == HIDDEN_UUID ? UUIDOID : NUMERICOID);
	return lenient_read_sql(&format, operand, &attribute->field->type);
}

/* The condition under which a referring value is an orphan if the key lacks it. */
char *
comparison_presence_sql(const Attribute *from, const char *value, const Attribute *to)
{
	Comparison comparison = choose_comparison(from, to);
	FieldFormat format;

	if (!is_lenient(comparison))
		return psprintf("%s IS NOT NULL", compared_operand(comparison, from, value).sql);
	format = format_for(comparison, from);
	return lenient_has_value_sql(&format, field_operand(from->field, value), &from->field->type);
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

/* Takes a value of the subset's field.  May leak into the current memory context. */
bool
comparison_in_subset(const Subset *subset, const Value *value)
{
	Size length = strlen(subset->text);
	Image text;
	bool begins;

	if (value->kind == VALUE_ARRAY)
		return false;
	text = value_text(value, &subset->attribute->field->type);
	begins = text.length >= length && memcmp(text.bytes, subset->text, length) == 0;
	if (subset->test == SUBSET_PREFIXED)
		return begins;
	return (begins && text.length == length) == (subset->test == SUBSET_EQUAL);
}

/* The same in SQL. */
char *
comparison_subset_sql(const Subset *subset, const char *value)
{
	const Field *field = subset->attribute->field;
	const char *text = text_operand(field_operand(field, value)).sql;

	if (has_loose_collation(&field->type))
		text = psprintf("%s COLLATE pg_catalog.\"C\"", text);
	return psprintf(subset->test == SUBSET_PREFIXED ? "pg_catalog.starts_with(%s, %s)"
					: subset->test == SUBSET_EQUAL	? "%s = %s"
													: "%s <> %s",
					text, quote_literal_cstr(subset->text));
}
