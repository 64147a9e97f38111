/*
 * comparison.c
 *	  Chooses how a referring field is compared with a key, and makes the bytes that are compared.
 *
 * Fields of one type may be compared by its equality, and others as numbers, UUIDs or times, which
 * lenient.c reads, or as text.  comparison_sql.c says the same in SQL, and the two must agree, so
 * that a reference's orphans are the rows of its orphans_sql.
 *
 * A pair that a constraint declares is compared as the constraint does, and knows no placeholders.
 * Nor does the rule "foreign key", whose comparison depends on the two types alone, so that no row
 * that comes or goes can change it.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/date.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"
#include "utils/timestamp.h"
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
have_same_type(const Attribute *from, const Attribute *to)
{
	return from->field->type.id == to->field->type.id ||
		   (is_text_or_varchar(from->field->type.id) && is_text_or_varchar(to->field->type.id));
}

static bool
has_only_strings(const Attribute *attribute)
{
	return attribute->counts.values > 0 && attribute->counts.strings == attribute->counts.values;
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
	if (to->family == FAMILY_NUMBER && to->counts.whole < to->nvalues)
		return false;
	return from->counts.odd > 0 || to->counts.odd > 0;
}

/*
 * Integers or UUIDs are also found in text that holds other things too, such as "other".  One such
 * value must not turn every other spelling of a key into an orphan.
 */
static bool
is_sought_in(const Attribute *clean, const Attribute *mixed)
{
	return mixed->family == FAMILY_TEXT &&
		   (clean->family == FAMILY_UUID ||
			(clean->family == FAMILY_NUMBER && clean->counts.whole >= clean->nvalues)) &&
		   needs_cast(clean, mixed);
}

static Comparison
by_equality(const Attribute *from, const Attribute *to)
{
	Oid type = to->field->type.id;

	return have_same_type(from, to) &&
				   OidIsValid(lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr) &&
				   !type_is_rowtype(type)
			   ? COMPARE_BY_TYPE
			   : COMPARE_NEVER;
}

static Comparison
as_strings(const Attribute *from, const Attribute *to)
{
	const ColumnType *type = &to->field->type;

	return have_same_type(from, to) && type->kind == VALUE_STRING &&
				   !field_in_document(to->field) && !type->bytewise
			   ? COMPARE_BY_TYPE
			   : COMPARE_AS_TEXT;
}

Comparison
choose_comparison(const Attribute *from, const Attribute *to)
{
	if (from->family == FAMILY_OTHER || to->family == FAMILY_OTHER)
		return by_equality(from, to);
	if (from->family == FAMILY_TIME || to->family == FAMILY_TIME)
		return holds_times(from) && holds_times(to) ? COMPARE_AS_TIMES : COMPARE_NEVER;
	if (from->family == to->family && to->family != FAMILY_TEXT && needs_cast(from, to))
		return to->family == FAMILY_NUMBER ? COMPARE_AS_NUMBERS : COMPARE_AS_UUIDS;

	/* In a key of text, "7" and "007" may be two rows, and a referring string says which. */
	if (is_sought_in(to, from) ||
		(is_sought_in(from, to) && (from->family == FAMILY_UUID || !has_only_strings(from))))
		return from->family == FAMILY_NUMBER || to->family == FAMILY_NUMBER ? COMPARE_AS_NUMBERS
																			: COMPARE_AS_UUIDS;
	return as_strings(from, to);
}

static bool
is_plain_string(const ColumnType *type)
{
	return (is_text_or_varchar(type->id) && type->bytewise) ||
		   (type->id == BPCHAROID && get_collation_isdeterministic(type->collation));
}

static bool
is_local_time(Oid type)
{
	return type == DATEOID || type == TIMESTAMPOID;
}

/* COMPARE_NEVER for types that only the constraint's own operator can compare. */
static Comparison
comparison_of_constraint(const Attribute *from, const Attribute *to)
{
	const ColumnType *left = &from->field->type;
	const ColumnType *right = &to->field->type;

	if (left->kind == VALUE_INTEGER &&
		(right->kind == VALUE_INTEGER || right->kind == VALUE_DECIMAL))
		return COMPARE_AS_NUMBERS;
	if ((is_plain_string(left) && is_plain_string(right)) ||
		(left->is_enum && left->id == right->id))
		return COMPARE_AS_TEXT;
	if (left->id == UUIDOID && right->id == UUIDOID)
		return COMPARE_AS_UUIDS;
	if ((is_local_time(left->id) && is_local_time(right->id)) ||
		(left->id == TIMESTAMPTZOID && right->id == TIMESTAMPTZOID))
		return COMPARE_AS_TIMES;
	return field_in_document(from->field) || field_in_document(to->field) ? COMPARE_NEVER
																		  : by_equality(from, to);
}

static Comparison
comparison_behind_prefix(const Attribute *to)
{
	if (to->family == FAMILY_NUMBER && to->counts.whole >= to->nvalues)
		return COMPARE_AS_NUMBERS;
	return to->family == FAMILY_UUID ? COMPARE_AS_UUIDS : COMPARE_AS_TEXT;
}

/* Only the integers are sought in a field of text; see is_sought_in. */
static FieldFormat
format_for(const ComparedField *field)
{
	const Attribute *attribute = field->attribute;
	FieldFormat format = {.markers = attribute->format.markers,
						  .placeholders = attribute->format.placeholders,
						  .castable = attribute->format.castable};

	if (field->prefix != NULL)
		return format;
	if (field->comparison == COMPARE_AS_TIMES && !is_native(field))
		return attribute->format;
	if (field->comparison == COMPARE_AS_NUMBERS)
		format.type = attribute->family == FAMILY_TEXT ? HIDDEN_INTEGER : HIDDEN_FLOAT;
	else if (field->comparison == COMPARE_AS_UUIDS)
		format.type = HIDDEN_UUID;

	/* A zero is a placeholder only where it is read as a time. */
	if (is_native(field) && is_time_type(attribute->format.type))
		format.placeholders = 0;
	return format;
}

static ComparedField
compared_field(Attribute *attribute, Comparison comparison, const char *prefix, bool is_key)
{
	ComparedField field = {attribute, comparison, .prefix = prefix, .is_key = is_key};

	field.format = format_for(&field);
	return field;
}

/* How the two fields of one part of a pair are read. */
ComparedFields
compare_part(const Reference *reference, int part)
{
	Attribute *from = reference->from[part];
	Attribute *to = reference->key->parts[part];
	Comparison comparison = reference->declared			? comparison_of_constraint(from, to)
							: reference->prefix != NULL ? comparison_behind_prefix(to)
														: choose_comparison(from, to);
	ComparedFields fields = {compared_field(from, comparison, reference->prefix, false),
							 compared_field(to, comparison, NULL, true)};

	/* A key that has one row for "unknown" is there to be joined with it. */
	if (reference->declared || comparison == COMPARE_BY_TYPE ||
		(comparison == COMPARE_AS_TEXT && to->format.placeholders == 1))
		fields.from.format.placeholders = fields.to.format.placeholders = 0;
	if (comparison != COMPARE_AS_TEXT)
		return fields;

	/* Padding comes from a char(n), and means nothing unless both ends have it. */
	if (reference->declared)
		fields.from.trims = to->field->type.id == BPCHAROID && from->field->type.id != BPCHAROID;
	else
	{
		fields.from.trims = from->counts.spaced > 0 && to->counts.spaced == 0;
		fields.to.trims = to->counts.spaced > 0 && from->counts.spaced == 0;
	}
	return fields;
}

/* Text and paths may spell anything, and so have no family of their own here. */
static Family
family_of_type(const Field *field)
{
	const ColumnType *type = &field->type;

	if (field_in_document(field) || type->kind == VALUE_STRING || type->is_enum)
		return FAMILY_TEXT;
	if (type->kind == VALUE_INTEGER || type->kind == VALUE_DECIMAL || type->id == FLOAT4OID ||
		type->id == FLOAT8OID)
		return FAMILY_NUMBER;
	if (is_local_time(type->id) || type->id == TIMESTAMPTZOID)
		return FAMILY_TIME;
	return type->id == UUIDOID ? FAMILY_UUID : FAMILY_OTHER;
}

static Comparison
comparison_of_types(const Attribute *from, const Attribute *to)
{
	static const Comparison by_family[] = {
		[FAMILY_NUMBER] = COMPARE_AS_NUMBERS, [FAMILY_TEXT] = COMPARE_AS_TEXT,
		[FAMILY_UUID] = COMPARE_AS_UUIDS,	  [FAMILY_TIME] = COMPARE_AS_TIMES,
		[FAMILY_OTHER] = COMPARE_NEVER,
	};
	Family left = family_of_type(from->field);
	Family right = family_of_type(to->field);
	Comparison declared = comparison_of_constraint(from, to);

	/* A label can be renamed. */
	if (to->field->type.is_enum && have_same_type(from, to))
		return COMPARE_BY_TYPE;
	if (declared != COMPARE_NEVER &&
		!(declared == COMPARE_BY_TYPE && to->field->type.id == NUMERICOID))
		return declared;
	if (left == FAMILY_TEXT || right == FAMILY_TEXT || left == right)
		return by_family[left == FAMILY_TEXT ? right : left];
	return COMPARE_NEVER;
}

static ComparedField
exactly_compared_field(Attribute *attribute, Comparison comparison, bool is_key)
{
	attribute->family =
		comparison == COMPARE_AS_NUMBERS ? FAMILY_NUMBER : family_of_type(attribute->field);
	if (comparison == COMPARE_AS_TIMES && attribute->family != FAMILY_TIME)
		attribute->format.type = HIDDEN_TIMESTAMP;
	return compared_field(attribute, comparison, NULL, is_key);
}

/* How a rule reads two fields.  The attributes need have only those, and this fills in the rest. */
ComparedFields
compare_exactly(Attribute *from, Attribute *to)
{
	Comparison comparison = comparison_of_types(from, to);
	ComparedFields fields = {exactly_compared_field(from, comparison, false),
							 exactly_compared_field(to, comparison, true)};

	fields.from.trims = comparison == COMPARE_AS_TEXT && to->field->type.id == BPCHAROID &&
						from->field->type.id != BPCHAROID;
	return fields;
}

static bool
texts_equal(const char *a, const char *b)
{
	return a != NULL && b != NULL ? strcmp(a, b) == 0 : a == b;
}

/* Do they make the same bytes of every value? */
bool
compared_fields_equal(const ComparedField *a, const ComparedField *b)
{
	return a->attribute == b->attribute && a->comparison == b->comparison && a->coder == b->coder &&
		   a->trims == b->trims && texts_equal(a->prefix, b->prefix) &&
		   (a->is_key == b->is_key || a->comparison == COMPARE_AS_TEXT || is_native(a)) &&
		   formats_read_alike(&a->format, &b->format) &&
		   (a->format.placeholders > 0) == (b->format.placeholders > 0);
}

/* Also takes off the slash that may end a URL. */
Image
text_less_prefix(Image text, const char *prefix)
{
	Size length = strlen(prefix);

	if (text.length >= length && memcmp(text.bytes, prefix, length) == 0)
		text = (Image){text.bytes + length, text.length - length};
	text.length -= text.length > 0 && text.bytes[text.length - 1] == '/';
	return text;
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

static void
append_image(StringInfo bytes, Image image)
{
	appendBinaryStringInfoNT(bytes, image.bytes, (int) image.length);
}

/* A number of a type of its own, as a cast to numeric gives it. */
static void
append_number(StringInfo bytes, const Value *value, const ColumnType *type)
{
	Value number = *value;

	if (value->kind == VALUE_OTHER)
		value_of_numeric(
			&number, DatumGetPointer(DirectFunctionCall1(
						 type->id == FLOAT4OID ? float4_numeric : float8_numeric, value->datum)));
	if (number.kind == VALUE_INTEGER)
		append_integer(bytes, number.integer);
	else
		appendStringInfoString(bytes, numeric_normalize(DatumGetNumeric(number.datum)));
}

/* A time without a zone is taken for UTC.  A date beyond all timestamps equals only itself. */
static void
append_native_time(StringInfo bytes, Datum datum, Oid type)
{
	int overflow = 0;
	Timestamp time = type == DATEOID
						 ? date2timestamp_opt_overflow(DatumGetDateADT(datum), &overflow)
						 : DatumGetTimestamp(datum);

	if (overflow != 0)
		append_integer(bytes, DatumGetDateADT(datum));
	else
		append_image(bytes, (Image){(char *) &time, sizeof(time)});
}

static bool
append_leniently(StringInfo bytes, const ComparedField *field, const FieldFormat *format,
				 const Value *value)
{
	const ColumnType *type = &field->attribute->field->type;
	TypedValue typed;

	if (lenient_read(format, value, type, &typed) != READ_VALUE)
	{
		/* A misfit equals no number, UUID or time, since none is written with so many spaces. */
		appendStringInfoSpaces(bytes, UUID_LEN + 1);
		append_image(bytes, value_text(value, type));
		return !field->is_key;
	}
	if (field->comparison == COMPARE_AS_NUMBERS)
		append_number(bytes, &typed.value, type);
	else if (field->comparison == COMPARE_AS_UUIDS)
		append_image(bytes, (Image){DatumGetPointer(typed.value.datum), UUID_LEN});
	else
		append_image(bytes, (Image){(char *) &typed.instant, sizeof(typed.instant)});
	return true;
}

static bool
append_from_text(StringInfo bytes, const ComparedField *field, const Value *value)
{
	Image text = value_text(value, &field->attribute->field->type);

	if (field->prefix != NULL)
		text = text_less_prefix(text, field->prefix);
	if (field->trims)
		text.length = bpchartruelen(unconstify(char *, text.bytes), (int) text.length);
	if (field->comparison != COMPARE_AS_TEXT)
	{
		FieldFormat format = format_behind_prefix(field);

		return append_leniently(bytes, field, &format, &(Value){VALUE_STRING, .text = text});
	}
	append_image(bytes, text);
	return true;
}

/*
 * Appends bytes that are identical for equal values, or returns false if there is no value.  May
 * leak into the current memory context.
 */
bool
comparison_append_value(StringInfo bytes, const ComparedField *field, const Value *value)
{
	const ColumnType *type = &field->attribute->field->type;

	if (value->kind == VALUE_ARRAY ||
		(field->format.placeholders > 0 && format_is_placeholder(&field->format, value, type)))
		return false;
	if (field->is_uncoded)
		append_image(bytes,
					 datum_image(coder_equality(field->coder), value->datum, &(uint64){0}).image);
	else if (field->comparison == COMPARE_BY_TYPE)
		append_integer(bytes, coder_code_datum(field->coder, value->datum));
	else if (field->comparison == COMPARE_AS_TEXT || field->prefix != NULL || type->is_enum)
		return append_from_text(bytes, field, value);
	else if (field->comparison == COMPARE_AS_NUMBERS && value->kind == VALUE_INTEGER)
		append_integer(bytes, value->integer);
	else if (field->comparison == COMPARE_AS_NUMBERS && is_native(field))
		append_number(bytes, value, type);
	else if (field->comparison == COMPARE_AS_TIMES && is_native(field))
		append_native_time(bytes, value->datum, type->id);
	else
		return append_leniently(bytes, field, &field->format, value);
	return true;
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
