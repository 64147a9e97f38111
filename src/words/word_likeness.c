/*
 * word_likeness.c
 *	  Measures how alike two words are in spelling.
 *
 * One word may be the other cut short, misspelled, without its vowels, or the end of a compound.
 * Between them these rules also cover the plurals of most languages.
 */
#include "compat.h"

#include "words/word_likeness.h"
#include "words/word_weights.h"

/* In letters.  A longer word that another extends by more is only a part of that compound. */
#define MAX_ABBREVIATION 6
#define MAX_ENDING 4

/* The last part of a compound has at least so many letters, and its plural up to so many more. */
#define MIN_COMPOUND_HEAD 4
#define MAX_PLURAL_ENDING 2

/* From this code point on, a character stands for a syllable or more, as in Chinese. */
#define FIRST_SYLLABLE 0x3040

/* A syllable counts as two letters. */
static int
length_in_letters(const SpelledWord *word, int length)
{
	return word->letters[0] >= FIRST_SYLLABLE ? 2 * length : length;
}

static bool
same_letters(const pg_wchar *a, const pg_wchar *b, int length)
{
	return memcmp(a, b, length * sizeof(pg_wchar)) == 0;
}

/* Is the short word the long one's first letter and some of its later consonants? */
static bool
is_contraction(const SpelledWord *brief, const SpelledWord *full)
{
	int found = 0;

	for (int i = 0; i < brief->length; i++)
		if (brief->letters[i] >= 0x80 || (i >= 2 && strchr("aeiou", (int) brief->letters[i])))
			return false;
	for (int i = 0; i < full->length && found < brief->length; i++)
		found += brief->letters[found] == full->letters[i];
	return brief->letters[0] == full->letters[0] && found == brief->length;
}

/* As Lieferkunde does in Kunde or Kunden, and tblcustomer in customer. */
static bool
ends_in(const SpelledWord *compound, const SpelledWord *head)
{
	for (int cut = 0; cut <= MAX_PLURAL_ENDING && (cut == 0 || !head->is_known); cut++)
	{
		int length = head->length - cut;

		if (length_in_letters(head, length) >= MIN_COMPOUND_HEAD + cut &&
			compound->length > length &&
			same_letters(compound->letters + compound->length - length, head->letters, length))
			return true;
	}
	return false;
}

/*
 * The server's own Levenshtein distance takes text in the server's encoding, which words are not.
 */
static int
edit_distance(const SpelledWord *a, const SpelledWord *b)
{
	int costs[MAX_WORD_LENGTH + 1] = {0};

	for (int j = 0; j <= b->length; j++)
		costs[j] = j;
	for (int i = 0; i < a->length; i++)
	{
		int diagonal = costs[0]++;

		for (int j = 0; j < b->length; j++)
		{
			int replaced = diagonal + (a->letters[i] != b->letters[j]);

			diagonal = costs[j + 1];
			costs[j + 1] = Min(replaced, Min(costs[j], diagonal) + 1);
		}
	}
	return costs[b->length];
}

static float
similarity_to_longer(const SpelledWord *brief, const SpelledWord *full)
{
	int length = length_in_letters(brief, brief->length);
	double similarity = 0;

	if (length < MIN_WORD_LENGTH || brief->letters[0] <= '9')
		return 0;
	if (same_letters(brief->letters, full->letters, brief->length))
		return (length == brief->length && length <= MAX_ABBREVIATION) ||
					   length_in_letters(full, full->length - brief->length) <= MAX_ENDING
				   ? TRUNCATION_SIMILARITY
				   : 0;

	/* Two real words that differ by a letter are not a misspelling. */
	if (brief->length >= MIN_EDIT_SIMILARITY * full->length && !(brief->is_known && full->is_known))
		similarity = 1 - (double) edit_distance(brief, full) / full->length;
	if (similarity >= MIN_EDIT_SIMILARITY)
		return (float) Min(similarity, TRUNCATION_SIMILARITY);
	if (!full->is_known && ends_in(full, brief))
		return COMPOUND_SIMILARITY;
	return !brief->is_known && is_contraction(brief, full) ? CONTRACTION_SIMILARITY : 0;
}

/* From 0 to 1, for two different words. */
float
spelling_similarity(const SpelledWord *referring, const SpelledWord *other)
{
	/*
	 * A referring word may be an abbreviation.  A longer one that is a real word is another word.
	 */
	if (referring->length <= other->length)
		return similarity_to_longer(referring, other);
	return referring->is_known && other->is_known ? 0 : similarity_to_longer(other, referring);
}
