/*
 * coder.c
 *	  Gives the values of one field codes that are equal when GROUP BY says the values are.
 *
 * The type's default operator classes define equality.  Where its equality function is one that
 * is known to compare bits or bytes, the dictionary does that without calling it.
 */
#include "compat.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "common/int.h"
#include "common/jsonapi.h"
#include "mb/pg_wchar.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/float.h"
#include "utils/fmgroids.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "fields/coder.h"

/* Evidence quotes this much of a value. */
#define MAX_QUOTED_BYTES 1000

typedef enum Equality
{
	EQUAL_BITS,
	EQUAL_FLOAT4,
	EQUAL_FLOAT8,
	EQUAL_BYTES,  /* of a varlena's contents, or of a fixed-length value */
	EQUAL_PADDED, /* the same, but for trailing spaces */
	EQUAL_NUMERIC,
	EQUAL_BY_HASH, /* the type's hash and equality functions */
	EQUAL_BY_SORT, /* its btree comparison */
	EQUAL_AS_TEXT, /* it has no equality */
	EQUAL_JSON
} Equality;

struct Coder
{
	Equality equality;
	Dictionary *dictionary;
	Oid type;
	char category;
	Oid collation;
	int16 length;
	bool by_value;
	FmgrInfo digest;  /* the hash or output function */
	FmgrInfo compare; /* the equality or comparison function */
};

/* The first byte of a JSON value's image.  The rest is the value's own bytes. */
#define JSON_STRING 's'
#define JSON_NUMBER 'n'
#define JSON_TRUE 't'
#define JSON_FALSE 'f'
#define JSON_CONTAINER 'c'

/*
 * A numeric without its display scale.  The stored form, which pg_upgrade keeps fixed, has no
 * leading or trailing zero digits, so equal numbers have identical parts.
 */
typedef struct NumericParts
{
	uint32 sign_and_weight;
	Image digits;
} NumericParts;

static NumericParts
numeric_parts(Image image)
{
	uint16 header[2];
	Size skip = sizeof(uint16);
	uint32 sign_and_weight;

	memcpy(header, image.bytes, sizeof(uint16));
	if ((header[0] & 0xC000) == 0xC000) /* NaN or an infinity */
		sign_and_weight = (uint32) header[0] << 16;
	else if (header[0] & 0x8000) /* the short form, with a weight of seven bits */
		sign_and_weight = (header[0] & 0x2000 ? 0x10000 : 0) | (header[0] & 0x40 ? 0xFFC0 : 0) |
						  (header[0] & 0x3F);
	else
	{
		skip = sizeof(header);
		memcpy(header, image.bytes, skip);
		sign_and_weight = (header[0] & 0x4000 ? 0x10000 : 0) | header[1];
	}
	return (NumericParts){sign_and_weight, {image.bytes + skip, image.length - skip}};
}

/* Is a numeric, given as its varlena's contents, a whole number that fits 64 bits? */
bool
numeric_image_to_integer(Image image, int64 *integer)
{
	NumericParts parts = numeric_parts(image);
	int ndigits = (int) (parts.digits.length / sizeof(int16));
	int weight = (int16) parts.sign_and_weight;
	int sign = parts.sign_and_weight & 0x10000 ? -1 : 1;

	*integer = 0;
	if (parts.sign_and_weight >> 17 != 0 || ndigits > weight + 1)
		return false;
	for (int i = 0; i <= weight; i++)
	{
		int16 digit = 0;

		if (i < ndigits)
			memcpy(&digit, parts.digits.bytes + i * sizeof(int16), sizeof(int16));
		if (pg_mul_s64_overflow(*integer, 10000, integer) ||
			pg_add_s64_overflow(*integer, (int64) sign * digit, integer))
			return false;
	}
	return true;
}

static uint32
hash_image(Image image)
{
	return hash_bytes((const unsigned char *) image.bytes, (int) image.length);
}

static uint32
hash_numeric_image(Image image)
{
	NumericParts parts = numeric_parts(image);

	return hash_combine(parts.sign_and_weight, hash_image(parts.digits));
}

static int
compare_numerics(void *arg, Image a, Image b)
{
	NumericParts left = numeric_parts(a);
	NumericParts right = numeric_parts(b);

	return left.sign_and_weight != right.sign_and_weight ||
		   left.digits.length != right.digits.length ||
		   memcmp(left.digits.bytes, right.digits.bytes, left.digits.length) != 0;
}

static Datum
image_datum(const Coder *coder, Image image)
{
	return coder->by_value ? *(const Datum *) image.bytes : PointerGetDatum(image.bytes);
}

static int
compare_datums(void *arg, Image a, Image b)
{
	Coder *coder = arg;
	Datum result = FunctionCall2Coll(&coder->compare, coder->collation, image_datum(coder, a),
									 image_datum(coder, b));

	return coder->equality == EQUAL_BY_HASH ? !DatumGetBool(result) : DatumGetInt32(result);
}

static Image
json_payload(Image image)
{
	return (Image){image.bytes + 1, image.length - 1};
}

/* An aligned copy of a container's bytes, as a jsonb. */
static Jsonb *
container_jsonb(Image payload)
{
	Jsonb *jsonb = palloc(VARHDRSZ + payload.length);

	SET_VARSIZE(jsonb, VARHDRSZ + payload.length);
	memcpy(&jsonb->root, payload.bytes, payload.length);
	return jsonb;
}

/* Asked only about images that are not identical. */
static int
compare_json(void *arg, Image a, Image b)
{
	if (a.bytes[0] != b.bytes[0])
		return 1;
	if (a.bytes[0] == JSON_NUMBER)
		return compare_numerics(NULL, json_payload(a), json_payload(b));
	if (a.bytes[0] == JSON_CONTAINER)
		return compareJsonbContainers(&container_jsonb(json_payload(a))->root,
									  &container_jsonb(json_payload(b))->root);
	return 1;
}

static Equality
choose_equality(const TypeCacheEntry *type, Oid collation)
{
	bool bytewise = !OidIsValid(collation) || get_collation_isdeterministic(collation);

	if (!OidIsValid(type->eq_opr))
		return EQUAL_AS_TEXT;
	switch (get_opcode(type->eq_opr))
	{
		case F_BOOLEQ:
		case F_CHAREQ:
		case F_INT2EQ:
		case F_INT4EQ:
		case F_INT8EQ:
		case F_OIDEQ:
		case F_ENUM_EQ:
		case F_CASH_EQ:
		case F_DATE_EQ:
		case F_TIME_EQ:
		case F_TIMESTAMP_EQ:
		case F_TIMESTAMPTZ_EQ:
			return type->typbyval ? EQUAL_BITS : EQUAL_BYTES;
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
			return bytewise ? EQUAL_BYTES : EQUAL_BY_HASH;
		case F_BPCHAREQ:
			return bytewise ? EQUAL_PADDED : EQUAL_BY_HASH;
		default:
			if (OidIsValid(type->hash_proc))
				return EQUAL_BY_HASH;
			return OidIsValid(type->cmp_proc) ? EQUAL_BY_SORT : EQUAL_AS_TEXT;
	}
}

Coder *
coder_for_type(Budget *budget, Oid type, Oid collation)
{
	TypeCacheEntry *entry = lookup_type_cache(
		getBaseType(type), TYPECACHE_EQ_OPR | TYPECACHE_HASH_PROC | TYPECACHE_CMP_PROC);
	Coder *coder = budget_resize(budget, NULL, sizeof(Coder));
	DictionaryKind kind = DICTIONARY_HASHED;
	ImageComparator compare = NULL;
	Oid output;
	bool is_varlena;

	*coder = (Coder){.equality = choose_equality(entry, collation),
					 .type = type,
					 .category = TypeCategory(type),
					 .collation = collation,
					 .length = entry->typlen,
					 .by_value = entry->typbyval};
	switch (coder->equality)
	{
		case EQUAL_BITS:
		case EQUAL_FLOAT4:
		case EQUAL_FLOAT8:
			kind = DICTIONARY_WORDS;
			break;
		case EQUAL_NUMERIC:
			compare = compare_numerics;
			break;
		case EQUAL_BY_HASH:
			fmgr_info_cxt(entry->hash_proc, &coder->digest, budget->context);
			fmgr_info_cxt(get_opcode(entry->eq_opr), &coder->compare, budget->context);
			compare = compare_datums;
			break;
		case EQUAL_BY_SORT:
			fmgr_info_cxt(entry->cmp_proc, &coder->compare, budget->context);
			kind = DICTIONARY_SORTED;
			compare = compare_datums;
			break;
		case EQUAL_AS_TEXT:
			getTypeOutputInfo(type, &output, &is_varlena);
			fmgr_info_cxt(output, &coder->digest, budget->context);
			break;
		default:
			break;
	}
	coder->dictionary = dictionary_create(budget, kind, compare, coder);
	return coder;
}

Coder *
coder_for_json(Budget *budget)
{
	Coder *coder = budget_resize(budget, NULL, sizeof(Coder));

	*coder =
		(Coder){.equality = EQUAL_JSON,
				.dictionary = dictionary_create(budget, DICTIONARY_HASHED, compare_json, NULL)};
	return coder;
}

void
coder_free(Coder *coder)
{
	dictionary_free(coder->dictionary);
	pfree(coder);
}

Dictionary *
coder_dictionary(const Coder *coder)
{
	return coder->dictionary;
}

/* Zero has two signs and NaN many forms, but each is one value. */
static uint64
float_word(float8 value)
{
	uint64 word;

	value = isnan(value) ? get_float8_nan() : value == 0 ? 0 : value;
	memcpy(&word, &value, sizeof(word));
	return word;
}

static inline Image
contents(const Coder *coder, Datum value)
{
	struct varlena *varlena = (struct varlena *) DatumGetPointer(value);

	if (coder->length > 0)
		return (Image){DatumGetPointer(value), coder->length};
	if (VARATT_IS_EXTERNAL(varlena) || VARATT_IS_COMPRESSED(varlena))
		varlena = pg_detoast_datum_packed(varlena);
	return (Image){VARDATA_ANY(varlena), VARSIZE_ANY_EXHDR(varlena)};
}

static Code
code_with_functions(Coder *coder, Datum value)
{
	Image image = {(const char *) &value, sizeof(value)};
	uint32 hash = 0;

	if (coder->length == -1)
		value = PointerGetDatum(PG_DETOAST_DATUM(value));
	if (!coder->by_value)
		image = (Image){DatumGetPointer(value), datumGetSize(value, false, coder->length)};
	if (coder->equality == EQUAL_BY_HASH)
		hash = DatumGetUInt32(FunctionCall1Coll(&coder->digest, coder->collation, value));
	return dictionary_code_image(coder->dictionary, image, hash);
}

/* A Datum's bits beyond the type's length are not dependable. */
static inline uint64
datum_word(const Coder *coder, Datum value)
{
	return (uint64) value & (~UINT64CONST(0) >> (64 - 8 * coder->length));
}

/* Starts fetching what coder_code_datum will need, where that is cheap to tell. */
void
coder_expect_datum(const Coder *coder, Datum value)
{
	if (coder->equality == EQUAL_BITS)
		dictionary_expect_word(coder->dictionary, datum_word(coder, value));
}

Code
coder_code_datum(Coder *coder, Datum value)
{
	Image image;

	switch (coder->equality)
	{
		case EQUAL_BITS:
			return dictionary_code_word(coder->dictionary, datum_word(coder, value));
		case EQUAL_FLOAT4:
			return dictionary_code_word(coder->dictionary, float_word(DatumGetFloat4(value)));
		case EQUAL_FLOAT8:
			return dictionary_code_word(coder->dictionary, float_word(DatumGetFloat8(value)));
		case EQUAL_BYTES:
			return dictionary_code_bytes(coder->dictionary, contents(coder, value));
		case EQUAL_PADDED:
			image = contents(coder, value);
			image.length = bpchartruelen(unconstify(char *, image.bytes), (int) image.length);
			return dictionary_code_bytes(coder->dictionary, image);
		case EQUAL_NUMERIC:
			image = contents(coder, value);
			return dictionary_code_image(coder->dictionary, image, hash_numeric_image(image));
		case EQUAL_AS_TEXT:
			image.bytes = OutputFunctionCall(&coder->digest, value);
			image.length = strlen(image.bytes);
			return dictionary_code_bytes(coder->dictionary, image);
		default:
			return code_with_functions(coder, value);
	}
}

Code
coder_code_json(Coder *coder, const JsonbValue *value)
{
	char small[64];
	char *tagged = small;
	Image payload = {"", 0};
	uint32 hash;
	char tag;

	switch (value->type)
	{
		case jbvString:
			tag = JSON_STRING;
			payload = (Image){value->val.string.val, value->val.string.len};
			hash = hash_image(payload);
			break;
		case jbvNumeric:
			tag = JSON_NUMBER;
			payload =
				(Image){VARDATA_ANY(value->val.numeric), VARSIZE_ANY_EXHDR(value->val.numeric)};
			hash = hash_numeric_image(payload);
			break;
		case jbvBool:
			tag = value->val.boolean ? JSON_TRUE : JSON_FALSE;
			hash = value->val.boolean;
			break;
		default:
			tag = JSON_CONTAINER;
			payload = (Image){(const char *) value->val.binary.data, value->val.binary.len};
			hash = DatumGetUInt32(
				DirectFunctionCall1(jsonb_hash, JsonbPGetDatum(container_jsonb(payload))));
			break;
	}

	if (payload.length >= sizeof(small))
		tagged = palloc(payload.length + 1);
	tagged[0] = tag;
	memcpy(tagged + 1, payload.bytes, payload.length);
	return dictionary_code_image(coder->dictionary, (Image){tagged, payload.length + 1}, hash);
}

static Datum
image_varlena(Image image)
{
	return PointerGetDatum(cstring_to_text_with_len(image.bytes, (int) image.length));
}

/* A value that has the code, for any coder that keeps datums. */
static Datum
code_datum(const Coder *coder, Code code)
{
	uint64 word = dictionary_word(coder->dictionary, code);
	float8 number;

	memcpy(&number, &word, sizeof(number));
	if (coder->equality == EQUAL_BITS)
		return (Datum) word;
	if (coder->equality == EQUAL_FLOAT4 || coder->equality == EQUAL_FLOAT8)
		return coder->equality == EQUAL_FLOAT4 ? Float4GetDatum((float4) number)
											   : Float8GetDatum(number);
	if (coder->length == -1 && coder->equality != EQUAL_BY_HASH && coder->equality != EQUAL_BY_SORT)
		return image_varlena(dictionary_image(coder->dictionary, code));
	return image_datum(coder, dictionary_image(coder->dictionary, code));
}

/* Returns the value as text, and whether that is JSON as it stands. */
static char *
json_code_text(Image image, bool *is_json)
{
	Image payload = json_payload(image);

	*is_json = image.bytes[0] != JSON_STRING;
	if (image.bytes[0] == JSON_STRING)
		return pnstrdup(payload.bytes, payload.length);
	if (image.bytes[0] == JSON_NUMBER)
		return DatumGetCString(DirectFunctionCall1(numeric_out, image_varlena(payload)));
	if (image.bytes[0] == JSON_CONTAINER)
		return JsonbToCString(NULL, &container_jsonb(payload)->root, (int) payload.length);
	return image.bytes[0] == JSON_TRUE ? "true" : "false";
}

/* The same for any coder.  It calls output functions only, never a user's cast to json. */
char *
coder_text(const Coder *coder, Code code, bool *is_json)
{
	Oid output;
	bool is_varlena;
	char *text;

	*is_json = false;
	if (coder->equality == EQUAL_JSON)
		return json_code_text(dictionary_image(coder->dictionary, code), is_json);
	if (coder->equality == EQUAL_AS_TEXT)
		return pnstrdup(dictionary_image(coder->dictionary, code).bytes,
						dictionary_image(coder->dictionary, code).length);

	*is_json = coder->type == BOOLOID;
	if (*is_json)
		return DatumGetBool(code_datum(coder, code)) ? "true" : "false";
	getTypeOutputInfo(coder->type, &output, &is_varlena);
	text = OidOutputFunctionCall(output, code_datum(coder, code));
	*is_json =
		coder->category == TYPCATEGORY_NUMERIC && IsValidJsonNumber(text, (int) strlen(text));
	return text;
}

/* Is the value one that people spell: of a string type, or a JSON string? */
bool
coder_is_string(const Coder *coder, Code code)
{
	if (coder->equality == EQUAL_JSON)
		return dictionary_image(coder->dictionary, code).bytes[0] == JSON_STRING;
	return coder->category == TYPCATEGORY_STRING;
}

/* Like coder_text, but of a long string it may give only a start that is still too long to quote.
 */
static const char *
text_to_quote(const Coder *coder, Code code, bool *is_json)
{
	bool is_json_string = coder->equality == EQUAL_JSON && coder_is_string(coder, code);
	bool is_own_text = coder->category == TYPCATEGORY_STRING &&
					   (coder->equality == EQUAL_BYTES || coder->equality == EQUAL_PADDED);
	Image image;

	if (!is_json_string && !is_own_text && coder->equality != EQUAL_AS_TEXT)
		return coder_text(coder, code, is_json);
	image = dictionary_image(coder->dictionary, code);
	if (is_json_string)
		image = json_payload(image);
	*is_json = false;
	return pnstrdup(image.bytes, Min(image.length, MAX_QUOTED_BYTES + MAX_MULTIBYTE_CHAR_LEN));
}

/* Appends a field and its value to a JSON object, which the first one opens. */
void
coder_append_member(StringInfo json, bool first, const char *name, const Coder *coder, Code code)
{
	bool is_json = true;
	const char *text = code != NULL_CODE ? text_to_quote(coder, code, &is_json) : "null";
	int length = (int) strlen(text);

	appendStringInfoString(json, first ? "{" : ", ");
	escape_json(json, name);
	appendStringInfoString(json, ": ");
	if (length > MAX_QUOTED_BYTES)
		escape_json(
			json, psprintf("%s...", pnstrdup(text, pg_mbcliplen(text, length, MAX_QUOTED_BYTES))));
	else if (is_json)
		appendStringInfoString(json, text);
	else
		escape_json(json, text);
}
