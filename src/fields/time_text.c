/*
 * time_text.c
 *	  Reads the spellings of a time that can mean just one thing.
 *
 * The server's own reader follows DateStyle, knows "now" and raises errors, none of which a window
 * can have.  Users index what this returns, so a release must not change it for any text.
 */
#include "compat.h"

#include "utils/datetime.h"

#include "fields/time_text.h"

#define DIGITS "0123456789"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LETTERS CAPITALS "abcdefghijklmnopqrstuvwxyz"
#define WORD_GAPS " ,.-/"

#define YEAR_DIGITS 4
#define COMPACT_TIME_DIGITS 14

static const char *const month_names[] = {"January",  "February", "March",	"April",	 "May",
										  "June",	  "July",	  "August", "September", "October",
										  "November", "December", NULL};
static const char *const day_names[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
										"Friday", "Saturday", "Sunday",	   NULL};

static bool
skip_one_of(const char **text, const char *characters)
{
	if (**text == '\0' || strchr(characters, **text) == NULL)
		return false;
	(*text)++;
	return true;
}

/* Reads from "min" to "max" digits. */
static bool
read_digits(const char **text, int min, int max, int *number)
{
	int count = (int) Min(strspn(*text, DIGITS), (size_t) max);

	if (count < min)
		return false;
	for (*number = 0; count > 0; count--)
		*number = *number * 10 + *(*text)++ - '0';
	return true;
}

/* In either case. */
static bool
skip_word(const char **text, const char *word)
{
	if (pg_strncasecmp(*text, word, strlen(word)) != 0)
		return false;
	*text += strlen(word);
	return true;
}

/* Skips a name, or three or more of its first letters.  Returns its place from 1, or else 0. */
static int
read_name(const char **text, const char *const *names)
{
	size_t length = strspn(*text, LETTERS);

	for (int i = 0; length >= 3 && names[i] != NULL; i++)
	{
		if (pg_strncasecmp(*text, names[i], length) != 0)
			continue;
		*text += length;
		*text += strspn(*text, WORD_GAPS);
		return i + 1;
	}
	return 0;
}

static bool
start_of_day(int year, int month, int day, int64 *usecs)
{
	if (month < 1 || month > MONTHS_PER_YEAR || day < 1 || day > day_tab[isleap(year)][month - 1])
		return false;
	*usecs = (int64) (date2j(year, month, day) - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY;
	return true;
}

/* 2024-05-01, 2024/5/1, 2024.05.01, 2024-May-01 or 20240501. */
static bool
read_date(const char **text, int64 *usecs)
{
	int year;
	int month;
	int day;
	int width;

	if (!read_digits(text, YEAR_DIGITS, YEAR_DIGITS, &year))
		return false;
	width = skip_one_of(text, "-/.") ? 1 : 2;
	month = width == 1 ? read_name(text, month_names) : 0;
	if (month == 0 &&
		(!read_digits(text, width, 2, &month) || (width == 1 && !skip_one_of(text, "-/."))))
		return false;
	return read_digits(text, width, 2, &day) && start_of_day(year, month, day, usecs);
}

/* Rounds to microseconds. */
static int64
read_fraction(const char **text)
{
	int64 tenths_of_usecs = 0;

	for (int64 unit = USECS_PER_SEC; isdigit((unsigned char) **text); unit /= 10)
		tenths_of_usecs += unit * (*(*text)++ - '0');
	return (tenths_of_usecs + 5) / 10;
}

/* 10, 10:30, 10:30:15.25, or the same without colons. */
static bool
read_clock(const char **text, int most_hours, int64 *usecs)
{
	int parts[3] = {0, 0, 0};
	int count = 1;

	if (!read_digits(text, 1, 2, &parts[0]))
		return false;
	for (; count < 3 && (skip_one_of(text, ":") || isdigit((unsigned char) **text)); count++)
		if (!read_digits(text, 2, 2, &parts[count]))
			return false;
	*usecs = parts[0] * USECS_PER_HOUR + parts[1] * USECS_PER_MINUTE + parts[2] * USECS_PER_SEC;
	if (count == 3 && skip_one_of(text, ".,"))
		*usecs += read_fraction(text);
	return parts[1] < MINS_PER_HOUR && parts[2] <= SECS_PER_MINUTE &&
		   *usecs <= most_hours * USECS_PER_HOUR;
}

/* Applies AM or PM, if one follows a clock. */
static bool
read_half_of_day(const char **text, int64 *clock)
{
	const int64 half = USECS_PER_DAY / 2;
	const char *rest = *text + (**text == ' ');
	bool afternoon = skip_word(&rest, "PM");

	if (!afternoon && !skip_word(&rest, "AM"))
		return true;
	if (*clock < USECS_PER_HOUR || *clock >= half + USECS_PER_HOUR)
		return false;
	*clock = *clock % half + (afternoon ? half : 0);
	*text = rest;
	return true;
}

/* After an offset, Java, Go and JavaScript each add the zone's name in their own way. */
static bool
is_zone_remark(const char *text)
{
	char last = text[strlen(text) - 1];

	if (skip_word(&text, " ("))
		return last == ')';
	if (skip_word(&text, " "))
		return strlen(text) >= 3 && text[strspn(text, CAPITALS)] == '\0';
	return *text == '[' && last == ']';
}

/* The rest of a text: nothing, Z, UTC, GMT or an offset. */
static bool
read_zone(const char *text, int64 *offset)
{
	bool west;

	*offset = 0;
	skip_one_of(&text, " ");
	if (!skip_word(&text, "UTC"))
		skip_word(&text, "GMT");
	west = *text == '-';
	if (*text == '\0')
		return true;
	if (!skip_one_of(&text, "Zz") &&
		!(skip_one_of(&text, "+-") && read_clock(&text, MAX_TZDISP_HOUR, offset)))
		return false;
	*offset = west ? -*offset : *offset;
	return *text == '\0' || is_zone_remark(text);
}

/* Adds to the start of a day what the rest of a text says: perhaps a clock, and then a zone. */
static bool
add_time_of_day(const char *text, bool has_clock, TimestampTz *instant)
{
	int64 clock = 0;
	int64 offset;

	if (has_clock && !(read_clock(&text, HOURS_PER_DAY, &clock) && read_half_of_day(&text, &clock)))
		return false;

	/* 20240501-0001 is a serial number, and has no offset. */
	if ((!has_clock && *text == '-' && strchr(text, ':') == NULL) || !read_zone(text, &offset))
		return false;
	*instant += clock - offset;
	return true;
}

static bool
read_iso_8601(const char *text, TimestampTz *instant)
{
	bool compact = strspn(text, DIGITS) == COMPACT_TIME_DIGITS && *text != '0';

	if (!read_date(&text, instant))
		return false;
	if (*text != '\0' && strchr("Tt _", *text) != NULL && isdigit((unsigned char) text[1]))
		return add_time_of_day(text + 1, true, instant);
	return add_time_of_day(text, compact, instant);
}

/* 1, 01 or 1st. */
static bool
read_day(const char **text, int *day)
{
	if (strspn(*text, DIGITS) > 2 || !read_digits(text, 1, 2, day))
		return false;
	if (skip_word(text, "st") || skip_word(text, "nd") || skip_word(text, "rd") ||
		skip_word(text, "th"))
		skip_word(text, " of");
	*text += strspn(*text, WORD_GAPS);
	return true;
}

/* Takes the year from the start of a text, or else from its end, and copies what is left. */
static bool
take_year(const char *text, int *year, char *rest)
{
	const char *last_word = strrchr(text, ' ');

	if (strspn(text, DIGITS) == YEAR_DIGITS)
	{
		read_digits(&text, YEAR_DIGITS, YEAR_DIGITS, year);
		strlcpy(rest, text, MAX_SPELLING);
		return true;
	}
	if (last_word++ == NULL)
		return false;
	strlcpy(rest, text, last_word - text);
	return read_digits(&last_word, YEAR_DIGITS, YEAR_DIGITS, year) && *last_word == '\0' &&
		   strchr(rest, ':') != NULL;
}

/* A date with the month's English name, as mail, web servers, C, Java and JavaScript write it. */
static bool
read_worded_time(const char *text, TimestampTz *instant)
{
	char rest[MAX_SPELLING];
	const char *clock = rest;
	int year;
	int month;
	int day;

	read_name(&text, day_names);
	month = read_name(&text, month_names);
	if (!read_day(&text, &day))
		return false;
	if (month == 0)
		month = read_name(&text, month_names);
	if (!take_year(text, &year, rest) || !start_of_day(year, month, day, instant))
		return false;

	if (!skip_word(&clock, " at "))
		clock += strspn(clock, " ,:");
	return add_time_of_day(clock, isdigit((unsigned char) *clock), instant);
}

bool
text_to_time(const char *text, TimestampTz *instant)
{
	return read_iso_8601(text, instant) || read_worded_time(text, instant);
}

/* Is one of the words a month's English name? */
static bool
names_a_month(const char *text)
{
	for (const char *word = text; *word != '\0'; word += strspn(word, WORD_GAPS))
	{
		const char *end = word + strcspn(word, WORD_GAPS);

		if (read_name(&word, month_names) != 0 && word >= end)
			return true;
		word = end;
	}
	return false;
}

/* 03/04/2024, "01-MAY-24" or "2024-05-01 10:30 EST": as text it would sort in the wrong place. */
bool
text_resembles_time(const char *text)
{
	const char *rest = text;
	int64 usecs;
	int part;

	if (read_date(&rest, &usecs) && skip_one_of(&rest, "Tt ") && strchr(rest, ':') != NULL)
		return true;
	rest = text;
	if (read_digits(&rest, 1, 2, &part) && skip_one_of(&rest, "-/.") &&
		read_digits(&rest, 1, 2, &part) && skip_one_of(&rest, "-/."))
		return strspn(rest, DIGITS) == YEAR_DIGITS ||
			   (strspn(rest, DIGITS) == 2 && rest[-1] == '/');
	return strpbrk(text, DIGITS) != NULL && names_a_month(text);
}
