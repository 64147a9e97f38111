/*
 * placeholder_choice.c
 *	  Chooses which markers are placeholders in a field.
 */
#include "compat.h"

#include "port/pg_bitutils.h"

#include "fields/placeholder_choice.h"

/* It takes about forty different words to reach so many classes, and twenty almost never do. */
#define MANY_WORD_CLASSES (WORD_CLASSES - 1)

/* A field of nothing but 1 may as well refer to the one row of some table. */
static bool
are_bits(const SpellingTally *tally, int64 values)
{
	int64 zeros = spelling_tally_sum(tally, SORT_NUMBER, AMOUNT_ZERO, 0);

	return zeros > 0 &&
		   nearly_all(zeros + spelling_tally_sum(tally, SORT_NUMBER, AMOUNT_ONE, 0), values);
}

/* The markers that are of another sort than the rest of the field. */
uint32
choose_markers(const SpellingTally *tally)
{
	int64 sorts[NUM_SORTS] = {0};
	int64 codes[4] = {0}; /* by their length, and the longer ones at 0 */
	uint32 markers = CERTAIN_MARKERS;
	uint32 seen = CERTAIN_MARKERS;
	uint32 classes = 0;
	int64 rest = 0;
	bool is_typed;
	bool has_three_letters;

	for (int i = 0; i < tally->nentries; i++)
	{
		Spelling spelling = tally->entries[i].spelling;
		int64 count = tally->entries[i].count;

		if (spelling_may_be_placeholder(spelling))
		{
			seen |= MARKER_BIT(spelling_marker(spelling));
			continue;
		}
		rest += count;
		sorts[spelling.sort] += count;
		if (spelling.sort == SORT_WORDS)
			classes |= 1U << spelling.word;
		else if (spelling.sort == SORT_LETTERS)
			codes[spelling.word < lengthof(codes) ? spelling.word : 0] += count;
	}
	is_typed = !is_fair_share(sorts[SORT_LETTERS] + sorts[SORT_SYMBOLS] + sorts[SORT_WORDS], rest);
	has_three_letters = codes[3] * 2 > rest;

	/* Where there is nothing else, only a false or two can show what sort the field is of. */
	if (rest == 0)
		return seen & MARKER_BIT(MARKER_FALSE) ? seen & ~MARKER_BIT(MARKER_FALSE) : markers;

	/* NA is a value among DE and US, and among EMEA and APAC, but not among JFK and LAX. */
	if (!is_fair_share(codes[2], rest) && !(codes[0] > 0 && nearly_all(sorts[SORT_LETTERS], rest)))
		markers |= MARKER_BIT(MARKER_NA);
	if (!has_three_letters)
		markers |= MARKER_BIT(MARKER_NAN) | MARKER_BIT(MARKER_TBD);
	if (!is_fair_share(sorts[SORT_SYMBOLS], rest))
		markers |= MARKER_BIT(MARKER_DASH) | MARKER_BIT(MARKER_QUERY) | MARKER_BIT(MARKER_DOTS);
	if (is_typed || pg_popcount32(classes) >= MANY_WORD_CLASSES)
		markers |= MARKER_BIT(MARKER_NONE) | MARKER_BIT(MARKER_UNKNOWN) |
				   MARKER_BIT(MARKER_NOT_AVAILABLE) | MARKER_BIT(MARKER_FALSE) |
				   (has_three_letters ? 0 : MARKER_BIT(MARKER_NIL));
	if (is_typed)
		markers |= MARKER_BIT(MARKER_NAME);

	/* JSON's false is of another sort than any string, but no false is among other booleans. */
	if (spelling_tally_sum(tally, SORT_BOOLEAN, SPELLED_NATIVE, SPELLED_TRUE) > 0)
		markers |= MARKER_BIT(MARKER_FALSE);
	if (is_fair_share(sorts[SORT_BOOLEAN], rest) || are_bits(tally, rest - sorts[SORT_BOOLEAN]))
		markers &= ~MARKER_BIT(MARKER_FALSE);
	return markers & seen;
}
