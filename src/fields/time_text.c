/*
 * time_text.c
 *	  The grammar of times, and the instants that they name.
 *
 * The server's own reader follows DateStyle, knows "now" and raises errors, so it cannot serve.
 * A time is a number (see time_number.c), .NET's /Date(...)/, or one of
 *
 *		[weekday] date [clock] [zone]
 *		[weekday] month day clock [zone] year [zone]
 *
 * where date_text.c reads the date, and clock_text.c the clock and the zone.
 * Reading takes two steps.  read_time finds all that a text could mean, and time_instant chooses by
 * the format of its field, or without one gives only what is beyond doubt.
 *
 * cod3_time and its kin are immutable, and users index them.  A release that changes what any text
 * means here must rebuild those indexes, as src/updates/0.1.0/corrected_times.sql does.
 */
#include "compat.h"

#include "parser/scansup.h"

#include "fields/clock_text.h"
#include "fields/date_text.h"
#include "fields/time_text.h"

#define COMPACT_HOUR_DIGITS 10
#define COMPACT_MINUTE_DIGITS 12
#define COMPACT_SECOND_DIGITS 14

/* As in 1/2/24. */
#define SHORTEST_DATE 6

/*
 * Digits that begin with one of these years are taken for a compact time.  With 8, 12, 14 or 17
 * digits they would otherwise be an epoch in 1970, in 1976 or after 2500.
 */
#define FIRST_COMPACT_YEAR 1900
#define LAST_COMPACT_YEAR 2099

/*
 * Ten digits are also epoch seconds of the 2030s, which are common.  So without a format they are
 * never a compact time.  If they could be one of these years, they are not an epoch either.
 */
#define FIRST_DOUBTFUL_YEAR 2000
#define LAST_DOUBTFUL_YEAR 2039

const char *const time_format_names[NUM_TIME_FORMATS + 1] = {
	[TIME_ANY] = "any",
	[TIME_DAY_FIRST] = "day first",
	[TIME_MONTH_FIRST] = "month first",
	[TIME_COMPACT] = "compact",
	[TIME_EPOCH_SECONDS] = "epoch seconds",
	[TIME_EPOCH_MILLISECONDS] = "epoch milliseconds",
	[TIME_EPOCH_MICROSECONDS] = "epoch microseconds",
	[TIME_EPOCH_NANOSECONDS] = "epoch nanoseconds",
};

/* Does the text begin like 10:30:15 or 10.30.15? */
static bool
has_seconds(Cursor text)
{
	int number;
	char mark;

	take_small_number(&text, 2, &number);
	mark = cursor_peek(text);
	return take_one_of(&text, ".:") && take_small_number(&text, 2, &number) > 0 &&
		   cursor_peek(text) == mark;
}

/* Takes what sets a clock off from its date, if a clock comes next. */
static bool
take_clock_gap(Cursor *text)
{
	Cursor rest = *text;

	/* Db2 and FIX have a hyphen there.  So have an offset and a serial number, but no seconds. */
	if (take_one_of(&rest, "-"))
	{
		if (!has_seconds(rest))
			return false;
	}
	else if (!take_one_of(&rest, "Tt_:"))
	{
		take_one_of(&rest, ",");
		if (take_spaces(&rest) && take_text(&rest, "at"))
			take_spaces(&rest);
	}
	if (!is_digit(cursor_peek(rest)))
		return false;
	*text = rest;
	return true;
}

/* Reads whatever is not a number. */
static bool
read_date_and_clock(Cursor text, TimeSpelling *time)
{
	int ndigits = count_digits(text);
	DatePart parts[3];
	Zone zone = {ZONE_ABSENT};
	int64 clock = 0;

	if (ndigits == 0)
		take_weekday(&text);
	if (ndigits == COMPACT_DATE_DIGITS || ndigits == COMPACT_MINUTE_DIGITS ||
		ndigits == COMPACT_SECOND_DIGITS)
	{
		if (!take_compact_date(&text, time))
			return false;
	}
	else if (!take_date_start(&text, parts))
		return false;
	else if (has_clock_before_year(text, parts))
	{
		time->has_clock = true;
		if (!take_clock(&text, &clock))
			return false;
		take_zone(&text, &zone);
		if (!take_spaces(&text) || !take_date_part(&text, &parts[2]) ||
			parts[2].ndigits != YEAR_DIGITS || !resolve_date(parts, time))
			return false;
	}
	else
	{
		if (!take_date_part(&text, &parts[2]) || !resolve_date(parts, time))
			return false;
		take_date_unit(&text, 2);
	}

	if (!time->has_clock && text.at < text.end && take_clock_gap(&text))
	{
		/* In "May 1 10 2024" or "01-02-24 17", no number is surely the hour. */
		if ((time->has_short_year && count_digits(text) == (int) cursor_length(text)) ||
			!take_clock(&text, &clock))
			return false;
		time->has_clock = true;
	}

	/* 20240501-0001 is a serial number, and has no offset. */
	if (!time->has_clock && cursor_peek(text) == '-' && !cursor_contains(text, ':'))
		return false;
	take_zone(&text, &zone);
	time->has_zone = zone.kind != ZONE_ABSENT;
	time->has_unknown_zone = zone.kind == ZONE_UNKNOWN;
	time->instant += clock - zone.usecs_east;
	time->instant_if_month_first += clock - zone.usecs_east;
	return text.at == text.end;
}

/* .NET's /Date(1714559400000+0200)/ has milliseconds in UTC, whatever offset follows them. */
static bool
read_dotnet_date(Cursor text, TimeSpelling *time)
{
	Cursor milliseconds;

	take_one_of(&text, "\\");
	if (!take_one_of(&text, "/") || !take_text(&text, "date("))
		return false;
	milliseconds = text;
	take_one_of(&text, "-");
	milliseconds.end = take_digits(&text).end;
	if (take_one_of(&text, "+-"))
		take_digits(&text);
	time->has_clock = time->has_zone = true;
	return (cursor_is(text, ")/") || cursor_is(text, ")\\/")) &&
		   read_time_number(milliseconds, &time->number) &&
		   epoch_instant(&time->number, EPOCH_MILLISECONDS, &time->instant);
}

static void
describe_number(TimeSpelling *time)
{
	const TimeNumber *number = &time->number;

	/* Whole days and seconds also serve as bounds, such as 00010101 and 99991231235959. */
	bool has_any_year =
		number->ndigits == COMPACT_DATE_DIGITS || number->ndigits == COMPACT_SECOND_DIGITS;

	time->is_number = true;

	/* 01052024 is a date with the year last, while 0001714559400 is an epoch made to sort. */
	if (!number->is_padded || number->ndigits % 2 == 1 || number->ndigits > COMPACT_SECOND_DIGITS)
		time->formats = TIME_FORMAT_BIT(TIME_EPOCH_SECONDS + epoch_unit_of(number));
	if (number->ndigits >= COMPACT_DATE_DIGITS &&
		(has_any_year || begins_with_year(number, FIRST_COMPACT_YEAR, LAST_COMPACT_YEAR)) &&
		compact_instant(number, &time->instant))
	{
		time->formats |= TIME_FORMAT_BIT(TIME_COMPACT);
		time->has_clock = number->ndigits > COMPACT_DATE_DIGITS;
	}
}

/* Returns false unless the whole text is a time in some format, with perhaps spaces around it. */
bool
read_time(Image image, TimeSpelling *time)
{
	Cursor text = cursor_trimmed(image, scanner_isspace);
	char first = cursor_peek(text);

	*time = (TimeSpelling){0};
	if (cursor_length(text) >= MAX_TIME_LENGTH)
		return false;
	if ((is_digit(first) || first == '-') && read_time_number(text, &time->number))
	{
		describe_number(time);
		return time->formats != 0;
	}
	if (cursor_length(text) < SHORTEST_DATE)
		return false;
	if (first == '/' || first == '\\')
		return read_dotnet_date(text, time);

	/* Apache's logs have brackets around their times. */
	if (first == '[' && text.end[-1] == ']')
		text = (Cursor){text.at + 1, text.end - 1};
	return read_date_and_clock(text, time);
}

/* Are these digits surely meant as a compact time, even if they are not a valid one? */
bool
is_meant_as_compact(const TimeNumber *number)
{
	return number->ndigits != COMPACT_HOUR_DIGITS &&
		   begins_with_year(number, FIRST_COMPACT_YEAR, LAST_COMPACT_YEAR);
}

/* The format that a spelling is read in if its field has none.  TIME_ANY if it is in doubt. */
TimeFormat
time_usual_format(const TimeSpelling *time)
{
	const TimeNumber *number = &time->number;

	if (!time->is_number)
		return TIME_ANY;
	if (time->formats & TIME_FORMAT_BIT(TIME_COMPACT))
	{
		if (number->ndigits != COMPACT_HOUR_DIGITS)
			return TIME_COMPACT;
		if (begins_with_year(number, FIRST_DOUBTFUL_YEAR, LAST_DOUBTFUL_YEAR))
			return TIME_ANY;
	}
	return is_meant_as_compact(number) ? TIME_ANY : TIME_EPOCH_SECONDS + epoch_unit_of(number);
}

/* The instant that a spelling names in a field of this format.  Without a zone it is in UTC. */
bool
time_instant(const TimeSpelling *time, TimeFormat format, TimestampTz *instant)
{
	if (time->is_number)
	{
		if (format == TIME_ANY)
			format = time_usual_format(time);
		if (format == TIME_COMPACT)
			return compact_instant(&time->number, instant);
		return format >= TIME_EPOCH_SECONDS &&
			   epoch_instant(&time->number, format - TIME_EPOCH_SECONDS, instant);
	}
	*instant = time->formats != 0 && format == TIME_MONTH_FIRST ? time->instant_if_month_first
																: time->instant;
	return !time->has_unknown_zone &&
		   (time->formats == 0 || (time->formats & TIME_FORMAT_BIT(format)) != 0);
}
