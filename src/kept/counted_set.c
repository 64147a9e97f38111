/*
 * counted_set.c
 *	  Strings of bytes that come and go, each with its number of copies.
 */
#include "compat.h"

#include "kept/counted_set.h"

CountedSet
counted_set_create(Budget *budget)
{
	return (CountedSet){budget, dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL),
						budget_zeroed(budget, sizeof(int64)), 1};
}

void
counted_set_free(CountedSet *set)
{
	dictionary_free(set->values);
	pfree(set->copies);
	*set = (CountedSet){0};
}

/* Returns 1 if that makes the value present, -1 if it makes it absent, and otherwise 0. */
int
counted_set_add(CountedSet *set, Image value, int64 copies)
{
	Code known = dictionary_size(set->values);
	Code code = dictionary_code_bytes(set->values, value);
	int change;

	if (code > known)
	{
		set->copies = budget_reserve(set->budget, set->copies, &set->capacity, (Size) code + 1,
									 sizeof(int64));
		set->copies[code] = 0;
	}
	change = (set->copies[code] + copies > 0) - (set->copies[code] > 0);
	set->copies[code] += copies;
	set->total += copies;
	set->distinct += change;
	return change;
}

/* Forgets the values that have no copies, once they are most of them. */
void
counted_set_compact(CountedSet *set)
{
	Code last = dictionary_size(set->values);
	Code *codes;

	if (last <= set->distinct * 2)
		return;
	codes = budget_resize(set->budget, NULL, ((Size) last + 1) * sizeof(Code));
	for (Code code = 1; code <= last; code++)
		codes[code] = set->copies[code] != 0;
	dictionary_keep_marked(set->values, codes);
	for (Code code = 1; code <= last; code++)
		set->copies[codes[code]] = set->copies[code];
	pfree(codes);
	set->capacity = (Size) dictionary_size(set->values) + 1;
	set->copies = budget_resize(set->budget, set->copies, set->capacity * sizeof(int64));
}
