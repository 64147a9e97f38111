/*
 * name_hint.h
 *	  What a field's name says of the digits in it.
 */
#ifndef COD3_NAME_HINT_H
#define COD3_NAME_HINT_H

#include "fields/units.h"

typedef enum NameHint
{
	NAME_SAYS_NOTHING,
	NAME_OF_TIME,
	NAME_OF_NUMBER, /* an identifier, a count or a duration, and so no time */
	NAME_OF_PHONE,
	NAME_OF_VERSION,
	NAME_OF_UUID
} NameHint;

extern NameHint name_hint(const char *name);
extern Unit name_unit(const char *name);

#endif
