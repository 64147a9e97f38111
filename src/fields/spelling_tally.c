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

/* Adds to the count of a spelling.  Doing so for each entry of another tally merges the two. */
void
spelling_tally_count(SpellingTally *tally, Budget *budget, Spelling spelling, int64 copies)
{
	uint64 key = sort_key(spelling);
	int place = 0;

	/* The search has no branch that depends on the key, since those are mispredicted. */
	for (int span = tally->nentries; span > 1; span -= span / 2)
		place += sort_key(tally->entries[place + span / 2].spelling) <= key ? span / 2 : 0;

	if (tally->nentries > 0 && sort_key(tally->entries[place].spelling) == key)
	{
		tally->entries[place].count += copies;
		if (tally->entries[place].count == 0)
			memmove(tally->entries + place, tally->entries + place + 1,
					(--tally->nentries - place) * sizeof(SpellingCount));
		return;
	}
	if (copies == 0)
		return;
	if (tally->nentries == tally->capacity)
	{
		int capacity = Max(2 * tally->capacity, 2);

		tally->entries = budget_resize(budget, tally->entries, capacity * sizeof(SpellingCount));
		tally->capacity = capacity;
	}
	place += tally->nentries > 0 && sort_key(tally->entries[place].spelling) < key;
	memmove(tally->entries + place + 1, tally->entries + place,
			(tally->nentries++ - place) * sizeof(SpellingCount));
	tally->entries[place] = (SpellingCount){spelling, copies};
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
