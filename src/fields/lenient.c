/*
 * lenient.c
 *	  Reads a value as a number or a UUID however it is stored, in C and in SQL alike.
 *
 * Functions that judge, such as the search for references, take 7, 7.0 and "007" for one value,
 * where equality.c would not.  They work in three steps:
 *
 * 1. Every string of a field goes into a SpellingTally; see hidden_type.c.
 * 2. From what the whole field holds, they choose its FieldFormat.
 * 3. Under that format each value is a placeholder, a misfit, or a value of the format's type.
 *
 * The last step is taken here twice: in C for counting, and in SQL for users to run.  The two must
 * agree on every value of the field, and the SQL must raise no error for any.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/uuid.h"

#include "fields/lenient.h"
#include "fields/number_text.h"

/*
 * These match the integers of read_number, and what read_uuid reads.  Their groups can be cast. The
 * first also takes some numbers beyond 64 bits, which is harmless as they equal no integer.
 */
#define INTEGER_PATTERN "^[ \\t\\r\\n]*([-+]?0*[0-9]{1,19})(?:[.]0*)?[ \\t\\r\\n]*$"
#define UUID_DIGITS_PATTERN "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
#define UUID_PATTERN "^(" UUID_DIGITS_PATTERN "|[{]" UUID_DIGITS_PATTERN "[}])$"

static inline bool
read_as_number(const FieldFormat *format, const Value *value, const ColumnType *type, Value *result)
{
	NumberSpelling number;
	Image text;

	if (value->kind == VALUE_STRING && read_number(value->text, &number) && number.is_integer)
		*result = (Value){.kind = VALUE_INTEGER, .integer = number.integer};
	else if (value->kind == VALUE_INTEGER || (value->is_numeric && !format->has_misfits))
		*result = *value;
	else if (format->has_misfits)
		return false;
	else
	{
		text = value_text(value, type);
		value_of_numeric(result, numeric_from_text(pnstrdup(text.bytes, text.length)));
	}
	return true;
}

static inline bool
read_as_uuid(const Value *value, Value *result)
{
	if (value->kind == VALUE_UUID)
	{
		*result = *value;
		return true;
	}
	*result = (Value){.kind = VALUE_UUID, .datum = PointerGetDatum(palloc(UUID_LEN))};
	return value->kind == VALUE_STRING &&
		   read_uuid(value->text, (unsigned char *) DatumGetPointer(result->datum));
}

/*
 * Reads a scalar of a field.  Returns false for a misfit.  The result is an integer, a decimal or a
 * UUID, or VALUE_NULL for a placeholder.  May leak into the current memory context.
 */
bool
lenient_read(const FieldFormat *format, const Value *value, const ColumnType *type, Value *result)
{
	Assert(value->kind < VALUE_ARRAY);
	Assert(format->type != HIDDEN_FLOAT || !format->has_misfits);
	if (value->kind == VALUE_STRING && is_placeholder(value->text))
	{
		*result = (Value){.kind = VALUE_NULL};
		return true;
	}
	return format->type == HIDDEN_UUID ? read_as_uuid(value, result)
									   : read_as_number(format, value, type, result);
}

/* Regular expressions refuse a nondeterministic collation, and citext has its own. */
static char *
plain_text_sql(Operand value, const ColumnType *type)
{
	return psprintf("%s%s", text_operand(value).sql,
					!OidIsValid(type->id) || type->bytewise ? "" : " COLLATE \"C\"");
}

/* The same in SQL, given a column as it is or a path as text.  A misfit too gives NULL. */
Operand
lenient_read_sql(const FieldFormat *format, Operand value, const ColumnType *type)
{
	bool is_uuid = format->type == HIDDEN_UUID;

	if (!is_uuid && OidIsValid(type->id) && type->kind == VALUE_INTEGER)
		return value;
	if (format->has_misfits)
		value = (Operand){psprintf("pg_catalog.substring(%s, %s)", plain_text_sql(value, type),
								   quote_literal_cstr(is_uuid ? UUID_PATTERN : INTEGER_PATTERN)),
						  TEXTOID};
	else if (format->has_placeholders)
		value = (Operand){psprintf("nullif(%s, '')", text_operand(value).sql), TEXTOID};
	return cast_operand(value, is_uuid ? UUIDOID : NUMERICOID);
}

/* True where the field has a value that is no placeholder, though it may be a misfit. */
char *
lenient_has_value_sql(const FieldFormat *format, Operand value, const ColumnType *type)
{
	if (format->has_misfits)
		return psprintf("%s <> ''", plain_text_sql(value, type));
	return psprintf("%s IS NOT NULL", lenient_read_sql(format, value, type).sql);
}
