/*
 * characters.h
 *	  Reads the characters beyond ASCII that values hold, in any server encoding.
 */
#ifndef COD3_CHARACTERS_H
#define COD3_CHARACTERS_H

#include "mb/pg_wchar.h"

#include "fields/cursor.h"

#define UNKNOWN_CHARACTER 0xFFFD

extern pg_wchar take_wide_character(Cursor *text);
extern Cursor trim_wide_spaces(Cursor text);

/* Takes a character of a text that is not at its end, and returns its Unicode code point. */
static inline pg_wchar
take_character(Cursor *text)
{
	return IS_HIGHBIT_SET(*text->at) ? take_wide_character(text) : (pg_wchar) *text->at++;
}

/* Leaves out the spaces around a string, those that do not break and the thin ones included. */
static inline Cursor
without_spaces(Image text)
{
	Cursor cursor = {text.bytes, text.bytes + text.length};

	if (likely(text.length > 0 && (signed char) *cursor.at > ' ' &&
			   (signed char) cursor.end[-1] > ' '))
		return cursor;
	cursor = cursor_trimmed(text, is_blank);
	if (cursor.at < cursor.end && (IS_HIGHBIT_SET(*cursor.at) || IS_HIGHBIT_SET(cursor.end[-1])))
		return trim_wide_spaces(cursor);
	return cursor;
}

static inline Image
cursor_image(Cursor cursor)
{
	return (Image){cursor.at, cursor_length(cursor)};
}

#endif
