/*
 * hidden_type.c
 *	  Tells what a string spells, and from all of a field's strings what type they hide.
 *
 * The grammars are those of number_text.c and time_text.c.  This file decides which of their
 * spellings are evidence of a type: the postal code 01907 is none of a number, nor is 20240501 of a
 * date.  Whatever passes here as a number or a UUID can be cast to numeric or uuid.
 */
#include "compat.h"

#include "utils/uuid.h"

#include "fields/cursor.h"
#include "fields/hidden_type.h"
#include "fields/number_text.h"
#include "fields/time_text.h"

/* Nothing longer is taken for anything but a string. */
#define MAX_SPELLING 64
#define UUID_TEXT_LENGTH 36

static int
number_types(Image text)
{
	NumberSpelling number;

	if (!read_number(text, &number) || number.is_padded)
		return HIDDEN_NONE;
	return number.has_point || number.has_exponent ? HIDDEN_FLOAT : HIDDEN_INTEGER | HIDDEN_FLOAT;
}

static bool
is_boolean(Image text)
{
	static const char *const words[] = {"true", "false", "t", "f", "yes", "no", "y", "n"};
	Cursor word = cursor_trimmed(text, is_blank);

	for (size_t i = 0; i < lengthof(words); i++)
		if (cursor_is(word, words[i]))
			return true;
	return false;
}

static int
time_types(Image text)
{
	TimeSpelling time;

	if (!read_time(text, &time) || time.is_number)
		return HIDDEN_NONE;
	return time.has_clock ? HIDDEN_TIMESTAMP : HIDDEN_DATE | HIDDEN_TIMESTAMP;
}

static int
hex_digit(char c)
{
	char lower = (char) (c | 0x20);

	return is_digit(c) ? c - '0' : lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
}

/* Reads the usual form, in either case and with or without braces, into UUID_LEN bytes. */
bool
read_uuid(Image text, unsigned char *bytes)
{
	const char *at = text.bytes;

	if (text.length == UUID_TEXT_LENGTH + 2 && at[0] == '{' && at[text.length - 1] == '}')
		at++;
	else if (text.length != UUID_TEXT_LENGTH)
		return false;
	for (int i = 0; i < UUID_LEN; i++, at += 2)
	{
		if ((i == 4 || i == 6 || i == 8 || i == 10) && *at++ != '-')
			return false;
		if (hex_digit(at[0]) < 0 || hex_digit(at[1]) < 0)
			return false;
		bytes[i] = (unsigned char) (hex_digit(at[0]) << 4 | hex_digit(at[1]));
	}
	return true;
}

/* Returns those of the candidate types that the string can be read as. */
int
hidden_types_among(Image text, int candidates)
{
	unsigned char uuid[UUID_LEN];
	int types = HIDDEN_NONE;

	if (text.length > MAX_SPELLING)
		return HIDDEN_NONE;
	if (candidates & HIDDEN_FLOAT)
		types |= number_types(text);
	if (candidates & HIDDEN_TIMESTAMP)
		types |= time_types(text);
	if ((candidates & HIDDEN_BOOLEAN) && is_boolean(text))
		types |= HIDDEN_BOOLEAN;
	if ((candidates & HIDDEN_UUID) && read_uuid(text, uuid))
		types |= HIDDEN_UUID;
	return types & candidates;
}

/* The narrowest type that all of a field's strings spell, placeholders aside. */
HiddenType
spelling_tally_type(const SpellingTally *tally)
{
	int types = tally->others > 0 ? HIDDEN_ANY & ~tally->ruled_out : HIDDEN_NONE;

	return (HiddenType) (types & -types);
}

/* NULL for HIDDEN_NONE. */
const char *
hidden_type_name(HiddenType type)
{
	static const char *const names[] = {"integer", "float", "boolean", "date", "timestamp", "uuid"};

	for (size_t bit = 0; bit < lengthof(names); bit++)
		if (type == 1 << bit)
			return names[bit];
	return NULL;
}
