/*
 * spelling_tally.h
 *	  Counts a field's values by their spellings.
 */
#ifndef COD3_SPELLING_TALLY_H
#define COD3_SPELLING_TALLY_H

#include "fields/spelling.h"
#include "support/budget.h"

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
} SpellingTally;

extern void spelling_tally_count(SpellingTally *tally, Budget *budget, Spelling spelling,
								 int64 copies);
extern int64 spelling_tally_sum(const SpellingTally *tally, SpellingSort sort, uint32 with,
								uint32 without);

/* Negative copies take a value away.  Nulls and objects are no values, and must be left out. */
static inline void
spelling_tally_add(SpellingTally *tally, Budget *budget, const Value *value, const ColumnType *type,
				   int64 copies)
{
	spelling_tally_count(tally, budget, spelling_of(value, type), copies);
}

#endif
