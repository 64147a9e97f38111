/*
 * date_text.c
 *	  The grammar of a date, which has three parts or is eight digits.
 *
 * This is a part of time_text.c's grammar, and what is said there of indexes holds here too.
 */
#include "compat.h"

#include "parser/scansup.h"

#include "fields/clock_text.h"
#include "fields/date_text.h"

#define DATE_GAPS " ,.-/"

/* As in the server, a year of two digits is this one or one of the next 99. */
#define FIRST_SHORT_YEAR 1970

static const char *const month_names[] = {"january",  "february", "march",	"april",	 "may",
										  "june",	  "july",	  "august", "september", "october",
										  "november", "december", NULL};
static const char *const day_names[] = {"monday", "tuesday",  "wednesday", "thursday",
										"friday", "saturday", "sunday",	   NULL};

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

void
take_weekday(Cursor *text)
{
	if (take_name(text, day_names) > 0)
		take_all_of(text, DATE_GAPS);
}

/* Takes a number of one, two or four digits, with any ending as in "1st of"; or a month's name. */
bool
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
bool
take_date_unit(Cursor *text, int place)
{
	static const char units[][2][4] = {
		{u8"\u5e74", u8"\ub144"}, {u8"\u6708", u8"\uc6d4"}, {u8"\u65e5", u8"\uc77c"}};

	return IS_HIGHBIT_SET(cursor_peek(*text)) &&
		   (take_bytes(text, units[place][0]) || take_bytes(text, units[place][1]));
}

/* Takes the first two parts of a date, and what sets each off from the next. */
bool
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
bool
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
bool
take_compact_date(Cursor *text, TimeSpelling *time)
{
	int date;

	take_small_number(text, COMPACT_DATE_DIGITS, &date);
	return start_of_day(date / 10000, date / 100 % 100, date % 100, &time->instant);
}

/* Is the text past "Wed May 1", and about to give the clock before the year? */
bool
has_clock_before_year(Cursor text, const DatePart *parts)
{
	return has_named_month(parts) && parts[0].ndigits != YEAR_DIGITS &&
		   cursor_length(take_digits(&text)) <= 2 && cursor_peek(text) == ':';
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
