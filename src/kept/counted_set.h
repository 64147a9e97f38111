/*
 * counted_set.h
 *	  Strings of bytes that come and go, each with its number of copies.
 */
#ifndef COD3_COUNTED_SET_H
#define COD3_COUNTED_SET_H

#include "fields/dictionary.h"

/* A value is present if it has more copies than none.  A delete may come before its insert. */
typedef struct CountedSet
{
	Budget *budget;
	Dictionary *values;
	int64 *copies; /* by code */
	Size capacity;
	int64 total;
	int64 distinct; /* of those that are present */
} CountedSet;

extern CountedSet counted_set_create(Budget *budget);
extern void counted_set_free(CountedSet *set);
extern int counted_set_add(CountedSet *set, Image value, int64 copies);
extern void counted_set_compact(CountedSet *set);

static inline int64
counted_set_copies(const CountedSet *set, Image value)
{
	return set->copies[dictionary_find_bytes(set->values, value)];
}

#endif
