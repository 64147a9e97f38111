/*
 * coder.c
 *	  Gives the values of one field codes that are equal when GROUP BY says the values are.
 *
 * A coder keeps the images of equality.c in a dictionary.  The values at a path may be of several
 * JSON types, so each of their images is kept after one byte that holds its EqualityMethod.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "common/jsonapi.h"
#include "mb/pg_wchar.h"
#include "parser/parse_coerce.h"
#include "utils/json.h"
#include "utils/lsyscache.h"

#include "fields/coder.h"
#include "fields/numeric_image.h"

/* Evidence quotes this much of a value. */
#define MAX_QUOTED_BYTES 1000

/* See coder_code_once. */
typedef struct RecentCode
{
	uint64 holder;
	uint64 recodings; /* of the dictionary, by then */
	Code code;
} RecentCode;

struct Coder
{
	Dictionary *dictionary;
	Oid type; /* InvalidOid for a path, which has neither of the next two */
	char category;
	Equality equality;
	RecentCode last;
};

static inline bool
codes_json(const Coder *coder)
{
	return !OidIsValid(coder->type);
}

static inline ValueImage
untagged(Image tagged)
{
	return (ValueImage){tagged.bytes[0], {tagged.bytes + 1, tagged.length - 1}};
}

static int
compare_datums(void *arg, Image a, Image b)
{
	Equality *equality = arg;

	return value_images_compare(equality, (ValueImage){equality->method, a},
								(ValueImage){equality->method, b});
}

static int
compare_json(void *arg, Image a, Image b)
{
	return value_images_compare(NULL, untagged(a), untagged(b));
}

Coder *
coder_for_type(Budget *budget, Oid type, Oid collation)
{
	Coder *coder = budget_resize(budget, NULL, sizeof(Coder));
	EqualityMethod method;

	*coder = (Coder){.type = type, .category = TypeCategory(type)};
	equality_init(&coder->equality, budget->context, type, collation, false);
	method = coder->equality.method;
	coder->dictionary =
		dictionary_create(budget,
						  images_are_words(method)	? DICTIONARY_WORDS
						  : method == EQUAL_BY_SORT ? DICTIONARY_SORTED
													: DICTIONARY_HASHED,
						  images_are_canonical(method) ? NULL : compare_datums, &coder->equality);
	return coder;
}

Coder *
coder_for_json(Budget *budget)
{
	Coder *coder = budget_resize(budget, NULL, sizeof(Coder));

	*coder = (Coder){dictionary_create(budget, DICTIONARY_HASHED, compare_json, NULL)};
	return coder;
}

/* A coder without values, for the same type. */
Coder *
coder_like(Budget *budget, const Coder *model)
{
	return codes_json(model) ? coder_for_json(budget)
							 : coder_for_type(budget, model->type, model->equality.collation);
}

Oid
coder_type(const Coder *coder)
{
	return coder->type;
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

/* NULL for a path. */
Equality *
coder_equality(Coder *coder)
{
	return codes_json(coder) ? NULL : &coder->equality;
}

/* Looks up a value that the dictionary keeps as "stored", with the quickest hash that will do. */
static inline Code
code_image(Coder *coder, ValueImage value, Image stored)
{
	if (images_are_canonical(value.method))
		return dictionary_code_bytes(coder->dictionary, stored);
	return dictionary_code_image(coder->dictionary, stored,
								 value_image_lookup_hash(&coder->equality, value));
}

/* Starts fetching what coder_code_datum will need, where that is cheap to tell. */
void
coder_expect_datum(const Coder *coder, Datum value)
{
	Assert(!codes_json(coder));
	if (coder->equality.method == EQUAL_BITS)
		dictionary_expect_word(coder->dictionary, datum_word(&coder->equality, value));
}

/* The same for any value.  Returns false, and does nothing, where that would not pay. */
bool
coder_expect_value(Coder *coder, const Value *value)
{
	EqualityMethod method =
		codes_json(coder) ? json_image(value->json).method : coder->equality.method;
	char tagged[MAX_EXPECTED_STRING + 1];

	if (value->text.length > MAX_EXPECTED_STRING)
		return false;
	if (images_are_words(method))
		dictionary_expect_word(coder->dictionary, datum_word(&coder->equality, value->datum));
	else if (method == EQUAL_NUMERIC)
		dictionary_expect_image(coder->dictionary, numeric_image_lookup_hash(varlena_image(
													   DatumGetPointer(value->datum))));
	else if (method != EQUAL_BYTES && method != EQUAL_PADDED)
		return false;
	else if (value->kind == VALUE_UUID)
		dictionary_expect_bytes(coder->dictionary, datum_contents(&coder->equality, value->datum));
	else if (value->kind != VALUE_STRING)
		return false;
	else if (!codes_json(coder))
		dictionary_expect_bytes(coder->dictionary, value->text);
	else
	{
		tagged[0] = (char) method;
		memcpy(tagged + 1, value->text.bytes, value->text.length);
		dictionary_expect_bytes(coder->dictionary, (Image){tagged, value->text.length + 1});
	}
	return true;
}

/* This is kept apart so that the commonest types do not pay for its stack frame. */
static pg_noinline Code
code_any_datum(Coder *coder, Datum value)
{
	uint64 space;
	ValueImage image = datum_image(&coder->equality, value, &space);

	return code_image(coder, image, image.image);
}

Code
coder_code_datum(Coder *coder, Datum value)
{
	const Equality *equality = &coder->equality;
	Image image;

	Assert(!codes_json(coder));
	if (images_are_words(equality->method))
		return dictionary_code_word(coder->dictionary, datum_word(equality, value));
	if (equality->method == EQUAL_BYTES || equality->method == EQUAL_PADDED)
		return dictionary_code_bytes(coder->dictionary, datum_contents(equality, value));
	if (equality->method != EQUAL_NUMERIC)
		return code_any_datum(coder, value);
	image = datum_contents(equality, value);
	return dictionary_code_image(coder->dictionary, image, numeric_image_lookup_hash(image));
}

static void
code_datums(Coder *coder, const Datum *values, int count, Code *codes)
{
	Equality equality = coder->equality;
	uint64 words[MAX_RUN_LENGTH];
	Image images[MAX_RUN_LENGTH];
	uint32 hashes[MAX_RUN_LENGTH];
	bool is_numeric = equality.method == EQUAL_NUMERIC;

	if (images_are_words(equality.method))
	{
		for (int i = 0; i < count; i++)
			words[i] = datum_word(&equality, values[i]);
		dictionary_code_words(coder->dictionary, words, count, codes);
	}
	else if (equality.method == EQUAL_BYTES || equality.method == EQUAL_PADDED || is_numeric)
	{
		for (int i = 0; i < count; i++)
			images[i] = datum_contents(&equality, values[i]);
		for (int i = 0; is_numeric && i < count; i++)
			hashes[i] = numeric_image_lookup_hash(images[i]);
		dictionary_code_images(coder->dictionary, images, is_numeric ? hashes : NULL, count, codes);
	}
	else
		for (int i = 0; i < count; i++)
			codes[i] = code_any_datum(coder, values[i]);
}

void
coder_code_run(Coder *coder, DatumRun run, int count, Code *codes)
{
	Datum present[MAX_RUN_LENGTH];
	Code found[MAX_RUN_LENGTH + 1];
	int npresent = 0;

	Assert(!codes_json(coder) && count <= MAX_RUN_LENGTH);
	if (memchr(run.nulls, true, count) == NULL)
	{
		code_datums(coder, run.values, count, codes);
		return;
	}
	for (int i = 0; i < count; i++)
	{
		present[npresent] = run.values[i];
		npresent += !run.nulls[i];
	}
	found[0] = NULL_CODE;
	if (npresent > 0)
		code_datums(coder, present, npresent, found + 1);
	for (int i = 0, last = 0; i < count; i++)
	{
		int is_present = !run.nulls[i];

		last += is_present;
		codes[i] = found[(Size) last * is_present];
	}
}

static inline Code
code_json_image(Coder *coder, ValueImage json)
{
	char small[64];
	char *tagged = json.image.length < sizeof(small) ? small : palloc(json.image.length + 1);

	Assert(codes_json(coder));
	tagged[0] = (char) json.method;
	memcpy(tagged + 1, json.image.bytes, json.image.length);
	return code_image(coder, json, (Image){tagged, json.image.length + 1});
}

Code
coder_code_json(Coder *coder, const JsonbValue *value)
{
	return code_json_image(coder, json_image(value));
}

/* Codes what coder_image gave for a like coder.  A datum or a container must be aligned. */
Code
coder_code_image(Coder *coder, ValueImage value)
{
	uint64 word;

	if (codes_json(coder))
		return code_json_image(coder, value);
	if (!images_are_words(value.method))
		return code_image(coder, value, value.image);
	memcpy(&word, value.image.bytes, sizeof(word));
	return dictionary_code_word(coder->dictionary, word);
}

/*
 * Codes a column's datum, or else a path's value, unless the last call had the same positive
 * "holder".  All elements of an array have the values around it, which may be large.
 */
Code
coder_code_once(Coder *coder, uint64 holder, Datum datum, const JsonbValue *json)
{
	uint64 recodings = dictionary_count_recodings(coder->dictionary);

	if (holder != coder->last.holder || recodings != coder->last.recodings)
		coder->last = (RecentCode){holder, recodings,
								   json != NULL ? coder_code_json(coder, json)
												: coder_code_datum(coder, datum)};
	return coder->last.code;
}

/* The first value that got a code.  The image may point to "space". */
ValueImage
coder_image(const Coder *coder, Code code, uint64 *space)
{
	EqualityMethod method = coder->equality.method;

	Assert(code != NULL_CODE);
	if (codes_json(coder))
		return untagged(dictionary_image(coder->dictionary, code));
	if (!images_are_words(method))
		return (ValueImage){method, dictionary_image(coder->dictionary, code)};
	*space = dictionary_word(coder->dictionary, code);
	return (ValueImage){method, {(const char *) space, sizeof(uint64)}};
}

/* The type of a path's value, which is never an object or null. */
JsonType
coder_json_type(const Coder *coder, Code code)
{
	EqualityMethod method = untagged(dictionary_image(coder->dictionary, code)).method;

	Assert(codes_json(coder));
	return method == EQUAL_BYTES		  ? JSON_TYPE_STRING
		   : method == EQUAL_NUMERIC	  ? JSON_TYPE_NUMBER
		   : method == EQUAL_JSON_BOOLEAN ? JSON_TYPE_BOOLEAN
										  : JSON_TYPE_ARRAY;
}

/* Is the value one that people spell: of a string type, or a JSON string? */
bool
coder_is_string(const Coder *coder, Code code)
{
	if (codes_json(coder))
		return untagged(dictionary_image(coder->dictionary, code)).method == EQUAL_BYTES;
	return coder->category == TYPCATEGORY_STRING;
}

/*
 * "type" is that of the column, and is not read for a path.  A value whose type has no equality is
 * kept only as text, and so comes without a datum.  The value lasts until the coder gains a code,
 * and this may leak into the current memory context.
 */
void
coder_value(const Coder *coder, Code code, const ColumnType *type, Value *value)
{
	uint64 space;
	ValueImage image = coder_image(coder, code, &space);

	if (codes_json(coder))
		value_of_json(value, value_image_json(image, palloc(sizeof(JsonbValue))));
	else if (image.method == EQUAL_AS_TEXT)
		*value = (Value){.kind = VALUE_OTHER};
	else
		value_of_datum(value, type, value_image_datum(&coder->equality, image));
}

/* Does not copy it if the image is the text.  It then lasts until the coder gains a code. */
Image
coder_string(const Coder *coder, Code code)
{
	uint64 space;
	ValueImage value = coder_image(coder, code, &space);
	bool is_json;

	Assert(coder_is_string(coder, code));
	if (value.method == EQUAL_BYTES || value.method == EQUAL_PADDED)
		return value.image;
	return cstring_image(coder_text(coder, code, &is_json));
}

Code
coder_code_string(Coder *coder, Image text)
{
	JsonbValue json = {jbvString, .val.string = {(int) text.length, (char *) text.bytes}};

	return codes_json(coder) ? coder_code_json(coder, &json)
							 : coder_code_datum(coder, PointerGetDatum(image_varlena(text)));
}

/* Returns NULL_CODE if it has none, and always under a collation that is not deterministic. */
Code
coder_find_string(const Coder *coder, Image text)
{
	char *tagged;

	if (!codes_json(coder))
		return images_are_canonical(coder->equality.method)
				   ? dictionary_find_bytes(coder->dictionary, text)
				   : NULL_CODE;
	tagged = palloc(text.length + 1);
	tagged[0] = EQUAL_BYTES;
	memcpy(tagged + 1, text.bytes, text.length);
	return dictionary_find_bytes(coder->dictionary, (Image){tagged, text.length + 1});
}

/* Like coder_text, but where the image is the text, it copies at most so many bytes. */
static char *
text_of_code(const Coder *coder, Code code, Size most, bool *is_json)
{
	uint64 space;
	ValueImage value = coder_image(coder, code, &space);
	Datum datum;
	Oid output;
	bool is_varlena;
	char *text;

	*is_json = codes_json(coder) ? !coder_is_string(coder, code) : coder->type == BOOLOID;
	if (value.method == EQUAL_AS_TEXT || value.method == EQUAL_JSON_BOOLEAN ||
		((value.method == EQUAL_BYTES || value.method == EQUAL_PADDED) &&
		 coder_is_string(coder, code)))
		return pnstrdup(value.image.bytes, Min(value.image.length, most));

	datum = value_image_datum(codes_json(coder) ? NULL : &coder->equality, value);
	if (value.method == EQUAL_JSON_CONTAINER)
		return JsonbToCString(NULL, &DatumGetJsonbP(datum)->root, (int) value.image.length);
	if (codes_json(coder))
		return DatumGetCString(DirectFunctionCall1(numeric_out, datum));
	if (coder->type == BOOLOID)
		return DatumGetBool(datum) ? "true" : "false";
	getTypeOutputInfo(coder->type, &output, &is_varlena);
	text = OidOutputFunctionCall(output, datum);
	*is_json =
		coder->category == TYPCATEGORY_NUMERIC && IsValidJsonNumber(text, (int) strlen(text));
	return text;
}

/*
 * Returns the value as text, and whether that is JSON as it stands.  It calls output functions
 * only, never a user's cast to json.
 */
char *
coder_text(const Coder *coder, Code code, bool *is_json)
{
	return text_of_code(coder, code, SIZE_MAX, is_json);
}

/* Appends a field and its value to a JSON object, which the first one opens. */
void
coder_append_member(StringInfo json, bool first, const char *name, const Coder *coder, Code code)
{
	bool is_json = true;
	const char *text =
		code != NULL_CODE
			? text_of_code(coder, code, MAX_QUOTED_BYTES + MAX_MULTIBYTE_CHAR_LEN, &is_json)
			: "null";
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
