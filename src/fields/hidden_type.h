/*
 * hidden_type.h
 *	  Tells what a string spells, and from all of a field's strings what type they hide.
 */
#ifndef COD3_HIDDEN_TYPE_H
#define COD3_HIDDEN_TYPE_H

#include "fields/image.h"

/* Bits of a set.  Of two types that a string can be read as, the narrower has the lower bit. */
typedef enum HiddenType
{
	HIDDEN_NONE = 0,
	HIDDEN_INTEGER = 1 << 0,
	HIDDEN_FLOAT = 1 << 1,
	HIDDEN_BOOLEAN = 1 << 2,
	HIDDEN_DATE = 1 << 3,
	HIDDEN_TIMESTAMP = 1 << 4,
	HIDDEN_UUID = 1 << 5,
	HIDDEN_ANY = (1 << 6) - 1
} HiddenType;

extern int hidden_types_among(Image text, int candidates);
extern const char *hidden_type_name(HiddenType type);
extern bool read_uuid(Image text, unsigned char *bytes);

/* Does a string stand for no value?  lenient.c says the same in SQL. */
static inline bool
is_placeholder(Image text)
{
	return text.length == 0;
}

/* What the strings of one field have spelled.  All zero stands for no strings. */
typedef struct SpellingTally
{
	int64 placeholders;
	int64 others;
	int ruled_out; /* the hidden types that one of the others cannot be read as */
} SpellingTally;

static inline void
spelling_tally_add(SpellingTally *tally, Image text)
{
	if (is_placeholder(text))
	{
		tally->placeholders++;
		return;
	}
	tally->others++;
	if (tally->ruled_out != HIDDEN_ANY)
		tally->ruled_out = HIDDEN_ANY & ~hidden_types_among(text, HIDDEN_ANY & ~tally->ruled_out);
}

extern HiddenType spelling_tally_type(const SpellingTally *tally);

#endif
