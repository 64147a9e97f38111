/*
 * unique_word.c
 *	  Makes names that every format takes as they are.
 *
 * A word has ASCII letters, digits and underscores, does not begin with a digit, and is no longer
 * than a name in SQL.  Much is lost on the way, so the real name must be written somewhere too.
 */
#include "compat.h"

#include "lib/stringinfo.h"

#include "export/unique_word.h"

static bool
is_word_character(char c)
{
	return !IS_HIGHBIT_SET(c) && (isalnum((unsigned char) c) || c == '_');
}

/* A run of other characters becomes one underscore, or nothing at either end. */
char *
plain_word(const char *text)
{
	StringInfoData word;

	initStringInfo(&word);
	for (const char *at = text; *at != '\0' && word.len < NAMEDATALEN; at++)
	{
		if (!is_word_character(*at))
			continue;
		if (word.len == 0 ? isdigit((unsigned char) *at) : !is_word_character(at[-1]))
			appendStringInfoChar(&word, '_');
		appendStringInfoChar(&word, *at);
	}
	return word.len > 0 ? pnstrdup(word.data, NAMEDATALEN - 1) : pstrdup("unnamed");
}

/* If the word is taken, it gets a number. */
char *
unique_word(NameSet *taken, const char *text)
{
	return name_set_choose(taken, plain_word(text), NULL, NULL);
}
