/*
 * clock_text.h
 *	  The grammar of a time of day, and of a zone.
 */
#ifndef COD3_CLOCK_TEXT_H
#define COD3_CLOCK_TEXT_H

#include "fields/cursor.h"

typedef enum ZoneKind
{
	ZONE_ABSENT,
	ZONE_KNOWN,
	ZONE_UNKNOWN /* such as IST or Europe/Paris */
} ZoneKind;

typedef struct Zone
{
	ZoneKind kind;
	int64 usecs_east;
} Zone;

extern bool take_clock(Cursor *text, int64 *usecs);
extern void take_zone(Cursor *text, Zone *zone);

/* Takes up to "most" digits, and returns how many. */
static inline int
take_small_number(Cursor *text, int most, int *number)
{
	int count = 0;
	int value = 0;

	most = Min(most, (int) cursor_length(*text));
	for (; count < most && is_digit(text->at[count]); count++)
		value = value * 10 + text->at[count] - '0';
	text->at += count;
	*number = value;
	return count;
}

/* Takes the bytes of a character beyond ASCII, without converting them. */
static pg_attribute_always_inline bool
take_bytes(Cursor *text, const char *character)
{
	Size length = strlen(character);

	if (cursor_length(*text) < length || memcmp(text->at, character, length) != 0)
		return false;
	text->at += length;
	return true;
}

/* Takes spaces, also the no-break ones that locales put before AM.  0xA0 is that of Latin-1. */
static inline bool
take_spaces(Cursor *text)
{
	const char *start = text->at;

	while (take_one_of(text, " ") || (IS_HIGHBIT_SET(cursor_peek(*text)) &&
									  (take_bytes(text, u8"\u202f") ||
									   take_bytes(text, u8"\u00a0") || take_bytes(text, "\xa0"))))
		;
	return text->at > start;
}

#endif
