/*
 * spelling_tally.c
 *	  Counts a field's values by their spellings.
 */
#include "compat.h"

#include "fields/spelling_tally.h"

static inline uint64
sort_key(Spelling spelling)
{
	return (uint64) spelling.sort << 48 | (uint64) spelling.word << 32 | spelling.traits;
}

/* Returns the place of a spelling's entry.  A new one has a count of zero. */
int
spelling_tally_enter(SpellingTally *tally, Budget *budget, Spelling spelling)
{
	int place = 0;

	for (int end = tally->nentries; place < end;)
	{
		int middle = (place + end) / 2;

		if (sort_key(tally->entries[middle].spelling) < sort_key(spelling))
			place = middle + 1;
		else
			end = middle;
	}
	if (place < tally->nentries && spellings_equal(tally->entries[place].spelling, spelling))
		return place;

	if (tally->nentries == tally->capacity)
	{
		int capacity = Max(2 * tally->capacity, 2);

		tally->entries = budget_resize(budget, tally->entries, capacity * sizeof(SpellingCount));
		tally->capacity = capacity;
	}
	memmove(tally->entries + place + 1, tally->entries + place,
			(tally->nentries++ - place) * sizeof(SpellingCount));
	tally->entries[place] = (SpellingCount){spelling};
	return place;
}

void
spelling_tally_remove(SpellingTally *tally, int place)
{
	memmove(tally->entries + place, tally->entries + place + 1,
			(--tally->nentries - place) * sizeof(SpellingCount));
}

/* The number of values of a sort that have all of some traits and none of some others. */
int64
spelling_tally_sum(const SpellingTally *tally, SpellingSort sort, uint32 with, uint32 without)
{
	int64 sum = 0;

	for (int i = 0; i < tally->nentries; i++)
	{
		Spelling spelling = tally->entries[i].spelling;

		if (spelling.sort == sort && (spelling.traits & (with | without)) == with)
			sum += tally->entries[i].count;
	}
	return sum;
}
