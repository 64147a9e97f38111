/*
 * number_text.c
 *	  The grammar of numbers.
 *
 * The server's input functions cannot tell whether a string is a number, since they raise errors,
 * and take NaN and, from version 16, 0x1F.  They also do not say how it was written.
 */
#include "compat.h"

#include "utils/builtins.h"

#include "fields/characters.h"
#include "fields/number_text.h"

/* Takes the digits before the point. */
static inline void
take_whole_part(Cursor *text, NumberSpelling *number)
{
	Cursor zeros = take_all_of(text, "0");
	uint64 magnitude = 0;

	for (; text->at < text->end && is_digit(*text->at); text->at++)
		magnitude = magnitude * 10 + (*text->at - '0');
	number->has_whole_part = text->at > zeros.at;
	number->is_padded = zeros.end > zeros.at && text->at > zeros.at + 1;
	number->is_integer = number->has_whole_part && text->at - zeros.end <= MAX_INTEGER_DIGITS &&
						 magnitude <= (uint64) PG_INT64_MAX + (number->sign == '-');
	number->integer = (int64) (number->sign == '-' ? 0 - magnitude : magnitude);
}

/* Returns false unless the whole text is a number, with perhaps blanks around it. */
bool
read_number(Image text, NumberSpelling *number)
{
	Cursor rest = cursor_trimmed(text, is_blank);
	bool has_digits;

	*number = (NumberSpelling){0};
	if (take_one_of(&rest, "+-"))
		number->sign = rest.at[-1];
	take_whole_part(&rest, number);
	has_digits = number->has_whole_part;
	if (rest.at == rest.end)
		return has_digits;

	number->has_point = take_one_of(&rest, ".");
	if (number->has_point)
	{
		has_digits |= is_digit(cursor_peek(rest));
		take_all_of(&rest, "0");
		number->is_integer &= cursor_length(take_digits(&rest)) == 0;
	}
	number->has_exponent = take_one_of(&rest, "eE");
	if (number->has_exponent)
	{
		Size ndigits;

		take_one_of(&rest, "+-");
		ndigits = cursor_length(take_digits(&rest));
		if (ndigits == 0 || ndigits > MAX_EXPONENT_DIGITS)
			return false;
		number->is_integer = false;
	}
	return has_digits && rest.at == rest.end;
}

/* Parts a number that has no exponent at its point.  Returns whether it has a minus sign. */
static inline bool
split_decimal(Image text, Cursor *whole, Cursor *fraction)
{
	Cursor rest = cursor_trimmed(text, is_blank);
	bool is_negative = *rest.at == '-';

	take_one_of(&rest, "+-");
	take_all_of(&rest, "0");
	*whole = take_digits(&rest);
	take_one_of(&rest, ".");
	while (rest.end > rest.at && rest.end[-1] == '0')
		rest.end--;
	*fraction = rest;
	return is_negative && cursor_length(*whole) + cursor_length(rest) > 0;
}

/*
 * Compares two numbers that read_number accepts and that have no exponent, without converting them.
 */
int
compare_decimal_texts(Image a, Image b)
{
	Cursor wholes[2];
	Cursor fractions[2];
	bool is_negative = split_decimal(a, &wholes[0], &fractions[0]);
	int order;

	if (split_decimal(b, &wholes[1], &fractions[1]) != is_negative)
		return is_negative ? -1 : 1;
	order = (int) cursor_length(wholes[0]) - (int) cursor_length(wholes[1]);
	if (order == 0)
		order = compare_images(cursor_image(wholes[0]), cursor_image(wholes[1]));
	if (order == 0)
		order = compare_images(cursor_image(fractions[0]), cursor_image(fractions[1]));
	return is_negative ? -order : order;
}

/* For a short text that read_number accepts, or one that the output of a number wrote. */
Numeric
numeric_from_text(const char *text)
{
	return DatumGetNumeric(DirectFunctionCall3(numeric_in, CStringGetDatum(text),
											   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
}
