/*
 * number_text.h
 *	  The grammar of numbers.
 */
#ifndef COD3_NUMBER_TEXT_H
#define COD3_NUMBER_TEXT_H

#include "utils/numeric.h"

#include "fields/cursor.h"

/* A numeric can hold any number with such an exponent. */
#define MAX_EXPONENT_DIGITS 3

/* So many digits always fit in a uint64, and more never fit in an int64. */
#define MAX_INTEGER_DIGITS 19

/* How a number is written: [sign] [digits] [. [digits]] [e [sign] digits], with some digit. */
typedef struct NumberSpelling
{
	char sign; /* '+', '-' or '\0' */
	bool has_whole_part;
	bool is_padded; /* with zeros, as in 007 */
	bool has_point;
	bool has_exponent;

	/* Is it whole and within 64 bits, with digits before any point and no exponent? */
	bool is_integer;
	int64 integer;
} NumberSpelling;

extern bool read_number(Image text, NumberSpelling *number);
extern int compare_decimal_texts(Image a, Image b);
extern Numeric numeric_from_text(const char *text);

/* A short cut for the commonest numbers: a few digits with no zero first, and nothing else. */
static inline bool
read_bare_integer(Image text, int64 *integer)
{
	int64 value = 0;

	if (text.length == 0 || text.length >= MAX_INTEGER_DIGITS ||
		(*text.bytes == '0' && text.length > 1))
		return false;
	for (Size i = 0; i < text.length; i++)
	{
		if (!is_digit(text.bytes[i]))
			return false;
		value = value * 10 + (text.bytes[i] - '0');
	}
	*integer = value;
	return true;
}

#endif
