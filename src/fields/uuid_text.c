/*
 * uuid_text.c
 *	  The grammar of UUIDs.
 */
#include "compat.h"

#include "fields/characters.h"
#include "fields/uuid_text.h"

/* One more than its value for a hexadecimal digit, and otherwise 0. */
static const uint8 hex_digits[256] = {
	['0'] = 1,	['1'] = 2,	['2'] = 3,	['3'] = 4,	['4'] = 5,	['5'] = 6,	['6'] = 7,	['7'] = 8,
	['8'] = 9,	['9'] = 10, ['a'] = 11, ['b'] = 12, ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16,
	['A'] = 11, ['B'] = 12, ['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16,
};

/*
 * Reads UUID_LEN bytes from 32 digits in either case, with the four usual hyphens or none.  They
 * may be in braces, or follow "urn:uuid:".
 */
bool
read_uuid(Image text, unsigned char *bytes)
{
	Cursor rest;
	bool has_hyphens;

	if (text.length < UUID_DIGITS)
		return false;
	rest = without_spaces(text);
	if (!take_text(&rest, "urn:uuid:") && take_one_of(&rest, "{") && *--rest.end != '}')
		return false;
	has_hyphens = cursor_length(rest) == UUID_TEXT_LENGTH;
	if (!has_hyphens && cursor_length(rest) != UUID_DIGITS)
		return false;
	for (int i = 0; i < UUID_LEN; i++)
	{
		int high;
		int low;

		if (has_hyphens && (i == 4 || i == 6 || i == 8 || i == 10) && *rest.at++ != '-')
			return false;
		high = hex_digits[(unsigned char) *rest.at++];
		low = hex_digits[(unsigned char) *rest.at++];
		if (high == 0 || low == 0)
			return false;
		bytes[i] = (unsigned char) ((high - 1) << 4 | (low - 1));
	}
	return true;
}
