/*
 * field_style.c
 *	  Tells which sort of values a field holds, and which way of writing them prevails.
 */
#include "compat.h"

#include "fields/amount_text.h"
#include "styles/field_style.h"

/*
 * A field's values are of one sort if this share of them is.  A hidden type needs more, but a field
 * that wants mending may well have none.
 */
#define MIN_SHARE_OF_SORT 0.75

/* Fewer rows than these may agree by chance. */
#define MIN_ROWS_OF_STYLE 4

/* Even a lone stray among thousands may be meant. */
#define MAX_CONFIDENCE 0.98

/* Returns NULL for a field of words, or of several sorts. */
const StyleKind *
style_kind_for(const SpellingTally *tally)
{
	int64 rows[NUM_SORTS] = {0};
	int64 bits = 0;
	double needed = 0;

	for (int i = 0; i < tally->nentries; i++)
	{
		const SpellingCount *entry = &tally->entries[i];

		rows[entry->spelling.sort] += entry->count;
		if (entry->spelling.sort != SORT_MARKER)
			needed += MIN_SHARE_OF_SORT * (double) entry->count;
		if (entry->spelling.sort == SORT_NUMBER &&
			(entry->spelling.traits & (AMOUNT_ZERO | AMOUNT_ONE)))
			bits += entry->count;
	}
	if (rows[SORT_BOOLEAN] > 0 && bits == rows[SORT_NUMBER] &&
		(double) (rows[SORT_BOOLEAN] + bits) > needed)
		return &boolean_style_kind;
	if ((double) rows[SORT_NUMBER] > needed)
		return &number_style_kind;
	if ((double) rows[SORT_TIME] > needed)
		return &time_style_kind;
	return (double) rows[SORT_UUID] > needed ? &uuid_style_kind : NULL;
}

/* False for the commonest field by far, which has plain numbers that are all stored alike. */
bool
may_have_strays(const SpellingTally *tally)
{
	bool has_native = false;
	bool has_string = false;

	for (int i = 0; i < tally->nentries; i++)
	{
		Spelling spelling = tally->entries[i].spelling;

		if (spelling.sort == SORT_MARKER)
			continue;
		if (spelling.sort != SORT_NUMBER || (spelling.traits & AMOUNT_ORNATE))
			return true;
		*(spelling.traits & SPELLED_NATIVE ? &has_native : &has_string) = true;
	}
	return has_native && has_string;
}

/* Returns whether the variant is new.  Its text is not copied. */
bool
count_variant(VariantCounts *counts, const char *text)
{
	int i = 0;

	while (i < counts->nvariants && strcmp(counts->texts[i], text) != 0)
		i++;
	counts->total++;
	if (i == MAX_VARIANTS)
		return false;
	if (i == counts->nvariants)
		counts->texts[counts->nvariants++] = text;
	return counts->counts[i]++ == 0;
}

Variant
commonest_variant(const VariantCounts *counts)
{
	Variant variant = {0};
	int best = 0;

	for (int i = 1; i < counts->nvariants; i++)
		if (counts->counts[i] > counts->counts[best])
			best = i;
	if (counts->nvariants == 0 || strlen(counts->texts[best]) > MAX_VARIANT_LENGTH)
		return variant;
	strlcpy(variant.text, counts->texts[best], sizeof(variant.text));
	variant.confidence = confidence_in_majority(counts->counts[best], counts->total);
	return variant;
}

/*
 * Returns the chance that the way in which some of the rows are written is the one intended for
 * all.  Without a majority that is a guess, and right about as often as the rows have it.  With one
 * it rises quickly: 0.8 for seven rows in ten, and 0.96 for nine.
 */
double
confidence_in_majority(int count, int total)
{
	double share = count / (total + 1.0);

	if (count < MIN_ROWS_OF_STYLE)
		return 0;
	return MAX_CONFIDENCE * (share < 0.5 ? share : 1 - 2 * (1 - share) * (1 - share));
}
