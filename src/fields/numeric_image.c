/*
 * numeric_image.c
 *	  Reads a numeric from the contents of its varlena, without copying or unpacking it.
 */
#include "compat.h"

#include <float.h>
#include <math.h>

#include "common/hashfn.h"
#include "common/int.h"
#include "utils/float.h"

#include "fields/numeric_image.h"
#include "fields/value_cells.h"

/*
 * A numeric without its display scale.  The stored form, which pg_upgrade keeps fixed, has no
 * leading or trailing zero digits, so equal numbers have identical parts.
 */
typedef struct NumericParts
{
	uint32 sign_and_weight;
	Image digits;
} NumericParts;

static inline NumericParts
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

/* Is it a whole number that fits 64 bits? */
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

/* Is it a whole number of any size? */
bool
numeric_image_is_whole(Image image)
{
	NumericParts parts = numeric_parts(image);

	return parts.sign_and_weight >> 17 == 0 &&
		   (int) (parts.digits.length / sizeof(int16)) <= (int16) parts.sign_and_weight + 1;
}

bool
numeric_image_is_nan(Image image)
{
	return numeric_parts(image).sign_and_weight >> 16 == 0xC000;
}

/* The digits before the point of a positive number below 10^16, and otherwise 0. */
int64
numeric_image_whole_part(Image image)
{
	NumericParts parts = numeric_parts(image);
	int64 whole = 0;

	for (Size i = 0; parts.sign_and_weight < 4 && i <= parts.sign_and_weight; i++)
	{
		int16 digit = 0;

		if (i * sizeof(int16) < parts.digits.length)
			memcpy(&digit, parts.digits.bytes + i * sizeof(int16), sizeof(int16));
		whole = whole * 10000 + digit;
	}
	return whole;
}

/*
 * The number to within a few units in the last place.  Sets the flag if it has too many digits for
 * the result to tell it from every other number, and otherwise leaves the flag alone.
 */
double
numeric_image_to_double(Image image, bool *is_rounded)
{
	NumericParts parts = numeric_parts(image);
	int ndigits = (int) (parts.digits.length / sizeof(int16));
	int nread = Min(ndigits, 5);
	int exponent = (int16) parts.sign_and_weight + 1 - nread;
	double number = 0;
	double scale = 1;

	if (parts.sign_and_weight >> 17 != 0)
		return numeric_image_is_nan(image)			   ? get_float8_nan()
			   : parts.sign_and_weight >> 16 == 0xD000 ? get_float8_infinity()
													   : -get_float8_infinity();
	for (int i = 0; i < nread; i++)
	{
		int16 digit;

		memcpy(&digit, parts.digits.bytes + i * sizeof(int16), sizeof(int16));
		number = number * 10000 + digit;
	}
	*is_rounded |= number >= 1e15 || abs(exponent) > 5;
	for (int i = 0; i < abs(exponent) && !isinf(scale); i++)
		scale *= 10000;

	/* What is too small for a double still keeps its sign. */
	number = exponent >= 0 ? number * scale : Max(number / scale, DBL_MIN);
	return parts.sign_and_weight & 0x10000 ? -number : number;
}

bool
numeric_images_equal(Image a, Image b)
{
	NumericParts left = numeric_parts(a);
	NumericParts right = numeric_parts(b);

	return left.sign_and_weight == right.sign_and_weight &&
		   left.digits.length == right.digits.length &&
		   memcmp(left.digits.bytes, right.digits.bytes, left.digits.length) == 0;
}

/* The same for equal numbers, and as quick as a dictionary's own. */
uint32
numeric_image_lookup_hash(Image image)
{
	NumericParts parts = numeric_parts(image);

	return parts.sign_and_weight + (parts.digits.length <= MAX_INLINE
										? hash_word(inline_cell(parts.digits))
										: hash_long_image(parts.digits));
}

/* A hash that is the same for equal numbers, made with the server's function. */
uint32
numeric_image_hash(Image image)
{
	NumericParts parts = numeric_parts(image);

	return hash_combine(
		parts.sign_and_weight,
		hash_bytes((const unsigned char *) parts.digits.bytes, (int) parts.digits.length));
}
