/*
 * time_style.c
 *	  Writes a date or a time as the rest of its field does.
 *
 * The style is a template for to_char.  Some values are each turned into a template that prints
 * them, and the one that prints most of the sample wins.  Whatever is written with it is read back,
 * and is used only if it names the same instant.  So a template that fits by coincidence, or has no
 * room for the seconds, does no harm.
 */
#include "compat.h"

#include "catalog/pg_collation.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "fields/cursor.h"
#include "styles/field_style.h"

/* Printing is slow, so templates are made from few values, and tried on some more. */
#define MAX_EXAMPLES 32
#define MAX_TRIED 200

/* The confidence is multiplied by this where a value may have lost a digit other than a zero. */
#define CONFIDENCE_IN_LOST_ZERO 0.4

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

typedef struct TimeStyle
{
	char *template;
	double confidence;
	TimeFormat order;  /* of day and month, or TIME_ANY */
	bool has_unpadded; /* does some value lack several zeros, which is no slip? */

	/* Values that look like these are taken to be in the style, and are not read. */
	uint32 shapes[MAX_TRIED];
	int nshapes;
} TimeStyle;

typedef struct TimeExample
{
	const char *text;
	TimeSpelling time;
	TimestampTz instant;
} TimeExample;

/* Hashes where a text has digits, letters and marks.  A fraction of a second may come and go. */
static uint32
shape_of(Image text)
{
	Cursor rest = {text.bytes, text.bytes + text.length};
	uint32 shape = 0;
	int ncolons = 0;

	while (rest.at < rest.end)
	{
		char c = *rest.at++;

		ncolons += c == ':';
		if (c == '.' && ncolons == 2 && cursor_length(take_digits(&rest)) > 0)
			continue;
		if (is_letter(c))
			c = is_capital(c) ? 'A' : 'a';
		shape = shape * 131 + (uint8) (is_digit(c) ? '9' : c == '+' ? '-' : c);
	}
	return shape;
}

static bool
has_shape(const TimeStyle *style, uint32 shape)
{
	for (int i = 0; i < style->nshapes; i++)
		if (style->shapes[i] == shape)
			return true;
	return false;
}

/* In UTC, which is also how a time without a zone has been read. */
static char *
print_time(TimestampTz instant, const char *template)
{
	return TextDatumGetCString(DirectFunctionCall2Coll(timestamp_to_char, C_COLLATION_OID,
													   TimestampGetDatum(instant),
													   CStringGetTextDatum(template)));
}

static bool
read_written_time(Image text, TimeSpelling *time)
{
	return read_time(text, time) && !time->is_number;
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

/* The order that most of those have whose day is past the twelfth. */
static TimeFormat
usual_order(const TimeExample *examples, int count)
{
	int lead = 0;

	for (int i = 0; i < count; i++)
		lead += (examples[i].time.formats == TIME_FORMAT_BIT(TIME_DAY_FIRST)) -
				(examples[i].time.formats == TIME_FORMAT_BIT(TIME_MONTH_FIRST));
	return lead == 0 ? TIME_ANY : lead > 0 ? TIME_DAY_FIRST : TIME_MONTH_FIRST;
}

/* Counts the examples that look like one which the template prints, and keeps those shapes. */
static int
try_template(TimeStyle *style, const TimeExample *examples, int count)
{
	int nalike = 0;

	style->nshapes = 0;
	for (int i = 0; i < count; i++)
	{
		uint32 shape = shape_of(cstring_image(examples[i].text));

		if (!has_shape(style, shape) && examples[i].instant != DT_NOEND &&
			strcmp(print_time(examples[i].instant, style->template), examples[i].text) == 0)
			style->shapes[style->nshapes++] = shape;
	}
	for (int i = 0; i < count; i++)
		nalike += has_shape(style, shape_of(cstring_image(examples[i].text)));
	return nalike;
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
static char *
best_template(const TimeExample *examples, int count)
{
	VariantCounts tried = {0};
	char *best = NULL;
	int most = 0;

	for (int i = 0; i < count; i += 1 + count / MAX_EXAMPLES)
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

/* Returns 0 unless the texts differ only in zeros that the first lacks.  Finds the last of those.
 */
static int
count_lost_zeros(Image text, const char *padded, Size *place)
{
	Cursor rest = {text.bytes, text.bytes + text.length};
	int count = 0;

	for (const char *at = padded; *at != '\0'; at++)
	{
		if (cursor_peek(rest) == *at)
			rest.at++;
		else if (*at == '0')
		{
			*place = at - padded;
			count++;
		}
		else
			return 0;
	}
	return rest.at == rest.end ? count : 0;
}

static bool
any_is_unpadded(const TimeStyle *style, const TimeExample *examples, int count)
{
	Size place;

	for (int i = 0; i < count; i++)
	{
		Image text = cstring_image(examples[i].text);

		if (examples[i].instant != DT_NOEND && !has_shape(style, shape_of(text)) &&
			count_lost_zeros(text, print_time(examples[i].instant, style->template), &place) > 1)
			return true;
	}
	return false;
}

static void *
learn_times(Budget *budget, const StyleEvidence *evidence)
{
	TimeExample *examples = palloc(MAX_TRIED * sizeof(TimeExample));
	TimeStyle style = {0};
	int count = 0;

	for (int i = 0; i < evidence->nsampled; i += 1 + evidence->nsampled / MAX_TRIED)
		if (read_written_time(evidence->sample[i].text, &examples[count].time))
			examples[count++].text = image_cstring(evidence->sample[i].text);
	style.order = usual_order(examples, count);
	for (int i = 0; i < count; i++)
		if (!time_instant(&examples[i].time, style.order, &examples[i].instant))
			examples[i].instant = DT_NOEND;

	style.template = best_template(examples, count);
	if (style.template == NULL)
		return NULL;
	style.confidence = confidence_in_majority(try_template(&style, examples, count), count);
	style.has_unpadded = any_is_unpadded(&style, examples, count);
	style.template = MemoryContextStrdup(budget->context, style.template);

	/* A date with its day and month the other way round looks like all the rest. */
	if (evidence->format->doubt == DOUBT_BOTH_ORDERS ||
		(style.order != TIME_ANY && evidence->format->misfits > 0))
		style.nshapes = 0;
	return memcpy(budget_resize(budget, NULL, sizeof(TimeStyle)), &style, sizeof(TimeStyle));
}

/* Does it name one instant, whichever of its day and month is taken to be first? */
static bool
certain_instant(const TimeSpelling *time, TimestampTz *instant)
{
	TimestampTz other;

	if (!time_instant(time, TIME_DAY_FIRST, instant))
		return time_instant(time, TIME_MONTH_FIRST, instant);
	return !time_instant(time, TIME_MONTH_FIRST, &other) || other == *instant;
}

/* 2024-06-4 may have been the 14th, whereas 2024-6-04 can only be in June. */
static bool
may_have_lost_digit(const TimeStyle *style, Image text, const char *padded)
{
	char *other = pstrdup(padded);
	TimeSpelling time;
	TimestampTz instant;
	Size place;

	if (style->has_unpadded || count_lost_zeros(text, padded, &place) != 1)
		return false;
	other[place] = '1';
	return read_written_time(cstring_image(other), &time) &&
		   time_instant(&time, style->order, &instant);
}

/*
 * A stray was written by someone else, so its field says nothing about its order of day and month,
 * its century or its zone.  Nor is a date given a time of day, or a year cut to two digits.
 */
static Rewriting
rewrite_time(const void *arg, WrittenValue value)
{
	const TimeStyle *style = arg;
	TimeSpelling found;
	TimeSpelling written;
	TimestampTz instant;
	TimestampTz read_back;
	char *text;

	if (has_shape(style, shape_of(value.text)) || !read_written_time(value.text, &found) ||
		found.has_short_year || !certain_instant(&found, &instant))
		return (Rewriting){0};
	text = print_time(instant, style->template);
	if (!read_written_time(cstring_image(text), &written) || written.has_zone != found.has_zone ||
		written.has_clock > found.has_clock || written.has_short_year ||
		!time_instant(&written, style->order, &read_back) || read_back != instant)
		return (Rewriting){0};
	if (may_have_lost_digit(style, value.text, text))
		return (Rewriting){text, true, style->confidence * CONFIDENCE_IN_LOST_ZERO};
	return (Rewriting){text, true, style->confidence};
}

const StyleKind time_style_kind = {learn_times, rewrite_time};
