/*
 * name_hint.c
 *	  What a field's name says of the digits in it.
 *
 * Nothing in 1714559400 tells a time from an account's number, so here the name has to.  A name
 * never overrules what the values show.
 */
#include "compat.h"

#include "fields/cursor.h"
#include "fields/name_hint.h"

#define MAX_NAME_LENGTH 64
#define SPELLED_OUT_SIZE (2 * MAX_NAME_LENGTH + sizeof("  ."))

typedef struct NameWords
{
	NameHint hint;

	/* A space in a word stands for the edge of a word, and a full stop for the end of the name. */
	const char *words;
} NameWords;

/* The first that has a word in the name counts. */
static const NameWords name_words[] = {
	{NAME_OF_UUID, "uuid |guid "},
	{NAME_OF_PHONE,
	 "phone .|phone no .|phone number .|phonenumber .| tel .| telefon .| fax .| fax number ."
	 "| mobile no .| mobile number .| msisdn ."},
	{NAME_OF_VERSION, "version .| ver .| release ."},
	{NAME_OF_NUMBER,
	 " id | no .| nr | num | number | code | barcode | ean | ref | seq | by | count "
	 "| total | sum | size | bytes | duration | elapsed | cpu | uptime | runtime "
	 "| lifetime | latency | response time | wait time | exec time | execution time "},
	{NAME_OF_TIME,
	 "time |timestamp|date | datum | epoch| unix| utc | ts | dt | day .| at .| on ."
	 "| created | updated | modified | deleted | published | expir| exp .| iat .| nbf ."
	 "| since .| until .| seen .| fecha |yyyymmdd| ymd "},
};

/* Writes lastSeen_at as " last seen at .". */
static void
spell_out(const char *name, char *out)
{
	*out++ = ' ';
	for (int i = 0; i < MAX_NAME_LENGTH && name[i] != '\0'; i++)
	{
		bool begins_word = i > 0 && is_capital(name[i]) && !is_capital(name[i - 1]);

		if ((begins_word || !is_letter(name[i])) && out[-1] != ' ')
			*out++ = ' ';
		if (is_letter(name[i]))
			*out++ = (char) pg_ascii_tolower(name[i]);
	}
	strcpy(out - (out[-1] == ' '), " .");
}

static bool
has_one_of(const char *text, const char *words)
{
	for (Size length; *words != '\0'; words += length + (words[length] == '|'))
	{
		length = strcspn(words, "|");
		for (const char *at = strchr(text, *words); at != NULL; at = strchr(at + 1, *words))
			if (strncmp(at, words, length) == 0)
				return true;
	}
	return false;
}

/* The name may be NULL. */
NameHint
name_hint(const char *name)
{
	char text[SPELLED_OUT_SIZE];

	spell_out(name != NULL ? name : "", text);
	for (size_t i = 0; i < lengthof(name_words); i++)
		if (has_one_of(text, name_words[i].words))
			return name_words[i].hint;
	return NAME_SAYS_NOTHING;
}

/* The unit that a name such as weight_kg or netOunces ends with, or else begins with. */
Unit
name_unit(const char *name)
{
	char text[SPELLED_OUT_SIZE];
	const char *first = text + 1;
	const char *last;
	Unit unit;

	spell_out(name, text);
	text[strlen(text) - strlen(" .")] = '\0';
	last = strrchr(text, ' ');
	if (last == NULL)
		return NO_UNIT;
	unit = find_unit(cstring_image(last + 1));
	return unit != NO_UNIT ? unit : find_unit((Image){first, strcspn(first, " ")});
}
