/*
 * leaf.c
 *	  One field's value in one row: hashing, comparing and writing it, without a dictionary.
 *
 * A dictionary would keep every value of an identifier or a message, and the overseer's memory
 * must not grow with its rows.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "common/jsonapi.h"
#include "utils/json.h"
#include "utils/lsyscache.h"

#include "fields/number_text.h"
#include "overseer/leaf.h"
#include "support/flat_copy.h"

/* MongoDB writes at most 42 characters, and a numeric can hold any number of this many. */
#define MAX_WRAPPED_LENGTH 64

struct LeafType
{
	Oid type;
	JsonType kind;
	Equality equality;
	FmgrInfo output;
};

static JsonType
kind_of_type(Oid type)
{
	if (type == INT2OID || type == INT4OID || type == INT8OID || type == FLOAT4OID ||
		type == FLOAT8OID || type == NUMERICOID)
		return JSON_TYPE_NUMBER;
	if (type == BOOLOID)
		return JSON_TYPE_BOOLEAN;
	return type_is_array(type) || type_is_rowtype(type) ? JSON_TYPE_ARRAY : JSON_TYPE_STRING;
}

LeafType *
leaf_type_create(MemoryContext context, const ScopeColumn *column)
{
	LeafType *type = MemoryContextAlloc(context, sizeof(LeafType));
	Oid output;
	bool is_varlena;

	*type = (LeafType){column->type, kind_of_type(column->type)};
	equality_init(&type->equality, context, column->type, column->collation, true);
	getTypeOutputInfo(column->type, &output, &is_varlena);
	fmgr_info_cxt(output, &type->output, context);
	return type;
}

FieldLeaf
leaf_of_column(FieldId field, LeafType *type, Datum value)
{
	return (FieldLeaf){field, type->kind, type, value};
}

/* The leaf points to a copy in the current memory context, and that into the document. */
FieldLeaf
leaf_of_path(FieldId field, const JsonbValue *value)
{
	JsonbValue *copy = flat_copy(value);

	return (FieldLeaf){field, json_type_of(value), NULL, PointerGetDatum(copy)};
}

/* The same for what a wrapper such as $numberLong holds.  NaN and Infinity stay strings. */
FieldLeaf
leaf_of_wrapped_number(FieldId field, const JsonbValue *value)
{
	NumberSpelling spelling;
	Numeric number;
	Image text;

	if (value->type != jbvString)
		return leaf_of_path(field, value);
	text = (Image){value->val.string.val, value->val.string.len};
	if (text.length > MAX_WRAPPED_LENGTH || !read_number(text, &spelling))
		return leaf_of_path(field, value);
	number = spelling.is_integer ? int64_to_numeric(spelling.integer)
								 : numeric_from_text(pnstrdup(text.bytes, text.length));
	return leaf_of_path(field, &(JsonbValue){.type = jbvNumeric, .val.numeric = number});
}

static JsonbValue *
json_value(const FieldLeaf *leaf)
{
	return (JsonbValue *) DatumGetPointer(leaf->value);
}

static inline Equality *
equality_of(const FieldLeaf *leaf)
{
	return leaf->type != NULL ? &leaf->type->equality : NULL;
}

const LeafKey *
leaf_key(FieldLeaf *leaf)
{
	Equality *equality = equality_of(leaf);
	ValueImage value;

	if (leaf->key.image.bytes != NULL)
		return &leaf->key;
	if (equality == NULL)
		value = json_image(json_value(leaf));
	else
		value = datum_image(equality, leaf->value, &leaf->word);
	leaf->key =
		(LeafKey){value_image_hash(equality, value) + leaf->kind, value.image, value.method};
	return &leaf->key;
}

/* Two keys of one field, whose bytes are MAXALIGNed.  A path has no type. */
bool
leaf_keys_equal(LeafType *type, const LeafKey *a, const LeafKey *b)
{
	return a->hash == b->hash && value_images_compare(type != NULL ? &type->equality : NULL,
													  (ValueImage){a->method, a->image},
													  (ValueImage){b->method, b->image}) == 0;
}

/* The key is of the same field, and its bytes are MAXALIGNed. */
bool
leaf_equals(FieldLeaf *leaf, const LeafKey *key)
{
	return leaf_keys_equal(leaf->type, leaf_key(leaf), key);
}

/* For a leaf that is a number. */
Amount
leaf_amount(const FieldLeaf *leaf)
{
	return leaf->type != NULL
			   ? amount_of(leaf->type->type, leaf->value)
			   : amount_of(NUMERICOID, NumericGetDatum(json_value(leaf)->val.numeric));
}

/* Writes a scalar as to_jsonb does, but calls output functions only, never a user's cast. */
void
leaf_append_json(StringInfo json, const FieldLeaf *leaf)
{
	Oid type = leaf->type != NULL ? leaf->type->type : InvalidOid;
	const char *text;

	if (leaf->type == NULL)
	{
		Jsonb *jsonb = JsonbValueToJsonb(json_value(leaf));

		JsonbToCString(json, &jsonb->root, (int) VARSIZE(jsonb));
		return;
	}
	if (type == BOOLOID)
		text = DatumGetBool(leaf->value) ? "true" : "false";
	else if (type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID)
		text = JsonEncodeDateTime(NULL, leaf->value, type, &(int){0});
	else
		text = OutputFunctionCall(&leaf->type->output, leaf->value);

	if (type == BOOLOID ||
		(leaf->kind == JSON_TYPE_NUMBER && IsValidJsonNumber(text, (int) strlen(text))))
		appendStringInfoString(json, text);
	else
		escape_json(json, text);
}
