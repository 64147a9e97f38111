/*
 * spelling_tally.h
 *	  Counts a field's values by their spellings.
 */
#ifndef COD3_SPELLING_TALLY_H
#define COD3_SPELLING_TALLY_H

#include "fields/spelling.h"
#include "support/budget.h"

#define NUM_TALLY_GUESSES 32

typedef struct SpellingCount
{
	Spelling spelling;
	int64 count;
} SpellingCount;

/*
 * The entries are in a fixed order and none is zero, so equal multisets of values give identical
 * entries, whatever was added and taken away before.  All zero stands for no values.
 */
typedef struct SpellingTally
{
	SpellingCount *entries;
	int nentries;
	int capacity;
	uint8 guesses[NUM_TALLY_GUESSES]; /* where a spelling was last found, by a hash of it */
} SpellingTally;

extern int spelling_tally_enter(SpellingTally *tally, Budget *budget, Spelling spelling);
extern void spelling_tally_remove(SpellingTally *tally, int place);
extern int64 spelling_tally_sum(const SpellingTally *tally, SpellingSort sort, uint32 with,
								uint32 without);

/* Adds to the count of a spelling.  Doing so for each entry of another tally merges the two. */
static inline void
spelling_tally_count(SpellingTally *tally, Budget *budget, Spelling spelling, int64 copies)
{
	uint32 hash = spelling.word + ((spelling.traits + spelling.sort) * 0x9E3779B1U >> 27);
	uint8 *guess = &tally->guesses[hash % NUM_TALLY_GUESSES];
	int place = *guess;

	Assert(place >= tally->nentries || tally->entries != NULL);
	if (unlikely(place >= tally->nentries ||
				 !spellings_equal(tally->entries[place].spelling, spelling)))
	{
		place = spelling_tally_enter(tally, budget, spelling);
		*guess = (uint8) place;
	}
	tally->entries[place].count += copies;
	if (unlikely(tally->entries[place].count == 0))
		spelling_tally_remove(tally, place);
}

/* Negative copies take a value away.  Nulls and objects are no values, and must be left out. */
static inline void
spelling_tally_add(SpellingTally *tally, Budget *budget, const Value *value, const ColumnType *type,
				   int64 copies)
{
	spelling_tally_count(tally, budget, spelling_of(value, type), copies);
}

#endif
