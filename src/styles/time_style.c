/*
 * time_style.c
 *	  Writes a date or a time as the rest of its field does.
 *
 * The style is a template for to_char.  Whatever is written with it is read back, and is used only
 * if it names the same instant.  So a template that fits by coincidence, or has no room for the
 * seconds, does no harm.
 */
#include "compat.h"

#include "fields/cursor.h"
#include "styles/field_style.h"
#include "styles/time_template.h"

/* Printing is slow, so a template is tried on only this many values. */
#define MAX_TRIED 200

/*
 * Dates in several notations, of which none has this share, are written in ISO's.  That is only
 * likely what their owner would choose.
 */
#define PREVAILING_SHARE (2.0 / 3)
#define CONFIDENCE_IN_ISO 0.7

/*
 * Strays of one notation share an order of day and month if so many show it, and none the other.
 * An even mixture of the two does that once in 128 times.
 */
#define MIN_WITNESSES_OF_ORDER 8
#define CONFIDENCE_IN_ORDER_OF_STRAYS 0.95

/* The confidence is multiplied by this where a value may have lost a digit other than a zero. */
#define CONFIDENCE_IN_LOST_ZERO 0.4

/* Dates that have the same mark after their first number are taken to be from one source. */
#define NOTATION_MARKS "-./"
#define NUM_NOTATIONS ((int) sizeof(NOTATION_MARKS))

typedef struct TimeStyle
{
	char *template;
	double confidence;
	bool has_unpadded; /* does some value lack several zeros, which is no slip? */
	TimeFormat order;  /* of day and month, or TIME_ANY */
	TimeFormat stray_orders[NUM_NOTATIONS]; /* likewise */

	/* Values that look like these are taken to be in the style, and are not read. */
	uint32 shapes[MAX_TRIED];
	int nshapes;
} TimeStyle;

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

static bool
read_written_time(Image text, TimeSpelling *time)
{
	return read_time(text, time) && !time->is_number;
}

/* The last notation stands for all the others, such as those with names of months. */
static int
notation_of(Image text)
{
	Cursor rest = {text.bytes, text.bytes + text.length};
	const char *mark;

	take_digits(&rest);
	mark = strchr(NOTATION_MARKS, cursor_peek(rest));
	return mark != NULL ? (int) (mark - NOTATION_MARKS) : NUM_NOTATIONS - 1;
}

static bool
shows_order(const TimeSpelling *time, TimeFormat order)
{
	return time->formats == TIME_FORMAT_BIT(order);
}

/* The order that most of those have whose day is past the twelfth. */
static TimeFormat
usual_order(const TimeExample *examples, int count)
{
	int lead = 0;

	for (int i = 0; i < count; i++)
		lead += shows_order(&examples[i].time, TIME_DAY_FIRST) -
				shows_order(&examples[i].time, TIME_MONTH_FIRST);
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

/* Returns 0 if the texts differ in more than zeros.  "place" is set to that of the last. */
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

/* Does it name one instant, whichever of its day and month is taken to be first? */
static bool
certain_instant(const TimeSpelling *time, TimestampTz *instant)
{
	TimestampTz other;

	if (!time_instant(time, TIME_DAY_FIRST, instant))
		return time_instant(time, TIME_MONTH_FIRST, instant);
	return !time_instant(time, TIME_MONTH_FIRST, &other) || other == *instant;
}

static bool
are_dates_in_many_notations(const TimeExample *examples, int count)
{
	int counts[NUM_NOTATIONS] = {0};

	for (int i = 0; i < count; i++)
		if (examples[i].time.has_clock ||
			++counts[notation_of(cstring_image(examples[i].text))] >= PREVAILING_SHARE * count)
			return false;
	return true;
}

/* Strays cannot be told from the usual values of their notation, if those have an order too. */
static void
learn_stray_orders(TimeStyle *style, const StyleEvidence *evidence, const TimeExample *examples,
				   int count)
{
	int day_first[NUM_NOTATIONS] = {0};
	int month_first[NUM_NOTATIONS] = {0};
	TimeSpelling time;
	TimestampTz instant;

	for (int i = 0; i < evidence->nsampled; i++)
	{
		Image text = evidence->sample[i].text;

		if (has_shape(style, shape_of(text)) || !read_written_time(text, &time))
			continue;
		day_first[notation_of(text)] += shows_order(&time, TIME_DAY_FIRST);
		month_first[notation_of(text)] += shows_order(&time, TIME_MONTH_FIRST);
	}
	for (int i = 0; i < NUM_NOTATIONS; i++)
	{
		style->stray_orders[i] = TIME_ANY;
		if (Min(day_first[i], month_first[i]) == 0 &&
			day_first[i] + month_first[i] >= MIN_WITNESSES_OF_ORDER)
			style->stray_orders[i] = day_first[i] > 0 ? TIME_DAY_FIRST : TIME_MONTH_FIRST;
	}
	for (int i = 0; i < count; i++)
	{
		Image text = cstring_image(examples[i].text);

		if (has_shape(style, shape_of(text)) && (shows_order(&examples[i].time, style->order) ||
												 !certain_instant(&examples[i].time, &instant)))
			style->stray_orders[notation_of(text)] = TIME_ANY;
	}
}

/*
 * Such a source has also written dates whose order cannot be told.  Were the rest of its dates
 * turned round, nothing would show any longer that those are misread.
 */
static bool
has_source_in_other_order(const TimeStyle *style, const TimeExample *examples, int count)
{
	TimeFormat other = style->order == TIME_DAY_FIRST ? TIME_MONTH_FIRST : TIME_DAY_FIRST;
	int nothers = 0;

	for (int i = 0; i < count; i++)
		nothers += shows_order(&examples[i].time, other) &&
				   has_shape(style, shape_of(cstring_image(examples[i].text)));
	return nothers > 1;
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
	if (style.confidence < 0.5 && confidence_in_majority(count, count) > CONFIDENCE_IN_ISO &&
		are_dates_in_many_notations(examples, count))
	{
		style.template = "YYYY-MM-DD";
		style.confidence = CONFIDENCE_IN_ISO;
		try_template(&style, examples, count);
	}
	learn_stray_orders(&style, evidence, examples, count);
	style.has_unpadded = any_is_unpadded(&style, examples, count);
	style.template = MemoryContextStrdup(budget->context, style.template);

	/* A date with its day and month the other way round looks like all the rest. */
	if (style.order != TIME_ANY &&
		(evidence->format->doubt == DOUBT_BOTH_ORDERS || evidence->format->misfits > 0) &&
		!has_source_in_other_order(&style, examples, count))
		style.nshapes = 0;
	return memcpy(budget_resize(budget, NULL, sizeof(TimeStyle)), &style, sizeof(TimeStyle));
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

/* Returns the confidence with which a stray names an instant. */
static double
read_stray(const TimeStyle *style, Image text, TimeSpelling *time, TimestampTz *instant)
{
	TimeFormat order = style->stray_orders[notation_of(text)];

	if (!read_written_time(text, time) || time->has_short_year)
		return 0;
	if (certain_instant(time, instant))
		return 1;
	return order != TIME_ANY && time_instant(time, order, instant) ? CONFIDENCE_IN_ORDER_OF_STRAYS
																   : 0;
}

/*
 * A stray was written by someone else, so the usual values say nothing about its order of day and
 * month, its century or its zone.  Nor is a date given a time of day, or a year cut to two digits.
 */
static Rewriting
rewrite_time(const void *arg, WrittenValue value)
{
	const TimeStyle *style = arg;
	TimeSpelling found;
	TimeSpelling written;
	TimestampTz instant = 0;
	TimestampTz read_back;
	double confidence;
	char *text;

	if (has_shape(style, shape_of(value.text)))
		return (Rewriting){0};
	confidence = style->confidence * read_stray(style, value.text, &found, &instant);
	if (confidence == 0)
		return (Rewriting){0};
	text = print_time(instant, style->template);
	if (!read_written_time(cstring_image(text), &written) || written.has_zone != found.has_zone ||
		written.has_clock > found.has_clock || written.has_short_year ||
		!time_instant(&written, style->order, &read_back) || read_back != instant)
		return (Rewriting){0};
	if (may_have_lost_digit(style, value.text, text))
		confidence *= CONFIDENCE_IN_LOST_ZERO;
	return (Rewriting){text, true, confidence};
}

const StyleKind time_style_kind = {learn_times, rewrite_time};
