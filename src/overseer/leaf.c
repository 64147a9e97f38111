/*
 * leaf.c
 *	  One field's value in one row: hashing, comparing and writing it, without a dictionary.
 *
 * A dictionary would keep every value of an identifier or a message, and the overseer's memory
 * must not grow with its rows.  The sample keeps only hashes, so a type's own hash function is
 * avoided where it is known to collide: bigint's folds its halves, and numeric's drops the sign.
 */
#include "compat.h"

#include "access/transam.h"
#include "access/tupmacs.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "common/jsonapi.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "overseer/leaf.h"

typedef enum Likeness
{
	SAME_BITS,
	SAME_CONTENTS,
	SAME_DECIMAL,
	SAME_BY_FUNCTIONS,
	SAME_TEXT
} Likeness;

struct ColumnType
{
	Oid type;
	Oid collation;
	int16 length;
	bool by_value;
	JsonType kind;
	Likeness likeness;
	bool wide_hash; /* does the hash function take a seed, and give 64 bits? */
	FmgrInfo hash;
	FmgrInfo equal;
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

static Likeness
likeness_of_type(const TypeCacheEntry *entry, Oid collation)
{
	Oid type = entry->type_id;

	if (type == NUMERICOID)
		return SAME_DECIMAL;
	if ((type == TEXTOID || type == VARCHAROID) &&
		(!OidIsValid(collation) || get_collation_isdeterministic(collation)))
		return SAME_CONTENTS;
	if (entry->typbyval && type != FLOAT4OID && type != FLOAT8OID &&
		(type < FirstGenbkiObjectId || entry->typtype == TYPTYPE_ENUM))
		return SAME_BITS;
	return OidIsValid(entry->eq_opr) && OidIsValid(entry->hash_proc) ? SAME_BY_FUNCTIONS
																	 : SAME_TEXT;
}

ColumnType *
column_type_create(MemoryContext context, const ScopeColumn *column)
{
	TypeCacheEntry *entry = lookup_type_cache(column->type, TYPECACHE_EQ_OPR | TYPECACHE_HASH_PROC |
																TYPECACHE_HASH_EXTENDED_PROC);
	ColumnType *type = MemoryContextAlloc(context, sizeof(ColumnType));
	Oid output;
	bool is_varlena;

	*type = (ColumnType){
		.type = column->type,
		.collation = column->collation,
		.length = entry->typlen,
		.by_value = entry->typbyval,
		.kind = kind_of_type(column->type),
		.likeness = likeness_of_type(entry, column->collation),
		.wide_hash = OidIsValid(entry->hash_extended_proc),
	};
	if (type->likeness == SAME_BY_FUNCTIONS)
	{
		fmgr_info_cxt(type->wide_hash ? entry->hash_extended_proc : entry->hash_proc, &type->hash,
					  context);
		fmgr_info_cxt(get_opcode(entry->eq_opr), &type->equal, context);
	}
	getTypeOutputInfo(column->type, &output, &is_varlena);
	fmgr_info_cxt(output, &type->output, context);
	return type;
}

Leaf
leaf_of_column(FieldId field, ColumnType *type, Datum value)
{
	return (Leaf){field, type->kind, type, value};
}

/* The leaf points to a copy in the current memory context, and that into the document. */
Leaf
leaf_of_path(FieldId field, const JsonbValue *value)
{
	JsonbValue *copy = palloc(sizeof(JsonbValue));

	*copy = *value;
	return (Leaf){field, json_type_of(value), NULL, PointerGetDatum(copy)};
}

static JsonbValue *
json_value(const Leaf *leaf)
{
	return (JsonbValue *) DatumGetPointer(leaf->value);
}

static LeafKey
key_of_bytes(const char *bytes, Size length)
{
	return (LeafKey){hash_bytes_extended((const unsigned char *) bytes, (int) length, 0),
					 {bytes, length}};
}

static LeafKey
key_of_text(const char *text)
{
	return key_of_bytes(text, strlen(text));
}

static LeafKey
key_of_json(JsonbValue *value)
{
	Jsonb *array;

	switch (value->type)
	{
		case jbvString:
			return key_of_bytes(value->val.string.val, value->val.string.len);
		case jbvNumeric:
			return key_of_text(
				numeric_normalize(DatumGetNumeric(NumericGetDatum(value->val.numeric))));
		case jbvBool:
			return key_of_text(value->val.boolean ? "true" : "false");
		default:
			array = JsonbValueToJsonb(value);
			return (LeafKey){DatumGetUInt64(DirectFunctionCall2(
								 jsonb_hash_extended, JsonbPGetDatum(array), UInt64GetDatum(0))),
							 {(const char *) array, VARSIZE(array)}};
	}
}

static Image
image_of_datum(const ColumnType *type, Datum value)
{
	if (type->by_value)
	{
		Datum *copy = palloc0(sizeof(Datum));

		store_att_byval(copy, value, type->length);
		return (Image){(const char *) copy, sizeof(Datum)};
	}
	if (type->length == -1)
		value = PointerGetDatum(PG_DETOAST_DATUM(value));
	return (Image){DatumGetPointer(value), datumGetSize(value, false, type->length)};
}

static Datum
datum_of_image(const ColumnType *type, Image image)
{
	return fetch_att(image.bytes, type->by_value, type->length);
}

static LeafKey
key_of_datum(ColumnType *type, Datum value)
{
	struct varlena *contents;
	Image image;

	switch (type->likeness)
	{
		case SAME_BITS:
			image = image_of_datum(type, value);
			return key_of_bytes(image.bytes, image.length);
		case SAME_CONTENTS:
			contents = PG_DETOAST_DATUM_PACKED(value);
			return key_of_bytes(VARDATA_ANY(contents), VARSIZE_ANY_EXHDR(contents));
		case SAME_DECIMAL:
			return key_of_text(numeric_normalize(DatumGetNumeric(value)));
		case SAME_TEXT:
			return key_of_text(OutputFunctionCall(&type->output, value));
		default:
			image = image_of_datum(type, value);
			value = datum_of_image(type, image);
			return (LeafKey){
				type->wide_hash
					? DatumGetUInt64(
						  FunctionCall2Coll(&type->hash, type->collation, value, UInt64GetDatum(0)))
					: DatumGetUInt32(FunctionCall1Coll(&type->hash, type->collation, value)),
				image};
	}
}

const LeafKey *
leaf_key(Leaf *leaf)
{
	if (leaf->key.image.bytes == NULL)
	{
		leaf->key = leaf->type != NULL ? key_of_datum(leaf->type, leaf->value)
									   : key_of_json(json_value(leaf));
		leaf->key.hash += leaf->kind;
		leaf->key.kind = leaf->kind;
	}
	return &leaf->key;
}

/* The key is of the same field, and its bytes are MAXALIGNed. */
bool
leaf_equals(Leaf *leaf, const LeafKey *key)
{
	const LeafKey *own = leaf_key(leaf);
	ColumnType *type = leaf->type;

	if (own->hash != key->hash || own->kind != key->kind)
		return false;
	if (own->image.length == key->image.length &&
		memcmp(own->image.bytes, key->image.bytes, key->image.length) == 0)
		return true;
	if (type == NULL)
		return leaf->kind == JSON_TYPE_ARRAY &&
			   DatumGetBool(DirectFunctionCall2(jsonb_eq, PointerGetDatum(own->image.bytes),
												PointerGetDatum(key->image.bytes)));
	return type->likeness == SAME_BY_FUNCTIONS &&
		   DatumGetBool(FunctionCall2Coll(&type->equal, type->collation,
										  datum_of_image(type, own->image),
										  datum_of_image(type, key->image)));
}

/* For a leaf that is a number. */
Amount
leaf_amount(const Leaf *leaf)
{
	return leaf->type != NULL
			   ? amount_of(leaf->type->type, leaf->value)
			   : amount_of(NUMERICOID, NumericGetDatum(json_value(leaf)->val.numeric));
}

/* Writes a scalar as to_jsonb does, but calls output functions only, never a user's cast. */
void
leaf_append_json(StringInfo json, const Leaf *leaf)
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
