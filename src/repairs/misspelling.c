/*
 * misspelling.c
 *	  Tells a misspelling from a different word.
 *
 * Many strings are one edit apart by design: "gate 12" and "gate 13", "plan A" and "plan B",
 * "paid" and "unpaid".  So digits, short words and affixes are never taken for typos.  Two typos in
 * one word, or one more letter at its end, count for less if several rows have them, as with
 * "external" beside "internal" and "https" beside "http".
 */
#include "compat.h"

#include <ctype.h>

#include "catalog/pg_collation.h"
#include "mb/pg_wchar.h"
#include "utils/formatting.h"
#include "utils/varlena.h"

#include "repairs/misspelling.h"
#include "repairs/repair_weights.h"

/* Comparing two strings takes time in the product of their lengths. */
#define MAX_BYTES 1000

#define DIGITS "0123456789"
#define SEPARATORS " \t\r\n_-.,;:/'\"()"

static char *
without(const char *text, const char *unwanted)
{
	char *result = palloc(strlen(text) + 1);
	char *end = result;

	for (; *text != '\0'; text++)
		if (strchr(unwanted, *text) == NULL)
			*end++ = *text;
	*end = '\0';
	return result;
}

static bool
is_separator(char c)
{
	return strchr(SEPARATORS, c) != NULL;
}

/* Cuts off the words that both begin with, and those that both end with. */
static void
keep_differing_words(char **a, char **b)
{
	Size a_end;
	Size b_end;
	Size start = 0;

	for (Size i = 0; (*a)[i] != '\0' && (*a)[i] == (*b)[i]; i++)
		if (is_separator((*a)[i]))
			start = i + 1;
	*a += start;
	*b += start;
	for (a_end = strlen(*a), b_end = strlen(*b);
		 a_end > 0 && b_end > 0 && (*a)[a_end - 1] == (*b)[b_end - 1]; a_end--, b_end--)
		if (is_separator((*a)[a_end - 1]))
			(*a)[a_end - 1] = (*b)[b_end - 1] = '\0';
}

/* Wide characters are not counted, since each is a word or a syllable. */
static int
count_letters(const char *text)
{
	int count = 0;

	for (; *text != '\0'; text += pg_mblen(text))
		count += IS_HIGHBIT_SET(*text) ? pg_dsplen(text) == 1 : isalpha((unsigned char) *text) != 0;
	return count;
}

static bool
is_transposition(const char *a, const char *b)
{
	int first;
	int second;

	while (*a != '\0' && strncmp(a, b, pg_mblen(a)) == 0)
	{
		b += pg_mblen(a);
		a += pg_mblen(a);
	}
	if (*a == '\0' || *b == '\0')
		return false;
	first = pg_mblen(a);
	second = pg_mblen(b);
	return strncmp(a + first, b, second) == 0 && strncmp(b + second, a, first) == 0 &&
		   strcmp(a + first + second, b + first + second) == 0;
}

/* Counts typos up to one more than are allowed. */
static int
count_typos(const char *found, const char *intended, int allowed)
{
	if (is_transposition(found, intended))
		return 1;
	return varstr_levenshtein_less_equal(found, (int) strlen(found), intended,
										 (int) strlen(intended), 1, 1, 1, allowed, true);
}

static double
weigh_typos(const char *found, const char *intended, bool recurs)
{
	bool is_affix = strstr(found, intended) != NULL || strstr(intended, found) != NULL;
	int allowed = count_letters(intended) / LETTERS_PER_TYPO;
	int typos = count_typos(found, intended, allowed);

	if (typos > allowed || (is_affix && typos > 1))
		return 0;
	if (recurs && (is_affix || (typos > 1 && strpbrk(intended, SEPARATORS) == NULL)))
		return PERHAPS_A_WORD;
	return FEW_TYPOS;
}

/* A minus at the end has a meaning, as in a blood group or a credit rating. */
static bool
ends_in_minus(const char *text)
{
	return *text != '\0' && text[strlen(text) - 1] == '-';
}

/* Returns from 0 to 1 how surely one string is a misspelling of another.  This leaks memory. */
double
misspelling(const char *found, const char *intended, bool recurs)
{
	char *a;
	char *b;

	if (strlen(found) > MAX_BYTES || strlen(intended) > MAX_BYTES ||
		ends_in_minus(found) != ends_in_minus(intended))
		return 0;
	a = str_tolower(found, strlen(found), DEFAULT_COLLATION_OID);
	b = str_tolower(intended, strlen(intended), DEFAULT_COLLATION_OID);
	if (strcmp(without(a, DIGITS SEPARATORS), without(b, DIGITS SEPARATORS)) == 0)
	{
		/* Between digits, a separator has a meaning. */
		const char *noise = strpbrk(b, DIGITS) != NULL ? " " : SEPARATORS;

		return pg_mbstrlen(without(b, SEPARATORS)) > 1 &&
					   strcmp(without(a, noise), without(b, noise)) == 0
				   ? SAME_LETTERS
				   : 0;
	}
	keep_differing_words(&a, &b);
	return weigh_typos(a, b, recurs);
}

static bool
has_letters(const char *text)
{
	for (; *text != '\0'; text++)
		if (IS_HIGHBIT_SET(*text) || isalpha((unsigned char) *text))
			return true;
	return false;
}

static bool
shares_word(const char *a, const char *b)
{
	for (Size length; *a != '\0'; a += Max(length, 1))
	{
		length = strcspn(a, DIGITS SEPARATORS);
		if (length >= MIN_TELLING_LENGTH && strstr(b, pnstrdup(a, length)) != NULL)
			return true;
	}
	return false;
}

/* Names that differ only in their digits are numbered, and not mistyped.  This leaks memory. */
Likeness
likeness(const char *found, const char *intended)
{
	int length = pg_mbstrlen(intended);
	int allowed = Max(1, length / LETTERS_PER_TYPO);
	bool related;
	bool is_near;

	if (strlen(found) > MAX_BYTES || strlen(intended) > MAX_BYTES)
		return (Likeness){.is_variant = true};
	related = shares_word(intended, found);
	is_near = length >= MIN_TELLING_LENGTH && count_typos(found, intended, allowed) <= allowed &&
			  !(related && strcmp(without(found, DIGITS SEPARATORS),
								  without(intended, DIGITS SEPARATORS)) == 0);
	return (Likeness){is_near, related && !is_near,
					  has_letters(found) != has_letters(intended) ||
						  (strpbrk(found, DIGITS) == NULL) != (strpbrk(intended, DIGITS) == NULL)};
}
