/*
 * string_formats.h
 *	  The formats of JSON Schema that a string has.
 */
#ifndef COD3_STRING_FORMATS_H
#define COD3_STRING_FORMATS_H

#include "fields/image.h"

/* No string has two of them. */
typedef struct StringFormat
{
	const char *name;
	bool (*accepts)(Image text);
} StringFormat;

extern const StringFormat *string_format_of(Image text);

#endif
