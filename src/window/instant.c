/*
 * instant.c
 *	  Reads a time, or a position in an order, out of a JSON value.
 *
 * The server's own reader of times follows DateStyle, knows "now" and raises errors, none of
 * which a window can have.  This one takes only spellings that can mean just one thing.
 */
#include "compat.h"

#include <math.h>

#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/datetime.h"
#include "utils/numeric.h"

#include "rows/path_tree.h"
#include "window/instant.h"

/* Epoch seconds reach this in the year 5138, and epoch milliseconds passed it in 1973. */
#define LEAST_MILLISECONDS 1e11
#define MOST_MILLISECONDS 1e14

/* As milliseconds, 20240501103000 would be in the year 2611. */
#define LEAST_COMPACT_TIME 1e13
#define COMPACT_TIME_DIGITS 14

#define UNIX_EPOCH_USECS ((int64) (UNIX_EPOCH_JDATE - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY)
#define MAX_SPELLING 64
#define DIGITS "0123456789"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

static const char *const month_names[] = {"January",   "February", "March",	   "April",
										  "May",	   "June",	   "July",	   "August",
										  "September", "October",  "November", "December"};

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

/* 2024-05-01, 2024/5/1, 2024.05.01 or 20240501. */
static bool
read_date(const char **text, int64 *usecs)
{
	int year;
	int month;
	int day;
	int width;

	if (!read_digits(text, 4, 4, &year))
		return false;
	width = skip_one_of(text, "-/.") ? 1 : 2;
	if (!read_digits(text, width, 2, &month) || (width == 1 && !skip_one_of(text, "-/.")) ||
		!read_digits(text, width, 2, &day))
		return false;
	if (month < 1 || month > MONTHS_PER_YEAR || day < 1 || day > day_tab[isleap(year)][month - 1])
		return false;
	*usecs = (int64) (date2j(year, month, day) - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY;
	return true;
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

/* Nothing, Z, UTC, GMT or an offset.  After an offset a zone's name, as Java or Go add it, is idle.
 */
static bool
read_zone(const char *text, int64 *offset)
{
	bool west;

	*offset = 0;
	skip_one_of(&text, " ");
	if (pg_strncasecmp(text, "UTC", 3) == 0 || pg_strncasecmp(text, "GMT", 3) == 0)
		text += 3;
	west = *text == '-';
	if (*text == '\0')
		return true;
	if (!skip_one_of(&text, "Zz") &&
		!(skip_one_of(&text, "+-") && read_clock(&text, MAX_TZDISP_HOUR, offset)))
		return false;
	*offset = west ? -*offset : *offset;
	if (*text == ' ')
		return strlen(text + 1) >= 3 && text[1 + strspn(text + 1, CAPITALS)] == '\0';
	return *text == '\0' || (*text == '[' && text[strlen(text) - 1] == ']');
}

static bool
read_iso_8601(const char *text, TimestampTz *instant)
{
	int64 clock = 0;
	int64 offset;
	bool compact = strspn(text, DIGITS) == COMPACT_TIME_DIGITS && *text != '0';

	if (!read_date(&text, instant))
		return false;
	if (compact ||
		(*text != '\0' && strchr("Tt _", *text) != NULL && isdigit((unsigned char) text[1])))
	{
		text += !compact;
		if (!read_clock(&text, HOURS_PER_DAY, &clock))
			return false;
	}
	else if (*text == '-' && strchr(text, ':') == NULL)
		return false; /* 20240501-0001 is a serial number, and has no offset */
	if (!read_zone(text, &offset))
		return false;
	*instant += clock - offset;
	return true;
}

/* Copies a short string without its surrounding spaces. */
static bool
spelling_of(const JsonbValue *value, char *spelling)
{
	const char *start = value->val.string.val;
	const char *end = start + value->val.string.len;

	while (start < end && scanner_isspace(*start))
		start++;
	while (start < end && scanner_isspace(end[-1]))
		end--;
	if (end - start >= MAX_SPELLING)
		return false;
	memcpy(spelling, start, end - start);
	spelling[end - start] = '\0';
	return true;
}

/* A number, or a string of digits with perhaps a sign and a fraction; else NULL. */
static Numeric
number_of(const JsonbValue *value)
{
	char spelling[MAX_SPELLING];
	const char *rest = spelling;

	if (value->type == jbvNumeric)
		return value->val.numeric;
	if (value->type != jbvString || !spelling_of(value, spelling))
		return NULL;
	skip_one_of(&rest, "-");
	if (strspn(rest, DIGITS) == 0)
		return NULL;
	rest += strspn(rest, DIGITS);
	if (skip_one_of(&rest, "."))
		rest += strspn(rest, DIGITS);
	if (*rest != '\0')
		return NULL;
	return DatumGetNumeric(DirectFunctionCall3(numeric_in, CStringGetDatum(spelling),
											   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
}

static double
magnitude(Numeric number)
{
	return fabs(
		DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, NumericGetDatum(number))));
}

/* The number times ten to a power. */
static Numeric
shifted(Numeric number, int power)
{
	return DatumGetNumeric(
		DirectFunctionCall2(numeric_mul, NumericGetDatum(number),
							NumericGetDatum(int64_div_fast_to_numeric(USECS_PER_SEC, 6 - power))));
}

/* Takes off the wrappers of MongoDB's extended JSON.  Returns whether one of them was $date. */
static bool
unwrap(JsonbValue *value)
{
	static const char *const wrappers[] = {"$date",			"$numberLong",	  "$numberInt",
										   "$numberDouble", "$numberDecimal", "$oid"};
	bool is_date = false;

	for (size_t i = 0; i < lengthof(wrappers); i++)
	{
		if (!is_json_object(value) || JsonContainerSize(value->val.binary.data) != 1)
			break;
		if (getKeyJsonValueFromContainer(value->val.binary.data, wrappers[i],
										 (int) strlen(wrappers[i]), value) != NULL)
			is_date |= i == 0;
	}
	return is_date;
}

static bool
is_iso_8601(const JsonbValue *value, TimestampTz *instant)
{
	char spelling[MAX_SPELLING];

	return value->type == jbvString && spelling_of(value, spelling) &&
		   read_iso_8601(spelling, instant);
}

/* An ISO 8601 string, epoch seconds or milliseconds, or MongoDB's $date. */
bool
instant_from_json(const JsonbValue *value, TimestampTz *instant)
{
	JsonbValue inner = *value;
	bool is_date = unwrap(&inner);
	Numeric number;
	double size;

	if (is_iso_8601(&inner, instant) && !(is_date && number_of(&inner) != NULL))
		return true;
	number = number_of(&inner);
	if (number == NULL)
		return false;
	size = magnitude(number);
	if (size >= MOST_MILLISECONDS)
		return false;
	if (!is_date && size >= LEAST_COMPACT_TIME && read_iso_8601(numeric_normalize(number), instant))
		return true;
	number = shifted(number, is_date || size >= LEAST_MILLISECONDS ? 3 : 6);
	*instant = DatumGetInt64(DirectFunctionCall1(numeric_int8, NumericGetDatum(number))) +
			   UNIX_EPOCH_USECS;
	return true;
}

/* Is one of the words a month's English name, or its first three letters? */
static bool
names_a_month(const char *text)
{
	for (const char *word = text; *word != '\0'; word += strspn(word, " ,-/"))
	{
		size_t length = strcspn(word, " ,-/");

		for (int month = 0; month < MONTHS_PER_YEAR; month++)
			if ((length == 3 || length == strlen(month_names[month])) &&
				pg_strncasecmp(word, month_names[month], length) == 0)
				return true;
		word += length;
	}
	return false;
}

/* 03/04/2024, "May 1, 2024" or "2024-05-01 10:30 EST": as text it would sort in the wrong place. */
static bool
resembles_a_time(const JsonbValue *value)
{
	char spelling[MAX_SPELLING];
	const char *text = spelling;
	int64 usecs;
	int part;

	if (!spelling_of(value, spelling))
		return false;
	if (read_date(&text, &usecs) && skip_one_of(&text, "Tt ") && strchr(text, ':') != NULL)
		return true;
	text = spelling;
	if (read_digits(&text, 1, 2, &part) && skip_one_of(&text, "-/.") &&
		read_digits(&text, 1, 2, &part) && skip_one_of(&text, "-/."))
		return strspn(text, DIGITS) == 4 || (strspn(text, DIGITS) == 2 && text[-1] == '/');
	return strpbrk(spelling, DIGITS) != NULL && names_a_month(spelling);
}

/*
 * A value that sorts, as jsonb, where this one belongs: a time in any spelling becomes its epoch
 * seconds, a number in a string becomes that number, and other numbers and strings stay.
 */
bool
ordinal_from_json(const JsonbValue *value, JsonbValue *ordinal)
{
	JsonbValue inner = *value;
	bool is_date = unwrap(&inner);
	Numeric number = is_date ? NULL : number_of(&inner);
	TimestampTz instant;

	if (number != NULL)
	{
		double size = magnitude(number);

		if (size >= LEAST_MILLISECONDS && size < MOST_MILLISECONDS)
			number = shifted(number, -3);
	}
	else if (instant_from_json(value, &instant))
		number = int64_div_fast_to_numeric(instant - UNIX_EPOCH_USECS, 6);

	*ordinal = number != NULL ? (JsonbValue){.type = jbvNumeric, .val.numeric = number} : inner;
	return ordinal->type == jbvNumeric ||
		   (ordinal->type == jbvString && !is_date && !resembles_a_time(ordinal));
}
