/*
 * time_template.c
 *	  Finds the template for to_char that prints some times as they are written.
 *
 * Some values are each turned into a template that prints them, and the one that prints most wins.
 */
#include "compat.h"

#include "catalog/pg_collation.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "fields/cursor.h"
#include "styles/field_style.h"
#include "styles/time_template.h"

/* Printing is slow, so only this many values are turned into templates. */
#define MAX_CANDIDATES 32

typedef enum TimePart
{
	PART_YEAR,
	PART_MONTH,
	PART_DAY,
	PART_WEEKDAY,
	PART_HOUR,
	PART_MINUTE,
	PART_SECOND,
	PART_FRACTION,
	PART_HALF_OF_DAY
} TimePart;

/* Where several print the same, the first is taken. */
static const struct
{
	const char *text;
	TimePart part;
} patterns[] = {
	{"YYYY", PART_YEAR},	  {"MM", PART_MONTH},		  {"FMMM", PART_MONTH},
	{"Mon", PART_MONTH},	  {"MON", PART_MONTH},		  {"FMMonth", PART_MONTH},
	{"FMMONTH", PART_MONTH},  {"DD", PART_DAY},			  {"FMDD", PART_DAY},
	{"YY", PART_YEAR},		  {"Dy", PART_WEEKDAY},		  {"FMDay", PART_WEEKDAY},
	{"HH24", PART_HOUR},	  {"FMHH24", PART_HOUR},	  {"HH12", PART_HOUR},
	{"FMHH12", PART_HOUR},	  {"MI", PART_MINUTE},		  {"SS", PART_SECOND},
	{"US", PART_FRACTION},	  {"MS", PART_FRACTION},	  {"AM", PART_HALF_OF_DAY},
	{"am", PART_HALF_OF_DAY}, {"A.M.", PART_HALF_OF_DAY}, {"a.m.", PART_HALF_OF_DAY},
};

/* In UTC, which is also how a time without a zone has been read. */
char *
print_time(TimestampTz instant, const char *template)
{
	return TextDatumGetCString(DirectFunctionCall2Coll(timestamp_to_char, C_COLLATION_OID,
													   TimestampGetDatum(instant),
													   CStringGetTextDatum(template)));
}

/* Takes the first unused part of the time that the text goes on with, and returns its pattern. */
static const char *
take_part(const char **at, char *const *printed, int *used)
{
	for (size_t i = 0; i < lengthof(patterns); i++)
	{
		Size length = strlen(printed[i]);
		const char *end = *at + length;

		if ((*used & 1 << patterns[i].part) || strncmp(*at, printed[i], length) != 0 ||
			(is_digit(end[-1]) && is_digit(*end)) || (is_letter(end[-1]) && is_letter(*end)))
			continue;
		*used |= 1 << patterns[i].part;
		*at = end;
		return patterns[i].text;
	}
	return NULL;
}

/* Returns NULL if the text has a number that is no part of its instant, but for a zone's zeros. */
static char *
template_of(const TimeExample *example)
{
	StringInfo template = makeStringInfo();
	char *printed[lengthof(patterns)];
	int used = 0;

	for (size_t i = 0; i < lengthof(patterns); i++)
		printed[i] = print_time(example->instant, patterns[i].text);
	for (const char *at = example->text; *at != '\0';)
	{
		const char *pattern = take_part(&at, printed, &used);

		if (pattern != NULL)
			appendStringInfoString(template, pattern);
		else if (is_one_of(*at, "123456789\"\\"))
			return NULL;
		else
		{
			appendStringInfo(template, "\"%s\"", pnstrdup(at, pg_mblen(at)));
			at += pg_mblen(at);
		}
	}
	return template->data;
}

static int
count_printed(const char *template, const TimeExample *examples, int count)
{
	int nprinted = 0;

	for (int i = 0; i < count; i++)
		nprinted += examples[i].instant != DT_NOEND &&
					strcmp(print_time(examples[i].instant, template), examples[i].text) == 0;
	return nprinted;
}

/* Returns NULL if no example gives one. */
char *
best_template(const TimeExample *examples, int count)
{
	VariantCounts tried = {0};
	char *best = NULL;
	int most = 0;

	for (int i = 0; i < count; i += 1 + count / MAX_CANDIDATES)
	{
		char *template = examples[i].instant != DT_NOEND ? template_of(&examples[i]) : NULL;
		int nprinted;

		if (template == NULL || !count_variant(&tried, template))
			continue;
		nprinted = count_printed(template, examples, count);
		if (nprinted > most)
		{
			best = template;
			most = nprinted;
		}
	}
	return best;
}
