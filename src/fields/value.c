/*
 * value.c
 *	  One view of a value, whether it comes from a column or from a document.
 */
#include "compat.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "fields/equality.h"
#include "fields/numeric_image.h"
#include "fields/value.h"

static ValueKind
kind_of_type(Oid type)
{
	switch (type)
	{
		case INT2OID:
		case INT4OID:
		case INT8OID:
			return VALUE_INTEGER;
		case NUMERICOID:
			return VALUE_DECIMAL;
		case BOOLOID:
			return VALUE_BOOLEAN;
		case UUIDOID:
			return VALUE_UUID;
		case BPCHAROID:
			return VALUE_STRING;
		default:
			return TypeCategory(type) == TYPCATEGORY_STRING && IsBinaryCoercible(type, TEXTOID)
					   ? VALUE_STRING
					   : VALUE_OTHER;
	}
}

ColumnType
column_type(Oid type, Oid collation)
{
	ColumnType result = {.id = getBaseType(type), .collation = collation};

	result.kind = kind_of_type(result.id);
	result.is_enum = type_is_enum(result.id);
	result.bytewise =
		result.kind == VALUE_STRING && images_are_canonical(equality_method(type, collation));
	get_typlenbyvalalign(result.id, &result.length, &result.by_value, &result.alignment);
	return result;
}

/* The numeric may be packed, but not compressed or external. */
void
value_of_numeric(Value *value, const void *numeric)
{
	*value = (Value){.kind = VALUE_DECIMAL, .datum = PointerGetDatum(numeric), .is_numeric = true};
	if (numeric_image_to_integer(varlena_image(numeric), &value->integer))
		value->kind = VALUE_INTEGER;
}

/*
 * Tools that have no null integer store keys as floats, so a whole float counts as an integer.  It
 * must be below the limit up to which a cast to numeric keeps every digit.
 */
static void
read_float(Value *value, double number, double limit)
{
	if (fabs(number) < limit && number == rint(number) && !(number == 0 && signbit(number)))
	{
		value->kind = VALUE_INTEGER;
		value->integer = (int64) number;
	}
}

/* May leak into the current memory context. */
void
value_of_datum(Value *value, const ColumnType *type, Datum datum)
{
	*value = (Value){.kind = type->kind, .datum = datum};
	switch (type->kind)
	{
		case VALUE_INTEGER:
			value->integer = type->id == INT4OID   ? DatumGetInt32(datum)
							 : type->id == INT8OID ? DatumGetInt64(datum)
												   : DatumGetInt16(datum);
			break;
		case VALUE_DECIMAL:
			value_of_numeric(value, PG_DETOAST_DATUM_PACKED(datum));
			break;
		case VALUE_STRING:
			value->datum = PointerGetDatum(PG_DETOAST_DATUM_PACKED(datum));
			value->text = varlena_image(DatumGetPointer(value->datum));
			if (type->id == BPCHAROID)
				value->text.length =
					bpchartruelen(unconstify(char *, value->text.bytes), (int) value->text.length);
			break;
		default:
			if (type->id == FLOAT8OID)
				read_float(value, DatumGetFloat8(datum), 1e15);
			else if (type->id == FLOAT4OID)
				read_float(value, DatumGetFloat4(datum), 1e6);
			break;
	}
}

void
value_of_json(Value *value, const JsonbValue *json)
{
	*value = (Value){.json = json};
	switch (json->type)
	{
		case jbvString:
			value->kind = VALUE_STRING;
			value->text = (Image){json->val.string.val, json->val.string.len};
			break;
		case jbvNumeric:
			value_of_numeric(value, json->val.numeric);
			value->json = json;
			break;
		case jbvBool:
			value->kind = VALUE_BOOLEAN;
			value->datum = BoolGetDatum(json->val.boolean);
			break;
		case jbvBinary:
			value->kind = JsonContainerIsObject(json->val.binary.data) ? VALUE_OBJECT : VALUE_ARRAY;
			break;
		default:
			value->kind = VALUE_NULL;
			break;
	}
}

/* The value as ->> or a cast to text writes it.  May leak into the current memory context. */
Image
value_text(const Value *value, const ColumnType *type)
{
	Oid output;
	bool is_varlena;

	if (value->kind == VALUE_STRING)
		return value->text;
	if (value->is_numeric)
		return cstring_image(DatumGetCString(DirectFunctionCall1(numeric_out, value->datum)));
	if (value->kind == VALUE_INTEGER)
	{
		char *digits = palloc(MAXINT8LEN + 1);

		return (Image){digits, pg_lltoa(value->integer, digits)};
	}
	if (value->kind == VALUE_BOOLEAN)
		return cstring_image(DatumGetBool(value->datum) ? "true" : "false");
	if (value->kind == VALUE_ARRAY)
		return cstring_image(
			JsonbToCString(NULL, value->json->val.binary.data, value->json->val.binary.len));
	getTypeOutputInfo(type->id, &output, &is_varlena);
	return cstring_image(OidOutputFunctionCall(output, value->datum));
}
