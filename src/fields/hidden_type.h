/*
 * hidden_type.h
 *	  Recognizes the numbers, times and other values that strings spell.
 */
#ifndef COD3_KEYS_HIDDEN_TYPE_H
#define COD3_KEYS_HIDDEN_TYPE_H

#include "fields/dictionary.h"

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

/* Each reader accepts what its regular expression does, whose group can be cast to the type. */
#define WHOLE_NUMBER_PATTERN "^[ \\t\\r\\n]*([-+]?0*[0-9]{1,19})(?:[.]0*)?[ \\t\\r\\n]*$"
#define UUID_DIGITS_PATTERN "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
#define UUID_PATTERN "^(" UUID_DIGITS_PATTERN "|[{]" UUID_DIGITS_PATTERN "[}])$"

typedef enum Spelling
{
	NOT_WHOLE, /* or beyond 64 bits */
	WHOLE,
	WHOLE_PADDED /* with zeros, as a code is */
} Spelling;

extern Spelling read_whole_number(Image text, int64 *integer);
extern bool read_uuid(Image text, unsigned char *bytes);

#endif
