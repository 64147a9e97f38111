/*
 * time_text.c
 *	  The grammar of dates and times.
 *
 * The server's own reader follows DateStyle, knows "now" and raises errors, so it cannot serve.
 * A time is a number (see time_number.c), .NET's /Date(...)/, or one of
 *
 *		[weekday] date [clock] [zone]
 *		[weekday] month day clock [zone] year [zone]
 *
 * where the date has three parts or is eight digits, and clock_text.c reads the clock and the zone.
 * Reading takes two steps.  read_time finds all that a text could mean, and time_instant chooses by
 * the format of its field, or without one gives only what is beyond doubt.
 *
 * cod3_time and its kin are immutable, and users index them.  A release that changes what any text
 * means here must rebuild those indexes, as src/updates/0.1.0/corrected_times.sql does.
 */
#include "compat.h"

#include "parser/scansup.h"

#include "fields/clock_text.h"
#include "fields/time_text.h"

#define DATE_GAPS " ,.-/"
#define YEAR_DIGITS 4
#define COMPACT_DATE_DIGITS 8
#define COMPACT_HOUR_DIGITS 10
#define COMPACT_MINUTE_DIGITS 12
#define COMPACT_SECOND_DIGITS 14

/* As in 1/2/24. */
#define SHORTEST_DATE 6

/* As in the server, a year of two digits is this one or one of the next 99. */
#define FIRST_SHORT_YEAR 1970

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

static const char *const month_names[] = {"january",  "february", "march",	"april",	 "may",
										  "june",	  "july",	  "august", "september", "october",
										  "november", "december", NULL};
static const char *const day_names[] = {"monday", "tuesday",  "wednesday", "thursday",
										"friday", "saturday", "sunday",	   NULL};

/* A year, a month or a day. */
typedef struct DatePart
{
	int number;
	int ndigits; /* 0 for a month's name */
	char mark;	 /* the first of DATE_GAPS after it, if any */
} DatePart;

static inline int
count_digits(Cursor text)
{
	return (int) cursor_length(take_digits(&text));
}

/* Takes a name, or three or more of its first letters.  Returns its place from 1, or else 0. */
static int
take_name(Cursor *text, const char *const *names)
{
	if (cursor_length(*text) < 3 || !is_letter(*text->at) || !may_begin_worded_time(text->at))
		return 0;
	for (int i = 0; names[i] != NULL; i++)
		if ((text->at[2] | 0x20) == names[i][2] && (text->at[0] | 0x20) == names[i][0])
		{
			Cursor rest = *text;

			if (pg_strncasecmp(text->at, names[i], cursor_length(take_letters(&rest))) == 0 &&
				rest.at >= text->at + 3)
			{
				*text = rest;
				return i + 1;
			}
		}
	return 0;
}

/* Looks at three characters.  A text that fails this, and begins with a letter, is no time. */
bool
may_begin_worded_time(const char *letters)
{
	static uint32 thirds[32][32]; /* by the low bits of the first two letters, as a bit each */

	if (unlikely(thirds['m' % 32]['a' % 32] == 0))
		for (int list = 0; list < 2; list++)
			for (const char *const *name = list == 0 ? month_names : day_names; *name; name++)
				thirds[(*name)[0] % 32][(*name)[1] % 32] |= 1U << (*name)[2] % 32;
	return (thirds[letters[0] & 31][letters[1] & 31] >> (letters[2] & 31) & 1) != 0;
}

/* Takes a number of one, two or four digits, with any ending as in "1st of"; or a month's name. */
static inline bool
take_date_part(Cursor *text, DatePart *part)
{
	part->ndigits = take_small_number(text, YEAR_DIGITS + 1, &part->number);
	if (part->ndigits == 0)
		return (part->number = take_name(text, month_names)) > 0;
	if (part->ndigits > 2)
		return part->ndigits == YEAR_DIGITS;
	if (is_letter(cursor_peek(*text)) && (take_text(text, "st") || take_text(text, "nd") ||
										  take_text(text, "rd") || take_text(text, "th")))
		take_text(text, " of");
	return true;
}

/* Takes the Chinese and Japanese, or the Korean, character for the year, the month or the day. */
static bool
take_date_unit(Cursor *text, int place)
{
	static const char units[][2][4] = {
		{u8"\u5e74", u8"\ub144"}, {u8"\u6708", u8"\uc6d4"}, {u8"\u65e5", u8"\uc77c"}};

	return IS_HIGHBIT_SET(cursor_peek(*text)) &&
		   (take_character(text, units[place][0]) || take_character(text, units[place][1]));
}

/* Takes the first two parts of a date, and what sets each off from the next. */
static bool
take_date_start(Cursor *text, DatePart *parts)
{
	for (int i = 0; i < 2; i++)
	{
		if (!take_date_part(text, &parts[i]))
			return false;
		if (parts[0].ndigits == YEAR_DIGITS && take_date_unit(text, i))
			parts[i].mark = '-';
		else
			parts[i].mark = cursor_peek(*text);
		take_all_of(text, DATE_GAPS);
	}
	return true;
}

static inline bool
has_named_month(const DatePart *parts)
{
	return parts[0].ndigits == 0 || parts[1].ndigits == 0;
}

/* Tells which of a date's three parts is which.  Only a year of four digits can come first. */
static bool
resolve_date(const DatePart *parts, TimeSpelling *time)
{
	const DatePart *first = &parts[0];
	const DatePart *second = &parts[1];
	int year = parts[2].number;

	if (second->ndigits == YEAR_DIGITS || parts[2].ndigits == 0 ||
		(first->ndigits == 0 && second->ndigits == 0) ||
		(!has_named_month(parts) &&
		 (!is_one_of(first->mark, "-/.") || !is_one_of(second->mark, "-/."))))
		return false;
	if (first->ndigits == YEAR_DIGITS)
		return parts[2].ndigits <= 2 &&
			   start_of_day(first->number, second->number, parts[2].number, &time->instant);

	time->has_short_year = parts[2].ndigits != YEAR_DIGITS;
	if (time->has_short_year)
		year = FIRST_SHORT_YEAR + (year + 100 - FIRST_SHORT_YEAR % 100) % 100;
	if (parts[2].ndigits == 1)
		return false;
	if (has_named_month(parts))
		return first->ndigits == 0
				   ? start_of_day(year, first->number, second->number, &time->instant)
				   : start_of_day(year, second->number, first->number, &time->instant);

	/* 1.2.24 is a version, and 10-11-12 is a code or begins with its year. */
	if (time->has_short_year && first->mark != '/' &&
		(first->mark != '.' || first->ndigits + second->ndigits < 4))
		return false;
	if (start_of_day(year, second->number, first->number, &time->instant))
		time->formats |= TIME_FORMAT_BIT(TIME_DAY_FIRST);
	if (start_of_day(year, first->number, second->number, &time->instant_if_month_first))
		time->formats |= TIME_FORMAT_BIT(TIME_MONTH_FIRST);
	return time->formats != 0;
}

/* Takes 20240501, which a clock of four or six digits may follow at once. */
static bool
take_compact_date(Cursor *text, TimeSpelling *time)
{
	int date;

	take_small_number(text, COMPACT_DATE_DIGITS, &date);
	return start_of_day(date / 10000, date / 100 % 100, date % 100, &time->instant);
}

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

/* Is the text past "Wed May 1", and about to give the clock before the year? */
static bool
has_clock_before_year(Cursor text, const DatePart *parts)
{
	return has_named_month(parts) && parts[0].ndigits != YEAR_DIGITS &&
		   cursor_length(take_digits(&text)) <= 2 && cursor_peek(text) == ':';
}

/* Reads whatever is not a number. */
static bool
read_date_and_clock(Cursor text, TimeSpelling *time)
{
	int ndigits = count_digits(text);
	DatePart parts[3];
	Zone zone = {ZONE_ABSENT};
	int64 clock = 0;

	if (ndigits == 0 && take_name(&text, day_names) > 0)
		take_all_of(&text, DATE_GAPS);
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

/* A date with the year first, and then what may be a clock. */
static bool
starts_like_iso_8601(Cursor text)
{
	TimeSpelling time = {0};
	DatePart parts[3];
	bool has_date = count_digits(text) == COMPACT_DATE_DIGITS
						? take_compact_date(&text, &time)
						: take_date_start(&text, parts) && parts[0].ndigits == YEAR_DIGITS &&
							  take_date_part(&text, &parts[2]) && resolve_date(parts, &time);

	return has_date && take_one_of(&text, "Tt ") && cursor_contains(text, ':');
}

/* Takes the 03/04/ of 03/04/2024, whether or not the numbers make a day. */
static bool
take_day_and_month(Cursor *text)
{
	int number;

	for (int i = 0; i < 2; i++)
		if (take_small_number(text, 2, &number) == 0 || !take_one_of(text, "-/."))
			return false;
	return true;
}

/* Is there a digit somewhere, and is one of the words a month's name? */
static bool
has_month_and_digit(Cursor text)
{
	bool has_month = false;
	bool has_digit = false;

	while (text.at < text.end)
	{
		Cursor word = text;

		for (; text.at < text.end && !is_one_of(*text.at, DATE_GAPS); text.at++)
			has_digit |= is_digit(*text.at);
		has_month |= take_name(&word, month_names) > 0 && word.at == text.at;
		take_all_of(&text, DATE_GAPS);
	}
	return has_month && has_digit;
}

/*
 * Is a text that read_time refuses still meant as a time, like 31/02/2024 or "May 1 10:30:00"?  As
 * text it would sort in the wrong place.
 */
bool
resembles_time(Image image)
{
	Cursor text = cursor_trimmed(image, scanner_isspace);
	Cursor year = text;

	if (cursor_length(text) >= MAX_TIME_LENGTH)
		return false;
	if (take_day_and_month(&year))
		return count_digits(year) == YEAR_DIGITS || (count_digits(year) == 2 && year.at[-1] == '/');
	return has_month_and_digit(text) || starts_like_iso_8601(text);
}
