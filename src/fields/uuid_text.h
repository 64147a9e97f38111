/*
 * uuid_text.h
 *	  The grammar of UUIDs.
 */
#ifndef COD3_UUID_TEXT_H
#define COD3_UUID_TEXT_H

#include "utils/uuid.h"

#include "fields/image.h"

#define UUID_DIGITS (2 * UUID_LEN)
#define UUID_TEXT_LENGTH (UUID_DIGITS + 4)

extern bool read_uuid(Image text, unsigned char *bytes);

/* Bare, in braces, or after "urn:uuid:". */
static inline bool
has_length_of_uuid(Size length)
{
	return length >= UUID_DIGITS && length <= UUID_TEXT_LENGTH + strlen("urn:uuid:");
}

#endif
