/*
 * time_text.c
 *	  The grammar of dates and times.
 *
 * The server's own reader follows DateStyle, knows "now" and raises errors, so it cannot serve.
 * A time is read here as
 *
 *		[weekday] date [clock [AM | PM]] [zone]
 *
 * where the date has three parts, or is eight digits.  If the month is named, the third part may
 * also come last, as in "Wed May 1 10:30:00 UTC 2024".
 *
 * A spelling starts with both of the traits in time_text.h.  Each liberty that it takes costs it
 * one of them, and it is no time if none is left.  Windows need a definite time, while a hidden
 * type needs a customary one.
 *
 * cod3_time and cod3_ordinal are immutable, and users index them.  A release that changes which
 * texts are definite, what they mean, or what resembles_time says must rebuild those indexes.
 */
#include "compat.h"

#include "parser/scansup.h"
#include "utils/datetime.h"

#include "fields/cursor.h"
#include "fields/time_text.h"

#define DATE_GAPS " ,.-/"
#define YEAR_DIGITS 4
#define COMPACT_DATE_DIGITS 8
#define COMPACT_TIME_DIGITS 14

static const char *const month_names[] = {"january",  "february", "march",	"april",	 "may",
										  "june",	  "july",	  "august", "september", "october",
										  "november", "december", NULL};
static const char *const day_names[] = {"monday", "tuesday",  "wednesday", "thursday",
										"friday", "saturday", "sunday",	   NULL};

/* A year, a month or a day. */
typedef struct DatePart
{
	Cursor gap; /* what sets it off from the part before */
	int number;
	int ndigits; /* 0 for a month's name */
	bool is_ordinal;
} DatePart;

typedef enum DateFormat
{
	DATE_COMPACT,	 /* 20240501 */
	DATE_YEAR_FIRST, /* 2024-05-01, 2024/5/1 or 2024-May-01 */
	DATE_WORDED,	 /* 1 May 2024 or May 1st, 2024 */
	DATE_NUMERIC	 /* 01/05/2024, whose day may be either number */
} DateFormat;

/* 10, 10:30, 10:30:15.25 or 103015; also the offset of a zone. */
typedef struct Clock
{
	int parts[3];
	int nparts;
	int ncolons;
	int hour_digits;
	int fraction_digits; /* -1 if there is no decimal point */
	int64 usecs;
} Clock;

typedef struct TimeParser
{
	Cursor text;
	TimeSpelling time;

	/* Each of these is set as it is read. */
	bool has_weekday;
	DatePart parts[3];
	DateFormat format;
} TimeParser;

static inline void
require(TimeParser *parser, TimeTrait trait, bool condition)
{
	if (!condition)
		parser->time.traits &= ~trait;
}

/* Takes up to "most" digits, and returns how many. */
static inline int
take_number(Cursor *text, int most, int *number)
{
	int count = 0;
	int value = 0;

	most = Min(most, (int) cursor_length(*text));
	for (; count < most && is_digit(text->at[count]); count++)
		value = value * 10 + text->at[count] - '0';
	text->at += count;
	*number = value;
	return count;
}

static inline int
count_digits(Cursor text)
{
	return (int) cursor_length(take_digits(&text));
}

/* Takes a name, or three or more of its first letters.  Returns its place from 1, or else 0. */
static int
take_name(Cursor *text, const char *const *names)
{
	Cursor rest = *text;
	Size length = cursor_length(take_letters(&rest));

	for (int i = 0; length >= 3 && names[i] != NULL; i++)
		if ((*text->at | 0x20) == *names[i] && pg_strncasecmp(text->at, names[i], length) == 0)
		{
			*text = rest;
			return i + 1;
		}
	return 0;
}

/* Is a gap no more than one of some marks, and then perhaps one of some spaces? */
static inline bool
gap_is_within(Cursor gap, const char *marks, const char *spaces)
{
	take_one_of(&gap, marks);
	take_one_of(&gap, spaces);
	return gap.at == gap.end;
}

static inline bool
gap_is_one_of(Cursor gap, const char *marks)
{
	return cursor_length(gap) == 1 && is_one_of(*gap.at, marks);
}

/* Takes the "st" of 1st, or that of "1st of". */
static bool
take_ordinal(TimeParser *parser)
{
	Cursor *text = &parser->text;

	if (!take_text(text, "st") && !take_text(text, "nd") && !take_text(text, "rd") &&
		!take_text(text, "th"))
		return false;
	require(parser, TIME_CUSTOMARY, !take_text(text, " of") && !is_letter(cursor_peek(*text)));
	return true;
}

/* Takes a number of one, two or four digits, or a month's name. */
static inline bool
take_date_part(TimeParser *parser, DatePart *part)
{
	part->is_ordinal = false;
	part->ndigits = take_number(&parser->text, YEAR_DIGITS + 1, &part->number);
	if (part->ndigits == 0)
		return (part->number = take_name(&parser->text, month_names)) > 0;
	return part->ndigits <= 2 || part->ndigits == YEAR_DIGITS;
}

static inline void
take_ordinal_of(TimeParser *parser, DatePart *part)
{
	part->is_ordinal = (part->ndigits == 1 || part->ndigits == 2) &&
					   is_letter(cursor_peek(parser->text)) && take_ordinal(parser);
}

/* Takes the weekday and the first two parts of a date, up to where the third would begin. */
static bool
take_date_start(TimeParser *parser)
{
	parser->has_weekday =
		is_letter(cursor_peek(parser->text)) && take_name(&parser->text, day_names) > 0;
	if (parser->has_weekday)
		require(parser, TIME_CUSTOMARY,
				gap_is_within(take_all_of(&parser->text, DATE_GAPS), ",", " "));
	for (int i = 0; i < 2; i++)
	{
		if (!take_date_part(parser, &parser->parts[i]))
			return false;
		take_ordinal_of(parser, &parser->parts[i]);
		parser->parts[i + 1].gap = take_all_of(&parser->text, DATE_GAPS);
		require(parser, TIME_CUSTOMARY, gap_is_within(parser->parts[i + 1].gap, "-/.,", " "));
	}
	return true;
}

static bool
has_named_month(const TimeParser *parser)
{
	return parser->parts[0].ndigits == 0 || parser->parts[1].ndigits == 0;
}

static inline bool
is_day(int year, int month, int day)
{
	return month >= 1 && month <= MONTHS_PER_YEAR && day >= 1 &&
		   day <= day_tab[isleap(year)][month - 1];
}

/* Adds the start of a day to the instant, if there is such a day. */
static bool
add_day(TimeParser *parser, int year, int month, int day)
{
	if (!is_day(year, month, day))
		return false;
	parser->time.instant +=
		(int64) (date2j(year, month, day) - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY;
	return true;
}

/* Tells which of a date's three parts is which.  The year comes first or last. */
static bool
resolve_date(TimeParser *parser)
{
	const DatePart *first = &parser->parts[0];
	const DatePart *second = &parser->parts[1];
	const DatePart *third = &parser->parts[2];

	if (second->ndigits == YEAR_DIGITS || third->ndigits == 0 ||
		(first->ndigits == 0 && second->ndigits == 0))
		return false;
	if (first->ndigits == YEAR_DIGITS)
	{
		parser->format = DATE_YEAR_FIRST;
		require(parser, TIME_DEFINITE,
				!parser->has_weekday && !second->is_ordinal && !third->is_ordinal &&
					gap_is_one_of(second->gap, "-/.") &&
					(second->ndigits == 0 || gap_is_one_of(third->gap, "-/.")));
		return third->ndigits <= 2 && add_day(parser, first->number, second->number, third->number);
	}

	/* A year of two digits must follow a slash or a month's name, since 1.2.24 is a version. */
	if (third->ndigits == 1 || third->is_ordinal ||
		(third->ndigits == 2 && !has_named_month(parser) && !gap_is_one_of(third->gap, "/")))
		return false;
	parser->format = has_named_month(parser) ? DATE_WORDED : DATE_NUMERIC;
	require(parser, TIME_DEFINITE, parser->format == DATE_WORDED && third->ndigits == YEAR_DIGITS);
	return (second->ndigits > 0 && add_day(parser, third->number, first->number, second->number)) ||
		   (first->ndigits > 0 && add_day(parser, third->number, second->number, first->number));
}

/* 20240501, which a clock of six digits may follow at once. */
static bool
starts_compactly(Cursor text)
{
	int ndigits = count_digits(text);

	return ndigits == COMPACT_DATE_DIGITS || (ndigits == COMPACT_TIME_DIGITS && *text.at != '0');
}

static bool
take_compact_date(TimeParser *parser)
{
	int date;

	take_number(&parser->text, COMPACT_DATE_DIGITS, &date);
	parser->format = DATE_COMPACT;
	require(parser, TIME_CUSTOMARY, false);
	return add_day(parser, date / 10000, date / 100 % 100, date % 100);
}

/* Takes whatever has the form of a clock, and leaves its numbers for the caller to judge. */
static pg_attribute_always_inline bool
take_clock(Cursor *text, Clock *clock)
{
	int64 tenths_of_usecs = 0;

	*clock = (Clock){.nparts = 1, .fraction_digits = -1};
	clock->hour_digits = take_number(text, 2, &clock->parts[0]);
	if (clock->hour_digits == 0)
		return false;
	for (; clock->nparts < 3; clock->nparts++)
	{
		if (take_one_of(text, ":"))
			clock->ncolons++;
		else if (!is_digit(cursor_peek(*text)))
			break;
		if (take_number(text, 2, &clock->parts[clock->nparts]) < 2)
			return false;
	}
	if (take_one_of(text, ".,"))
	{
		Cursor digits = take_digits(text);

		clock->fraction_digits = (int) cursor_length(digits);
		for (int64 unit = USECS_PER_SEC; digits.at < digits.end; unit /= 10)
			tenths_of_usecs += unit * (*digits.at++ - '0');
	}
	clock->usecs = clock->parts[0] * USECS_PER_HOUR + clock->parts[1] * USECS_PER_MINUTE +
				   clock->parts[2] * USECS_PER_SEC + (tenths_of_usecs + 5) / 10;
	return true;
}

static bool
has_valid_minutes(const Clock *clock)
{
	return clock->parts[1] < MINS_PER_HOUR && clock->parts[2] <= SECS_PER_MINUTE;
}

/* A fraction could be one of minutes or of hours, unless it follows the seconds. */
static bool
is_definite_clock(const Clock *clock, int most_hours)
{
	return has_valid_minutes(clock) && clock->usecs <= most_hours * USECS_PER_HOUR &&
		   (clock->fraction_digits < 0 || clock->nparts == 3);
}

static bool
is_in_capitals(Cursor word)
{
	while (is_capital(cursor_peek(word)))
		word.at++;
	return word.at == word.end;
}

/* Such as BST or AEDT, whose meaning depends on the place. */
static bool
is_zone_abbreviation(Cursor word)
{
	return cursor_length(word) >= 3 && cursor_length(word) <= 5 && is_in_capitals(word) &&
		   word.end[-1] == 'T';
}

/* After an offset, Java, Go and JavaScript each add the zone's name in their own way. */
static bool
is_zone_remark(Cursor text)
{
	if (take_text(&text, " ("))
		return text.end[-1] == ')';
	if (!take_one_of(&text, " "))
		return take_one_of(&text, "[") && text.end[-1] == ']';
	return cursor_length(text) >= 3 && is_in_capitals(text);
}

static bool
take_offset(TimeParser *parser)
{
	bool is_west = *parser->text.at++ == '-';
	Clock offset;

	if (!take_clock(&parser->text, &offset))
		return false;
	require(parser, TIME_DEFINITE, is_definite_clock(&offset, MAX_TZDISP_HOUR));
	require(parser, TIME_CUSTOMARY,
			offset.hour_digits == 2 && offset.nparts <= 2 && offset.fraction_digits < 0);
	parser->time.instant += is_west ? offset.usecs : -offset.usecs;
	return true;
}

/* Takes the rest of the text as a zone: nothing, a name, an offset, or both. */
static bool
take_zone(TimeParser *parser)
{
	Cursor *text = &parser->text;
	Cursor name;
	Cursor rest;
	bool is_universal;
	bool is_zulu;
	bool has_offset;

	if (text->at == text->end)
		return parser->time.traits != 0;
	take_one_of(text, " ");
	name = rest = take_letters(text);
	is_universal = take_text(&rest, "utc") || take_text(&rest, "gmt");
	is_zulu = take_one_of(&rest, "Zz");
	if (rest.at == rest.end)
		require(parser, TIME_CUSTOMARY, !(is_universal && is_zulu));
	else if (is_zone_abbreviation(name))
		require(parser, TIME_DEFINITE, false);
	else
		return false;

	has_offset = is_one_of(cursor_peek(*text), "+-");
	if (has_offset && !take_offset(parser))
		return false;
	require(parser, TIME_DEFINITE, !(is_zulu && has_offset));
	if (text->at < text->end)
	{
		require(parser, TIME_CUSTOMARY, false);
		require(parser, TIME_DEFINITE, (is_zulu || has_offset) && is_zone_remark(*text));
	}
	return parser->time.traits != 0;
}

/* Takes the rest of the text as AM or PM and a zone, or else changes nothing. */
static bool
take_half_day_and_zone(TimeParser *parser, int64 clock)
{
	const int64 half = USECS_PER_DAY / 2;
	Cursor text = parser->text;
	TimeSpelling before = parser->time;
	Cursor start = text;
	bool is_afternoon;

	take_one_of(&text, " ");
	is_afternoon = take_text(&text, "pm");
	if (!is_afternoon && !take_text(&text, "am"))
		return false;
	parser->text = text;
	require(parser, TIME_DEFINITE, clock >= USECS_PER_HOUR && clock < half + USECS_PER_HOUR);
	require(parser, TIME_CUSTOMARY, !is_letter(cursor_peek(text)));
	parser->time.instant += clock % half + (is_afternoon ? half : 0);
	if (take_zone(parser))
		return true;

	/* It may be the start of a zone, such as AMT. */
	parser->text = start;
	parser->time = before;
	return false;
}

/* Takes the rest of the text as a clock, if a digit comes next, and a zone. */
static bool
take_time_of_day(TimeParser *parser)
{
	Clock clock;

	if (!is_digit(cursor_peek(parser->text)))
	{
		require(parser, TIME_CUSTOMARY, false);

		/* 20240501-0001 is a serial number, and has no offset. */
		return (cursor_peek(parser->text) != '-' || cursor_contains(parser->text, ':')) &&
			   take_zone(parser);
	}

	if (!take_clock(&parser->text, &clock))
		return false;
	parser->time.has_clock = true;
	require(parser, TIME_DEFINITE, is_definite_clock(&clock, HOURS_PER_DAY));
	require(parser, TIME_CUSTOMARY,
			clock.ncolons > 0 && clock.ncolons == clock.nparts - 1 && clock.fraction_digits != 0 &&
				clock.parts[0] <= HOURS_PER_DAY && has_valid_minutes(&clock));
	if (take_half_day_and_zone(parser, clock.usecs))
		return true;
	parser->time.instant += clock.usecs;
	return take_zone(parser);
}

/* Takes whatever follows a whole date. */
static bool
take_date_sequel(TimeParser *parser)
{
	Cursor *text = &parser->text;
	Cursor gap = *text;
	bool has_letter = false;

	if (text->at == text->end)
		return true;
	if (parser->format != DATE_WORDED || !take_text(text, " at "))
	{
		take_all_of(text, " ,:");
		has_letter = take_one_of(text, "Tt_");
	}
	gap.end = text->at;
	require(parser, TIME_CUSTOMARY,
			gap.at < gap.end && gap_is_within(gap, ",", " Tt") && gap.end[-1] != ',');

	if (parser->format == DATE_WORDED)
		require(parser, TIME_DEFINITE, !has_letter);
	else if (is_digit(cursor_peek(*text)))
		require(parser, TIME_DEFINITE, gap_is_within(gap, "Tt _", ""));
	else
		text->at = gap.at; /* only a zone is left, which takes its own space */
	return take_time_of_day(parser);
}

/* Takes the date's third part from where it follows the second, and then all the rest. */
static bool
take_date_end(TimeParser *parser)
{
	if (!take_date_part(parser, &parser->parts[2]))
		return false;
	take_ordinal_of(parser, &parser->parts[2]);
	return resolve_date(parser) && take_date_sequel(parser) && parser->time.traits != 0;
}

/* Takes the third part from the end of the text instead, and the time of day from before it. */
static bool
take_postponed_date_end(TimeParser *parser)
{
	Cursor between = parser->text;

	while (between.end > between.at && is_letter(between.end[-1]))
		between.end--;
	while (between.end > between.at && is_digit(between.end[-1]))
		between.end--;
	parser->text.at = between.end;
	if (!cursor_contains(between, ':') || !take_date_part(parser, &parser->parts[2]))
		return false;
	take_ordinal_of(parser, &parser->parts[2]);
	if (parser->text.at < parser->text.end || !resolve_date(parser))
		return false;

	require(parser, TIME_DEFINITE,
			parser->format == DATE_WORDED && between.end[-1] == ' ' &&
				count_digits(between) != YEAR_DIGITS);
	between.end -= between.end[-1] == ' ';
	require(parser, TIME_CUSTOMARY, cursor_length(take_all_of(&between, " ,:")) == 0);
	parser->text = between;
	return take_time_of_day(parser);
}

static bool
take_time(TimeParser *parser)
{
	TimeSpelling before;
	Cursor rest;

	if (starts_compactly(parser->text))
		return take_compact_date(parser) && take_date_sequel(parser);
	if (!take_date_start(parser))
		return false;
	before = parser->time;
	rest = parser->text;
	if (take_date_end(parser))
		return true;
	parser->time = before;
	parser->text = rest;
	return has_named_month(parser) && take_postponed_date_end(parser);
}

static inline void
start_parser(TimeParser *parser, Image text)
{
	parser->text = cursor_trimmed(text, scanner_isspace);
	parser->time = (TimeSpelling){.traits = TIME_DEFINITE | TIME_CUSTOMARY};

	/* A form feed around it is a space to the server, but is not customary. */
	if (cursor_length(parser->text) < text.length)
		require(parser, TIME_CUSTOMARY,
				cursor_length(parser->text) == cursor_length(cursor_trimmed(text, is_blank)));
}

TimeSpelling
read_time(Image text)
{
	TimeParser parser;

	start_parser(&parser, text);
	if (cursor_length(parser.text) >= MAX_TIME_LENGTH || !take_time(&parser))
		return (TimeSpelling){0};
	return parser.time;
}

/* A definite date with the year first, and then what may be a clock. */
static bool
starts_like_iso_8601(TimeParser *parser)
{
	bool has_date = count_digits(parser->text) == COMPACT_DATE_DIGITS
						? take_compact_date(parser)
						: take_date_start(parser) && take_date_part(parser, &parser->parts[2]) &&
							  resolve_date(parser) && parser->format == DATE_YEAR_FIRST;

	return has_date && (parser->time.traits & TIME_DEFINITE) && take_one_of(&parser->text, "Tt ") &&
		   cursor_contains(parser->text, ':');
}

/* Takes the 03/04/ of 03/04/2024, whether or not the numbers make a day. */
static bool
take_day_and_month(Cursor *text)
{
	int number;

	for (int i = 0; i < 2; i++)
		if (take_number(text, 2, &number) == 0 || !take_one_of(text, "-/."))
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
 * Is a text that is no definite time still meant as one, like 03/04/2024, "01-MAY-24" or
 * "2024-05-01 10:30 EST"?  As text it would sort in the wrong place.
 */
bool
resembles_time(Image text)
{
	TimeParser parser;
	Cursor year;

	start_parser(&parser, text);
	year = parser.text;
	if (cursor_length(parser.text) >= MAX_TIME_LENGTH)
		return false;
	if (take_day_and_month(&year))
		return count_digits(year) == YEAR_DIGITS || (count_digits(year) == 2 && year.at[-1] == '/');
	return has_month_and_digit(parser.text) || starts_like_iso_8601(&parser);
}
