/*
 * cursor.h
 *	  Reads a string, which need not be terminated, from left to right.
 *
 * Only ASCII counts as a digit, a letter or a space, so that nothing depends on the locale.  A
 * function here that does not find what it is to take leaves the cursor where it was.
 */
#ifndef COD3_CURSOR_H
#define COD3_CURSOR_H

#include "fields/image.h"

/* The unread part of a string. */
typedef struct Cursor
{
	const char *at;
	const char *end;
} Cursor;

#define is_digit(c) ((c) >= '0' && (c) <= '9')
#define is_capital(c) ((c) >= 'A' && (c) <= 'Z')
#define is_letter(c) (((c) >= 'a' && (c) <= 'z') || is_capital(c))

static inline bool
is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

/* The characters are a few, and a constant, so that this becomes some comparisons. */
static pg_attribute_always_inline bool
is_one_of(char c, const char *characters)
{
	int count = (int) strlen(characters);

#pragma GCC unroll 8
	for (int i = 0; i < count; i++)
		if (c == characters[i])
			return true;
	return false;
}

/* Leaves out the spaces around the string, by some definition of a space. */
static inline Cursor
cursor_trimmed(Image text, bool (*is_space)(char))
{
	Cursor cursor = {text.bytes, text.bytes + text.length};

	while (cursor.at < cursor.end && is_space(*cursor.at))
		cursor.at++;
	while (cursor.at < cursor.end && is_space(cursor.end[-1]))
		cursor.end--;
	return cursor;
}

static inline Size
cursor_length(Cursor cursor)
{
	return cursor.end - cursor.at;
}

/* The next character, or '\0' at the end. */
static inline char
cursor_peek(Cursor cursor)
{
	return (char) (cursor.at < cursor.end ? *cursor.at : '\0');
}

static inline bool
cursor_contains(Cursor cursor, char c)
{
	return memchr(cursor.at, c, cursor_length(cursor)) != NULL;
}

/* Is the unread part this lowercase word, in either case? */
static inline bool
cursor_is(Cursor cursor, const char *word)
{
	return cursor_length(cursor) == strlen(word) &&
		   pg_strncasecmp(cursor.at, word, strlen(word)) == 0;
}

static pg_attribute_always_inline bool
take_one_of(Cursor *cursor, const char *characters)
{
	if (cursor->at == cursor->end || !is_one_of(*cursor->at, characters))
		return false;
	cursor->at++;
	return true;
}

/* Takes a lowercase text, in either case. */
static inline bool
take_text(Cursor *cursor, const char *text)
{
	Size length = strlen(text);

	if (cursor_length(*cursor) < length || (*cursor->at | 0x20) != *text ||
		pg_strncasecmp(cursor->at, text, length) != 0)
		return false;
	cursor->at += length;
	return true;
}

/* These three take as long a run as there is, and return it. */
static pg_attribute_always_inline Cursor
take_all_of(Cursor *cursor, const char *characters)
{
	const char *start = cursor->at;

	while (take_one_of(cursor, characters))
		;
	return (Cursor){start, cursor->at};
}

static inline Cursor
take_digits(Cursor *cursor)
{
	const char *start = cursor->at;

	while (cursor->at < cursor->end && is_digit(*cursor->at))
		cursor->at++;
	return (Cursor){start, cursor->at};
}

static inline Cursor
take_letters(Cursor *cursor)
{
	const char *start = cursor->at;

	while (cursor->at < cursor->end && is_letter(*cursor->at))
		cursor->at++;
	return (Cursor){start, cursor->at};
}

#endif
