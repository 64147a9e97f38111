/*
 * letters.c
 *	  Reads a name as letters that are the same in either case, and with or without accents.
 *
 * The server folds case by the database's locale, which for "C" knows only ASCII, and has no table
 * of its own before version 17.  A schema must read the same everywhere, so the few alphabets that
 * have capitals are listed here.
 */
#include "compat.h"

#include "common/unicode_norm.h"

#include "fields/characters.h"
#include "words/letters.h"

/* The capitals of an alphabet, and how far from them the small letters are. */
typedef struct Alphabet
{
	pg_wchar first;
	pg_wchar last;
	int to_lower;
} Alphabet;

static const Alphabet alphabets[] = {
	{'A', 'Z', 0x20},	  /* Latin */
	{0xC0, 0xDE, 0x20},	  /* the rest of Latin-1 */
	{0x110, 0x110, 1},	  /* D with a stroke */
	{0x141, 0x141, 1},	  /* L with a stroke */
	{0x152, 0x152, 1},	  /* the ligature OE */
	{0x391, 0x3A9, 0x20}, /* Greek */
	{0x400, 0x40F, 0x50}, /* Cyrillic beyond Russian */
	{0x410, 0x42F, 0x20}, /* Cyrillic */
	{0x531, 0x556, 0x30}, /* Armenian */
};

/* The scripts after this code point have no capitals, but for forms that decompose. */
#define LAST_CASED 0x58F

/* Small letters that do not decompose, and what people write for them. */
static const pg_wchar plain_forms[][3] = {{0xDF, 's', 's'},	 {0xE6, 'a', 'e'}, {0xF8, 'o'},
										  {0x111, 'd'},		 {0x131, 'i'},	   {0x142, 'l'},
										  {0x153, 'o', 'e'}, {0x3C2, 0x3C3}};

static bool
is_accent(pg_wchar c)
{
	return c >= 0x300 && c <= 0x36F;
}

/* Also turns the wide forms of East Asian text into ASCII. */
static pg_wchar
without_accents(pg_wchar c)
{
	pg_wchar *parts = unicode_normalize(UNICODE_NFKD, (pg_wchar[]){c, 0});

	if (parts[1] == 0 || is_accent(parts[1]))
		c = parts[0];
	pfree(parts);
	return c;
}

static bool
is_punctuation(pg_wchar c)
{
	if (c < 0x80)
		return c < 'A' || (c > 'Z' && c < 'a') || c > 'z';
	return c < 0xC0 || c == 0xD7 || c == 0xF7 || (c >= 0x2000 && c <= 0x303F);
}

static Letter
letter_of(pg_wchar c)
{
	if (c >= '0' && c <= '9')
		return (Letter){c, LETTER_DIGIT};
	if (is_punctuation(c))
		return (Letter){c, LETTER_NONE};
	for (size_t i = 0; i < lengthof(alphabets); i++)
		if (c >= alphabets[i].first && c <= alphabets[i].last)
			return (Letter){c + alphabets[i].to_lower, LETTER_UPPER};
	return (Letter){c, c <= LAST_CASED || c == UNKNOWN_CHARACTER ? LETTER_LOWER : LETTER_UNCASED};
}

/* The name is in the server's encoding. */
void
read_letters(const char *name, Letters *result)
{
	Cursor text = {name, name + strlen(name)};
	Letter *next = result->letters;

	while (text.at < text.end && next < result->letters + MAX_LETTERS)
	{
		pg_wchar c = take_character(&text);
		Letter letter;

		if (is_accent(c))
			continue;
		letter = letter_of(c < 0x80 ? c : without_accents(c));
		for (size_t i = 0; c >= 0x80 && i < lengthof(plain_forms); i++)
			if (letter.plain == plain_forms[i][0])
			{
				letter.plain = plain_forms[i][1];
				if (plain_forms[i][2] == 0)
					break;
				*next++ = letter;
				letter = (Letter){plain_forms[i][2], LETTER_LOWER};
			}
		*next++ = letter;
	}
	*next = (Letter){0};
}
