/*
 * comparison_sql.c
 *	  Says in SQL how comparison.c compares a referring field with a key.
 *
 * A column is left as it is wherever that gives the same result, so that its indexes are of use.
 */
#include "compat.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "fields/lenient.h"
#include "references/comparison_sql.h"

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

/* Patterns refuse a nondeterministic collation. */
static const char *
bytewise_sql(Operand text, const ColumnType *type)
{
	return has_loose_collation(type) ? psprintf("%s COLLATE pg_catalog.\"C\"", text.sql) : text.sql;
}

/* As text_less_prefix.  The text must have a deterministic collation. */
Operand
text_less_prefix_sql(const char *text, const char *prefix)
{
	StringInfo pattern = makeStringInfo();

	appendStringInfoChar(pattern, '^');
	for (const char *at = prefix; *at != '\0'; at++)
		appendStringInfo(pattern, strchr("\\^$.|?*+()[]{}", *at) != NULL ? "\\%c" : "%c", *at);
	appendStringInfoString(pattern, "|/$");
	return (Operand){psprintf("pg_catalog.regexp_replace(%s, %s, '', 'g')", text,
							  quote_literal_cstr(pattern->data)),
					 TEXTOID};
}

/* What is read from text needs no help from the type that it was stored in. */
static Operand
read_text_sql(const FieldFormat *format, Operand text)
{
	return lenient_read_sql(format, text, &(ColumnType){InvalidOid});
}

static Operand
from_text_sql(const ComparedField *field, Operand value)
{
	FieldFormat as_text = {.markers = field->format.markers};
	FieldFormat format = format_behind_prefix(field);

	value = text_operand(value);
	if (field->format.placeholders > 0)
		value = read_text_sql(&as_text, value);
	if (field->prefix != NULL)
		value = text_less_prefix_sql(bytewise_sql(value, &field->attribute->field->type),
									 field->prefix);
	if (field->trims)
		value.sql = psprintf("pg_catalog.rtrim(%s)", value.sql);
	return field->comparison == COMPARE_AS_TEXT ? value : read_text_sql(&format, value);
}

/* Turns SQL for a field's value into what is compared. */
static Operand
compared_operand(const ComparedField *field, const char *sql)
{
	const ColumnType *type = &field->attribute->field->type;
	const FieldFormat *format = &field->format;
	Operand value = field_operand(field->attribute->field, sql);

	if (field->comparison == COMPARE_BY_TYPE)
		return value;
	if (field->comparison == COMPARE_AS_TEXT || field->prefix != NULL || type->is_enum)
		return from_text_sql(field, value);
	if (is_native(field))
	{
		value = lenient_read_sql(format, value, type);
		return field->comparison == COMPARE_AS_NUMBERS && type->kind != VALUE_INTEGER
				   ? cast_operand(value, NUMERICOID)
				   : value;
	}
	/* A cast from char(n) would keep the padding. */
	if (format->castable == format->type)
		return cast_operand(type->id == BPCHAROID ? text_operand(value) : value,
							format->type == HIDDEN_UUID ? UUIDOID : NUMERICOID);
	return read_text_sql(format, value);
}

/* The condition under which a referring value is an orphan if the key lacks it. */
char *
comparison_presence_sql(const ComparedField *from, const char *value)
{
	const Field *field = from->attribute->field;
	Operand operand = field_operand(field, value);

	if (from->format.placeholders == 0)
		return psprintf("%s IS NOT NULL", operand.sql);
	return lenient_has_value_sql(&from->format, operand,
								 is_native(from) ? &field->type : &(ColumnType){InvalidOid});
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

/* The server would compare a time that has a zone with one that has none by the session's zone. */
static Operand
in_utc_beside(Operand time, Operand other)
{
	if (time.type != TIMESTAMPTZOID || other.type == TIMESTAMPTZOID)
		return time;
	return (Operand){psprintf("pg_catalog.timezone('UTC', %s)", time.sql), TIMESTAMPOID};
}

static bool
are_of_one_enum(const ComparedFields *fields)
{
	const ColumnType *type = &fields->to.attribute->field->type;

	return type->is_enum && type->id == fields->from.attribute->field->type.id &&
		   fields->to.comparison == COMPARE_AS_TEXT && fields->from.prefix == NULL &&
		   !fields->from.trims && !fields->to.trims &&
		   fields->from.format.placeholders + fields->to.format.placeholders == 0;
}

/* The condition of a join. */
char *
comparison_sql(const ComparedFields *fields, const char *from_value, const char *to_value)
{
	const Field *from = fields->from.attribute->field;
	const Field *to = fields->to.attribute->field;
	Operand left = compared_operand(&fields->from, from_value);
	Operand right = compared_operand(&fields->to, to_value);

	if (are_of_one_enum(fields))
		return equality_sql(field_operand(from, from_value), field_operand(to, to_value),
							InvalidOid);
	return equality_sql(in_utc_beside(left, right), in_utc_beside(right, left),
						explicit_collation(fields->to.comparison, &from->type, &to->type));
}

/* True where the referring field has a value.  NULL if a constant would run a domain's checks. */
char *
comparison_match_sql(const ComparedFields *fields, const char *from_value,
					 const ComparedValue *value)
{
	const Field *from = fields->from.attribute->field;
	const ColumnType *key = &fields->to.attribute->field->type;
	Comparison comparison = value->is_misfit ? COMPARE_AS_TEXT : fields->from.comparison;
	Operand left = value->is_misfit ? text_operand(field_operand(from, from_value))
									: compared_operand(&fields->from, from_value);

	if (type_traits(left.type, InvalidOid).has_domain)
		return NULL;
	return equality_sql(
		left,
		(Operand){psprintf("%s::%s", quote_literal_cstr(value->text), type_sql(left.type)),
				  left.type},
		OidIsValid(from->type.collation) ? explicit_collation(comparison, &from->type, key)
										 : InvalidOid);
}

char *
comparison_subset_sql(const Subset *subset, const char *value)
{
	const Field *field = subset->attribute->field;
	const char *text = bytewise_sql(text_operand(field_operand(field, value)), &field->type);
	const char *constant = quote_literal_cstr(subset->text);

	if (subset->test == SUBSET_PREFIXED)
		return psprintf("pg_catalog.starts_with(%s, %s)", text, constant);
	return psprintf("%s %s %s", text, subset->test == SUBSET_EQUAL ? "=" : "<>", constant);
}
