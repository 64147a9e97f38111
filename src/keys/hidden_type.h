/*
 * hidden_type.h
 *	  Recognizes the numbers, times and other values that strings spell.
 */
#ifndef COD3_KEYS_HIDDEN_TYPE_H
#define COD3_KEYS_HIDDEN_TYPE_H

#include "rows/dictionary.h"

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
extern bool read_whole_number(Image text, int64 *integer);
extern bool read_uuid(Image text, unsigned char *bytes);

#endif
