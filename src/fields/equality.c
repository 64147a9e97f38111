/*
 * equality.c
 *	  Says when two values are equal, as GROUP BY does.
 *
 * A type's default operator classes define its equality, and jsonb's define that of JSON values.  A
 * type that has none, such as point, is compared by what it prints.
 *
 * Each value is first turned into an image, which can be copied and kept.  Where the type's
 * equality function is known to compare bits or bytes, equal values have identical images and no
 * function is called.  Wherever an image holds a whole datum, its copy must be MAXALIGNed.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "fields/child_cursor.h"
#include "fields/equality.h"
#include "fields/numeric_image.h"

static TypeCacheEntry *
lookup_operators(Oid type)
{
	return lookup_type_cache(getBaseType(type), TYPECACHE_EQ_OPR | TYPECACHE_HASH_PROC |
													TYPECACHE_HASH_EXTENDED_PROC |
													TYPECACHE_CMP_PROC);
}

EqualityMethod
equality_method(Oid type, Oid collation)
{
	const TypeCacheEntry *entry = lookup_operators(type);
	bool is_deterministic = !OidIsValid(collation) || get_collation_isdeterministic(collation);

	if (!OidIsValid(entry->eq_opr))
		return EQUAL_AS_TEXT;
	switch (get_opcode(entry->eq_opr))
	{
		case F_BOOLEQ:
		case F_CHAREQ:
		case F_INT2EQ:
		case F_INT4EQ:
		case F_INT8EQ:
		case F_OIDEQ:
		case F_XIDEQ:
		case F_XID8EQ:
		case F_CIDEQ:
		case F_PG_LSN_EQ:
		case F_ENUM_EQ:
		case F_CASH_EQ:
		case F_DATE_EQ:
		case F_TIME_EQ:
		case F_TIMESTAMP_EQ:
		case F_TIMESTAMPTZ_EQ:
			return entry->typbyval ? EQUAL_BITS : EQUAL_BYTES;
		case F_FLOAT4EQ:
			return EQUAL_FLOAT4;
		case F_FLOAT8EQ:
			return EQUAL_FLOAT8;
		case F_NUMERIC_EQ:
			return EQUAL_NUMERIC;
		case F_BYTEAEQ:
		case F_UUID_EQ:
			return EQUAL_BYTES;
		case F_TEXTEQ:
			return is_deterministic ? EQUAL_BYTES : EQUAL_BY_HASH;
		case F_BPCHAREQ:
			return is_deterministic ? EQUAL_PADDED : EQUAL_BY_HASH;
		default:
			if (OidIsValid(entry->hash_proc))
				return EQUAL_BY_HASH;
			return OidIsValid(entry->cmp_proc) ? EQUAL_BY_SORT : EQUAL_AS_TEXT;
	}
}

/* Under a nondeterministic collation, the server's extended hash of bpchar counts its padding. */
static bool
has_sound_extended_hash(const TypeCacheEntry *entry, Oid collation)
{
	if (entry->type_id == BPCHAROID || entry->type_id == BPCHARARRAYOID)
		return !OidIsValid(collation) || get_collation_isdeterministic(collation);
	return OidIsValid(entry->hash_extended_proc);
}

/*
 * The type's functions keep what they cache in the given context.  Its hash function is the one of
 * 32 bits that GROUP BY uses, unless "wide_hash" asks for 64.
 */
void
equality_init(Equality *equality, MemoryContext context, Oid type, Oid collation, bool wide_hash)
{
	const TypeCacheEntry *entry = lookup_operators(type);
	Oid output;
	bool is_varlena;

	*equality =
		(Equality){.method = equality_method(type, collation),
				   .collation = collation,
				   .length = entry->typlen,
				   .by_value = entry->typbyval,
				   .hash_is_extended = wide_hash && has_sound_extended_hash(entry, collation)};
	if (equality->method == EQUAL_BY_HASH)
	{
		fmgr_info_cxt(equality->hash_is_extended ? entry->hash_extended_proc : entry->hash_proc,
					  &equality->digest, context);
		fmgr_info_cxt(get_opcode(entry->eq_opr), &equality->compare, context);
	}
	if (equality->method == EQUAL_BY_SORT)
		fmgr_info_cxt(entry->cmp_proc, &equality->compare, context);
	if (equality->method == EQUAL_BY_SORT || equality->method == EQUAL_AS_TEXT)
	{
		getTypeOutputInfo(type, &output, &is_varlena);
		fmgr_info_cxt(output, &equality->digest, context);
	}
}

static Image
whole_datum(const Equality *equality, Datum value, uint64 *space)
{
	if (equality->by_value)
		return (Image){memcpy(space, &value, sizeof(Datum)), sizeof(Datum)};
	if (equality->length == -1)
		value = PointerGetDatum(PG_DETOAST_DATUM(value));
	return (Image){DatumGetPointer(value), datumGetSize(value, false, equality->length)};
}

/* The image may point into the datum, or into "space", which has room for one word. */
ValueImage
datum_image(Equality *equality, Datum value, uint64 *space)
{
	Image image;

	switch (equality->method)
	{
		case EQUAL_BITS:
		case EQUAL_FLOAT4:
		case EQUAL_FLOAT8:
			*space = datum_word(equality, value);
			image = (Image){(const char *) space, sizeof(uint64)};
			break;
		case EQUAL_BYTES:
		case EQUAL_PADDED:
		case EQUAL_NUMERIC:
			image = datum_contents(equality, value);
			break;
		case EQUAL_AS_TEXT:
			image = cstring_image(OutputFunctionCall(&equality->digest, value));
			break;
		default:
			image = whole_datum(equality, value, space);
			break;
	}
	return (ValueImage){equality->method, image};
}

static inline Datum
whole_datum_of(const Equality *equality, Image image)
{
	return equality->by_value ? *(const Datum *) image.bytes : PointerGetDatum(image.bytes);
}

/* A datum that has the image.  An image that is only text has none. */
Datum
value_image_datum(const Equality *equality, ValueImage value)
{
	const char *bytes = value.image.bytes;
	float8 number;

	Assert(value.method != EQUAL_AS_TEXT && value.method != EQUAL_JSON_BOOLEAN);
	switch (value.method)
	{
		case EQUAL_BITS:
			return (Datum) (*(const uint64 *) bytes);
		case EQUAL_FLOAT4:
		case EQUAL_FLOAT8:
			memcpy(&number, bytes, sizeof(number));
			return value.method == EQUAL_FLOAT4 ? Float4GetDatum((float4) number)
												: Float8GetDatum(number);
		case EQUAL_BY_HASH:
		case EQUAL_BY_SORT:
			return whole_datum_of(equality, value.image);
		default:
			return PointerGetDatum(
				equality != NULL && equality->length > 0 ? bytes : image_varlena(value.image));
	}
}

/* The reverse of json_image.  It fills in "json", and returns it. */
JsonbValue *
value_image_json(ValueImage value, JsonbValue *json)
{
	Image image = value.image;

	if (value.method == EQUAL_BYTES)
		*json = (JsonbValue){jbvString,
							 .val.string = {(int) image.length, unconstify(char *, image.bytes)}};
	else if (value.method == EQUAL_JSON_BOOLEAN)
		*json = (JsonbValue){jbvBool, .val.boolean = image.bytes[0] == 't'};
	else if (value.method == EQUAL_NUMERIC)
		*json = (JsonbValue){jbvNumeric, .val.numeric = image_varlena(image)};
	else
		JsonbToJsonbValue(image_varlena(image), json);
	return json;
}

static inline uint64
hash_image(Image image)
{
	return hash_bytes_extended((const unsigned char *) image.bytes, (int) image.length, 0);
}

/*
 * A hash that is the same for equal values, and good enough to stand for a value.  So it is not a
 * type's own where that is known to collide: bigint's folds its halves, and numeric's drops the
 * sign.  The overseer chooses its sample by these hashes, and its answers change if they do.
 *
 * A type that can only be sorted has its text hashed, so that equal values which print differently
 * are told apart.  A caller who needs them together must sort.
 */
uint64
value_image_hash(Equality *equality, ValueImage value)
{
	Datum datum;

	switch (value.method)
	{
		case EQUAL_FLOAT4:
		case EQUAL_FLOAT8:
			/* This is the server's hash of a float. */
			return *(const uint64 *) value.image.bytes == 0 ? 0 : hash_image(value.image);
		case EQUAL_NUMERIC:
			return hash_image(cstring_image(numeric_normalize(image_varlena(value.image))));
		case EQUAL_JSON_CONTAINER:
			return DatumGetUInt64(DirectFunctionCall2(jsonb_hash_extended,
													  PointerGetDatum(image_varlena(value.image)),
													  UInt64GetDatum(0)));
		case EQUAL_BY_HASH:
			datum = whole_datum_of(equality, value.image);
			if (equality->hash_is_extended)
				return DatumGetUInt64(FunctionCall2Coll(&equality->digest, equality->collation,
														datum, UInt64GetDatum(0)));
			return DatumGetUInt32(FunctionCall1Coll(&equality->digest, equality->collation, datum));
		case EQUAL_BY_SORT:
			datum = whole_datum_of(equality, value.image);
			return hash_image(cstring_image(OutputFunctionCall(&equality->digest, datum)));
		default:
			return hash_image(value.image);
	}
}

/* Strings that follow each other lie side by side, and are hashed at once. */
static uint32
hash_container(const JsonbContainer *container)
{
	Size count = (Size) JsonContainerSize(container) * (JsonContainerIsObject(container) ? 2 : 1);
	ChildCursor cursor = {container->children, (char *) (container->children + count)};
	Image strings = {cursor.data};
	uint32 hash = container->header;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	while (count-- > 0)
	{
		JsonbValue child;

		next_value(&cursor, &child);
		if (child.type == jbvString)
		{
			strings.length += child.val.string.len;
			hash = hash_combine(hash, child.val.string.len);
		}
		else if (child.type == jbvNull || child.type == jbvBool)
			hash = hash_combine(hash, ~(uint32) (child.type + child.val.boolean));
		else
		{
			hash =
				hash_combine(hash, hash_bytes((const uint8 *) strings.bytes, (int) strings.length));
			hash = hash_combine(hash, child.type == jbvNumeric
										  ? numeric_image_hash(varlena_image(child.val.numeric))
										  : hash_container(child.val.binary.data));
			strings = (Image){cursor.data + cursor.offset};
		}
	}
	return hash_combine(hash, hash_bytes((const uint8 *) strings.bytes, (int) strings.length));
}

/* A quicker hash, for a table that compares the values too.  A container must be aligned. */
uint32
value_image_lookup_hash(Equality *equality, ValueImage value)
{
	if (value.method == EQUAL_NUMERIC)
		return numeric_image_lookup_hash(value.image);
	if (value.method == EQUAL_JSON_CONTAINER)
		return hash_container((const JsonbContainer *) value.image.bytes);
	return value.method != EQUAL_BY_SORT ? (uint32) value_image_hash(equality, value) : 0;
}

static Datum
call_comparison(Equality *equality, Image a, Image b)
{
	return FunctionCall2Coll(&equality->compare, equality->collation, whole_datum_of(equality, a),
							 whole_datum_of(equality, b));
}

/* Returns 0 if two values are equal.  The sign gives their order only under EQUAL_BY_SORT. */
int
value_images_compare(Equality *equality, ValueImage a, ValueImage b)
{
	if (a.method != b.method)
		return 1;
	if (a.image.length == b.image.length &&
		memcmp(a.image.bytes, b.image.bytes, a.image.length) == 0)
		return 0;
	switch (a.method)
	{
		case EQUAL_NUMERIC:
			return !numeric_images_equal(a.image, b.image);
		case EQUAL_JSON_CONTAINER:
			return compareJsonbContainers(&((Jsonb *) image_varlena(a.image))->root,
										  &((Jsonb *) image_varlena(b.image))->root);
		case EQUAL_BY_HASH:
			return !DatumGetBool(call_comparison(equality, a.image, b.image));
		case EQUAL_BY_SORT:
			return DatumGetInt32(call_comparison(equality, a.image, b.image));
		default:
			return 1;
	}
}
