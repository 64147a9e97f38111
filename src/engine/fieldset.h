/*
 * fieldset.h
 *	  Sets of fields, as arrays of words.
 *
 * A set for n fields has n + 1 bits.  The last stands for the row's identity, a field on which
 * no two rows agree: a key is a left side that determines it.
 */
#ifndef COD3_FIELDSET_H
#define COD3_FIELDSET_H

#include "runtime.h"

#define MAX_FIELDS 1600

typedef uint64_t FieldWord;

#define SET_WORDS(nfields) ((nfields) / 64 + 1)

/* Room for any one set. */
typedef FieldWord FieldSet[SET_WORDS(MAX_FIELDS)];

/*
 * Calls an ALWAYS_INLINE function whose first parameter is the number of words in a set.  The
 * compiler makes a copy without word loops for the narrow tables that are the usual case.
 */
#define BY_WIDTH(function, words, ...) \
	((words) == 1	? function(1, __VA_ARGS__) \
	 : (words) == 2 ? function(2, __VA_ARGS__) \
					: function(words, __VA_ARGS__))

/* The body may remove fields from the set; those not yet reached are then skipped. */
#define foreach_field(field, words, set) \
	for (int field = set_next(words, set, 0); (field) >= 0; \
		 (field) = set_next(words, set, (field) + 1))

ALWAYS_INLINE bool
set_has(const FieldWord *set, int field)
{
	return (set[(unsigned) field / 64] >> ((unsigned) field % 64)) & 1;
}

ALWAYS_INLINE void
set_add(FieldWord *set, int field)
{
	set[(unsigned) field / 64] |= (FieldWord) 1 << ((unsigned) field % 64);
}

ALWAYS_INLINE void
set_remove(FieldWord *set, int field)
{
	set[(unsigned) field / 64] &= ~((FieldWord) 1 << ((unsigned) field % 64));
}

ALWAYS_INLINE void
set_clear(int words, FieldWord *set)
{
	for (int i = 0; i < words; i++)
		set[i] = 0;
}

ALWAYS_INLINE void
set_copy(int words, FieldWord *to, const FieldWord *from)
{
	for (int i = 0; i < words; i++)
		to[i] = from[i];
}

ALWAYS_INLINE void
set_union(int words, FieldWord *result, const FieldWord *a, const FieldWord *b)
{
	for (int i = 0; i < words; i++)
		result[i] = a[i] | b[i];
}

ALWAYS_INLINE void
set_intersect(int words, FieldWord *result, const FieldWord *a, const FieldWord *b)
{
	for (int i = 0; i < words; i++)
		result[i] = a[i] & b[i];
}

ALWAYS_INLINE void
set_subtract(int words, FieldWord *result, const FieldWord *a, const FieldWord *b)
{
	for (int i = 0; i < words; i++)
		result[i] = a[i] & ~b[i];
}

ALWAYS_INLINE bool
set_is_subset(int words, const FieldWord *part, const FieldWord *whole)
{
	FieldWord outside = 0;

	for (int i = 0; i < words; i++)
		outside |= part[i] & ~whole[i];
	return outside == 0;
}

/* Do no two fields of "a" lie outside "b"? */
ALWAYS_INLINE bool
set_is_nearly_subset(int words, const FieldWord *a, const FieldWord *b)
{
	FieldWord several = 0;
	int nonzero = 0;

	for (int i = 0; i < words; i++)
	{
		FieldWord outside = a[i] & ~b[i];

		several |= outside & (outside - 1);
		nonzero += outside != 0;
	}
	return (several == 0) & (nonzero <= 1);
}

ALWAYS_INLINE bool
set_overlaps(int words, const FieldWord *a, const FieldWord *b)
{
	FieldWord common = 0;

	for (int i = 0; i < words; i++)
		common |= a[i] & b[i];
	return common != 0;
}

ALWAYS_INLINE bool
set_is_empty(int words, const FieldWord *set)
{
	return !set_overlaps(words, set, set);
}

ALWAYS_INLINE bool
set_equals(int words, const FieldWord *a, const FieldWord *b)
{
	FieldWord different = 0;

	for (int i = 0; i < words; i++)
		different |= a[i] ^ b[i];
	return different == 0;
}

/* Compilers know this idiom.  Without the instruction, their own function would be a call. */
ALWAYS_INLINE int
word_size(FieldWord word)
{
	word -= (word >> 1) & UINT64_C(0x5555555555555555);
	word = (word & UINT64_C(0x3333333333333333)) + ((word >> 2) & UINT64_C(0x3333333333333333));
	word = (word + (word >> 4)) & UINT64_C(0x0F0F0F0F0F0F0F0F);
	return (int) ((word * UINT64_C(0x0101010101010101)) >> 56);
}

ALWAYS_INLINE int
set_size(int words, const FieldWord *set)
{
	int size = 0;

	for (int i = 0; i < words; i++)
		size += word_size(set[i]);
	return size;
}

/* The first field at or after "from", or -1. */
ALWAYS_INLINE int
set_next(int words, const FieldWord *set, int from)
{
	FieldWord mask = ~(FieldWord) 0 << (from % 64);

	for (int i = from / 64; i < words; i++)
	{
		if (set[i] & mask)
			return i * 64 + __builtin_ctzll(set[i] & mask);
		mask = ~(FieldWord) 0;
	}
	return -1;
}

/* Writes the fields in order, and returns their number. */
ALWAYS_INLINE int
set_to_array(int words, const FieldWord *set, int *fields)
{
	int count = 0;

	for (int i = 0; i < words; i++)
		for (FieldWord rest = set[i]; rest != 0; rest &= rest - 1)
			fields[count++] = i * 64 + __builtin_ctzll(rest);
	return count;
}

/* The only field of a set, or -1 if it has none or several. */
ALWAYS_INLINE int
set_only_field(int words, const FieldWord *set)
{
	int first = set_next(words, set, 0);

	return first >= 0 && set_next(words, set, first + 1) < 0 ? first : -1;
}

/* Of two sets of one size, does "a" come first when both are read as lists of fields? */
ALWAYS_INLINE bool
set_precedes(int words, const FieldWord *a, const FieldWord *b)
{
	FieldWord different = a[words - 1] ^ b[words - 1];
	FieldWord own = a[words - 1];

	for (int i = words - 2; i >= 0; i--)
	{
		own = a[i] != b[i] ? a[i] : own;
		different = a[i] != b[i] ? a[i] ^ b[i] : different;
	}
	return (own & different & -different) != 0;
}

/* The high bits are the well mixed ones. */
ALWAYS_INLINE uint64_t
set_hash(int words, const FieldWord *set)
{
	uint64_t hash = 0;

	for (int i = 0; i < words; i++)
		hash = ((hash >> 32) ^ hash ^ set[i]) * UINT64_C(0x9E3779B97F4A7C15);
	return hash;
}

#endif
