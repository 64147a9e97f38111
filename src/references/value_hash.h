/*
 * value_hash.h
 *	  Hashes a value so that its spellings agree, such as 7, "7" and "7.0".
 */
#ifndef COD3_VALUE_HASH_H
#define COD3_VALUE_HASH_H

#include "fields/value.h"
#include "support/scramble.h"

/* In bytes.  No more of a value is hashed, and a field whose values average more is no key. */
#define MAX_KEY_LENGTH 256

typedef struct HashedValue
{
	uint64 hash;
	int64 integer;
	Image text;	 /* if it may be a label or have a prefix, and no other text has the hash */
	Size length; /* in bytes, or 0 if its type has a fixed one */
	bool is_integer;
	bool is_huge;	 /* a whole number beyond 64 bits */
	bool is_padded;	 /* a string like "007" */
	bool is_odd;	 /* a string like "+7", "7.0" or a UUID in capitals */
	bool has_spaces; /* at its end */
} HashedValue;

extern HashedValue hash_of_text(Image text);
extern HashedValue hash_of_value(const Value *value, const ColumnType *type);

/* Adds SplitMix64's increment first, so that 0 does not hash to 0. */
static inline uint64
hash_of_integer(int64 integer)
{
	return scramble((uint64) integer + UINT64CONST(0x9E3779B97F4A7C15));
}

static inline HashedValue
hashed_integer(int64 integer)
{
	return (HashedValue){hash_of_integer(integer), integer, .is_integer = true};
}

#endif
