/*
 * time_number.c
 *	  Times that are written as one number: epochs, and the digits of a date and a clock.
 *
 * The grammar of number_text.c is not used, since it may grow, and what is read here is indexed.
 */
#include "compat.h"

#include "utils/datetime.h"

#include "fields/time_number.h"

#define MAX_WHOLE_DIGITS 19
#define FRACTION_DIGITS 7
#define MAX_EXPONENT_DIGITS 2

/* Epoch seconds reach this in the year 5138, and epoch milliseconds passed it in 1973. */
#define LEAST_MILLISECONDS UINT64CONST(100000000000)

/* Takes the exponent of 1.7E9 or of 1e+9.  A plain 1e9 is more often a hexadecimal code. */
static bool
take_exponent(Cursor *text, bool has_point, int *exponent)
{
	bool is_negative = cursor_peek(*text) == '-';
	bool has_sign = take_one_of(text, "+-");
	Cursor digits = take_digits(text);

	if (cursor_length(digits) == 0 || cursor_length(digits) > MAX_EXPONENT_DIGITS)
		return false;
	for (; digits.at < digits.end; digits.at++)
		*exponent = *exponent * 10 + (is_negative ? '0' - *digits.at : *digits.at - '0');
	return has_point || has_sign;
}

/* The next digit of a number whose point is left out.  Zeros follow the last. */
static inline int
next_digit(Cursor *whole, Cursor *fraction)
{
	Cursor *digits = whole->at < whole->end ? whole : fraction;

	return digits->at < digits->end ? *digits->at++ - '0' : 0;
}

/* Reads the whole of a short text as [-] digits [. digits] [exponent]. */
bool
read_time_number(Cursor text, TimeNumber *number)
{
	bool is_negative = take_one_of(&text, "-");
	Cursor whole = take_digits(&text);
	bool has_point = take_one_of(&text, ".");
	Cursor fraction = take_digits(&text);
	int point = 0;

	if (whole.at == whole.end ||
		(take_one_of(&text, "eE") && !take_exponent(&text, has_point, &point)) ||
		text.at < text.end)
		return false;
	point += (int) cursor_length(whole);
	if (point > MAX_WHOLE_DIGITS)
		return false;

	*number = (TimeNumber){.ndigits = (int8) Max(point, 0),
						   .is_padded = *whole.at == '0' && cursor_length(whole) > 1,
						   .is_negative = is_negative};
	for (int i = 0; i < point; i++)
		number->whole = number->whole * 10 + next_digit(&whole, &fraction);
	if (whole.at < whole.end || fraction.at < fraction.end)
		for (int i = 0; i < FRACTION_DIGITS; i++)
			number->fraction =
				number->fraction * 10 + (i < -point ? 0 : next_digit(&whole, &fraction));
	return true;
}

/* The one unit in which the number falls from 1973 to 5138, or else seconds. */
EpochUnit
epoch_unit_of(const TimeNumber *number)
{
	EpochUnit unit = EPOCH_SECONDS;

	for (uint64 rest = number->whole; rest >= LEAST_MILLISECONDS; rest /= 1000)
		unit++;
	return unit;
}

/* Rounds to a microsecond, away from zero.  Returns false if no timestamp is that far off. */
bool
epoch_instant(const TimeNumber *number, EpochUnit unit, TimestampTz *instant)
{
	static const uint64 usecs_per_unit[] = {USECS_PER_SEC, 1000, 1};
	uint64 usecs;

	if (unit == EPOCH_NANOSECONDS)
		usecs = (number->whole + 500) / 1000;
	else if (number->whole < PG_INT64_MAX / 2 / usecs_per_unit[unit])
		usecs = number->whole * usecs_per_unit[unit] +
				(number->fraction * usecs_per_unit[unit] / USECS_PER_SEC + 5) / 10;
	else
		return false;
	*instant = UNIX_EPOCH_USECS + (number->is_negative ? -(int64) usecs : (int64) usecs);
	return IS_VALID_TIMESTAMP(*instant);
}

/* Returns false if there is no such day. */
bool
start_of_day(int year, int month, int day, TimestampTz *instant)
{
	if (month < 1 || month > MONTHS_PER_YEAR || day < 1 || day > day_tab[isleap(year)][month - 1])
		return false;
	*instant = (int64) (date2j(year, month, day) - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY;
	return true;
}

/* The digits of YYYYMMDD[HH[MI[SS[mmm]]]], filled up with zeros; or 0 for any other length. */
static int64
compact_digits(const TimeNumber *number)
{
	static const int64 scales[MAX_WHOLE_DIGITS + 1] = {
		[8] = 1000000000, [10] = 10000000, [12] = 100000, [14] = 1000, [17] = 1};

	/* Only seconds can have a fraction. */
	if (number->is_negative || (number->fraction > 0 && number->ndigits != 14))
		return 0;
	return (int64) number->whole * scales[number->ndigits];
}

static inline int
compact_year(int64 digits)
{
	return (int) (digits / INT64CONST(10000000000000));
}

/* Has the number the length of a compact time, and does it begin with one of these years? */
bool
begins_with_year(const TimeNumber *number, int first, int last)
{
	int year = compact_year(compact_digits(number));

	return year >= first && year <= last;
}

/*
 * Reads digits that begin with a year as a compact time, and returns 0.  If a part is too great, as
 * in 202405010075, gives the last time before them and returns 1.  If one is too small, gives the
 * first time after them and returns -1.
 */
int
compact_nearest_instant(const TimeNumber *number, TimestampTz *instant)
{
	int64 digits = compact_digits(number);
	int year = compact_year(digits);
	int least[] = {1, 1, 0, 0, 0};
	int most[] = {MONTHS_PER_YEAR, 0, HOURS_PER_DAY - 1, MINS_PER_HOUR - 1, SECS_PER_MINUTE - 1};
	int parts[lengthof(least)];
	int excess = 0;
	int64 scale = INT64CONST(100000000000);
	int64 usecs = digits % 1000 * 1000 + (number->fraction + 5) / 10;

	for (size_t i = 0; i < lengthof(parts); i++, scale /= 100)
	{
		parts[i] = (int) (digits / scale % 100);
		if (excess == 0)
			excess = (parts[i] > most[i]) - (parts[i] < least[i]);
		if (excess != 0)
			parts[i] = excess > 0 ? most[i] : least[i];
		most[1] = day_tab[isleap(year)][parts[0] - 1];
	}
	start_of_day(year, parts[0], parts[1], instant);
	*instant += parts[2] * USECS_PER_HOUR + parts[3] * USECS_PER_MINUTE + parts[4] * USECS_PER_SEC;
	*instant += excess == 0 ? usecs : excess > 0 ? USECS_PER_SEC - 1 : 0;
	return excess;
}

bool
compact_instant(const TimeNumber *number, TimestampTz *instant)
{
	return begins_with_year(number, 1, 9999) && compact_nearest_instant(number, instant) == 0;
}
