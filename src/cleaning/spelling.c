/*
 * spelling.c
 *	  Tells a slip of the pen from a different word.
 *
 * Many strings are one edit apart by design: "gate 12" and "gate 13", "plan A" and "plan B",
 * "paid" and "unpaid".  So digits, short words and affixes are never taken for slips.
 */
#include "compat.h"

#include "catalog/pg_collation.h"
#include "mb/pg_wchar.h"
#include "utils/formatting.h"
#include "utils/varlena.h"

#include "cleaning/spelling.h"

#define MAX_BYTES 1000
#define MIN_WORD_LENGTH 4
#define LETTERS_PER_SLIP 4

#define SAME_LETTERS 0.98
#define FEW_SLIPS 0.9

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

static bool
is_transposition(const char *a, const char *b)
{
	while (*a != '\0' && *a == *b)
	{
		a++;
		b++;
	}
	return a[0] != '\0' && b[0] != '\0' && a[0] == b[1] && a[1] == b[0] &&
		   strcmp(a + 2, b + 2) == 0;
}

static bool
has_few_slips(const char *found, const char *intended)
{
	int length = pg_mbstrlen(intended);
	int allowed = length / LETTERS_PER_SLIP;

	if (length < MIN_WORD_LENGTH ||
		((strstr(found, intended) != NULL || strstr(intended, found) != NULL) &&
		 abs(length - pg_mbstrlen(found)) > 1))
		return false;
	return is_transposition(found, intended) ||
		   varstr_levenshtein_less_equal(found, (int) strlen(found), intended,
										 (int) strlen(intended), 1, 1, 1, allowed, true) <= allowed;
}

/* From 0 to 1: how surely one string is another, badly written.  This leaks memory. */
double
misspelling(const char *found, const char *intended)
{
	char *a;
	char *b;

	if (strlen(found) > MAX_BYTES || strlen(intended) > MAX_BYTES)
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
	return has_few_slips(a, b) ? FEW_SLIPS : 0;
}
