/*
 * value_hash.c
 *	  Hashes a value so that its spellings agree, such as 7, "7" and "7.0".
 *
 * A hash depends on nothing but the value and its type.  Hashes only serve to choose keys and
 * candidate pairs.  The orphans that are reported are counted from the values themselves.
 */
#include "compat.h"

#include "access/detoast.h"
#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "utils/builtins.h"
#include "utils/datum.h"

#include "fields/number_text.h"
#include "fields/numeric_image.h"
#include "fields/uuid_text.h"
#include "references/value_hash.h"

/* In bytes.  A longer text with spaces is prose, and neither a label nor a path. */
#define MAX_LABEL_LENGTH 40

static inline uint64
hash_span(const void *bytes, Size length)
{
	return hash_bytes_extended(bytes, (int) Min(length, MAX_KEY_LENGTH), length);
}

HashedValue
hash_of_text(Image text)
{
	HashedValue result = {.length = text.length};
	char plain[Max(UUID_LEN, MAXINT8LEN + 1)];
	NumberSpelling number;

	if (text.length > 0 && text.bytes[0] <= '9' && read_number(text, &number) && number.is_integer)
	{
		result = hashed_integer(number.integer);
		result.length = text.length;
		result.is_padded = number.is_padded;
		result.is_odd = text.length != (Size) pg_lltoa(number.integer, plain);
	}
	else if (text.length >= UUID_DIGITS && read_uuid(text, (unsigned char *) plain))
	{
		result.hash = hash_span(plain, UUID_LEN);
		result.is_odd = text.length != UUID_TEXT_LENGTH;
		for (Size i = 0; i < text.length; i++)
			result.is_odd |= text.bytes[i] >= 'A' && text.bytes[i] <= 'F';
	}
	else
	{
		text.length = bpchartruelen(unconstify(char *, text.bytes), (int) text.length);
		result.has_spaces = text.length < result.length;
		result.hash = hash_span(text.bytes, text.length);
		if (!result.has_spaces &&
			(text.length <= MAX_LABEL_LENGTH ||
			 (text.length <= MAX_KEY_LENGTH && memchr(text.bytes, ' ', text.length) == NULL)))
			result.text = text;
	}
	return result;
}

/* Where strings that differ can be equal, it is mostly their case that differs. */
static HashedValue
hash_in_any_case(Image text)
{
	HashedValue result = hash_of_text(text);
	char lower[MAX_KEY_LENGTH];

	if (result.is_integer || (text.length >= UUID_DIGITS && read_uuid(text, (uint8 *) lower)))
		return result;
	for (Size i = 0; i < Min(text.length, MAX_KEY_LENGTH); i++)
		lower[i] = (char) pg_ascii_tolower(text.bytes[i]);
	return (HashedValue){hash_span(lower, text.length), .length = text.length};
}

/* A whole one may be a long key, which strings spell too. */
static HashedValue
hash_decimal(Datum datum)
{
	Image image = varlena_image(DatumGetPointer(datum));
	char *digits;

	if (!numeric_image_is_whole(image))
		return (HashedValue){hash_of_integer(numeric_image_hash(image))};
	digits = numeric_normalize(DatumGetNumeric(datum));
	return (HashedValue){hash_span(digits, strlen(digits)), .is_huge = true};
}

static HashedValue
hash_other(Datum datum, const ColumnType *type)
{
	struct varlena *varlena;
	Size length;

	if (type->by_value)
		return (HashedValue){hash_of_integer(
			type->length < (int) sizeof(uint64) ? DatumGetUInt32(datum) : (int64) datum)};
	length = type->length == -1 ? toast_raw_datum_size(datum) - VARHDRSZ
								: datumGetSize(datum, false, type->length);
	if (type->length != -1)
		return (HashedValue){hash_span(DatumGetPointer(datum), length), .length = length};
	if (length > MAX_KEY_LENGTH)
		return (HashedValue){hash_of_integer((int64) length), .length = length};
	varlena = PG_DETOAST_DATUM_PACKED(datum);
	return (HashedValue){hash_span(VARDATA_ANY(varlena), VARSIZE_ANY_EXHDR(varlena)),
						 .length = length};
}

/* Takes a scalar.  May leak into the current memory context. */
HashedValue
hash_of_value(const Value *value, const ColumnType *type)
{
	switch (value->kind)
	{
		case VALUE_INTEGER:
			return hashed_integer(value->integer);
		case VALUE_STRING:
			return !OidIsValid(type->id) || type->bytewise || type->id == BPCHAROID
					   ? hash_of_text(value->text)
					   : hash_in_any_case(value->text);
		case VALUE_DECIMAL:
			return hash_decimal(value->datum);
		case VALUE_BOOLEAN:
			return (HashedValue){hash_of_integer(DatumGetBool(value->datum))};
		default:
			return type->is_enum ? hash_of_text(value_text(value, type))
								 : hash_other(value->datum, type);
	}
}
