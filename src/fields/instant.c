/*
 * instant.c
 *	  Reads a time, or a position in an order, out of a JSON value.
 */
#include "compat.h"

#include <math.h>

#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/numeric.h"

#include "fields/document.h"
#include "fields/instant.h"
#include "fields/time_text.h"

/* Epoch seconds reach this in the year 5138, and epoch milliseconds passed it in 1973. */
#define LEAST_MILLISECONDS 1e11
#define MOST_MILLISECONDS 1e14

/* As milliseconds, 20240501103000 would be in the year 2611. */
#define LEAST_COMPACT_TIME 1e13

#define UNIX_EPOCH_USECS ((int64) (UNIX_EPOCH_JDATE - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY)
#define DIGITS "0123456789"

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
	rest += *rest == '-';
	if (strspn(rest, DIGITS) == 0)
		return NULL;
	rest += strspn(rest, DIGITS);
	if (*rest == '.')
		rest += 1 + strspn(rest + 1, DIGITS);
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
spells_a_time(const JsonbValue *value, TimestampTz *instant)
{
	char spelling[MAX_SPELLING];

	return value->type == jbvString && spelling_of(value, spelling) &&
		   text_to_time(spelling, instant);
}

/* A time in a string, epoch seconds or milliseconds, or MongoDB's $date. */
bool
instant_from_json(const JsonbValue *value, TimestampTz *instant)
{
	JsonbValue inner = *value;
	bool is_date = unwrap(&inner);
	Numeric number;
	double size;

	if (spells_a_time(&inner, instant) && !(is_date && number_of(&inner) != NULL))
		return true;
	number = number_of(&inner);
	if (number == NULL)
		return false;
	size = magnitude(number);
	if (size >= MOST_MILLISECONDS)
		return false;
	if (!is_date && size >= LEAST_COMPACT_TIME && text_to_time(numeric_normalize(number), instant))
		return true;
	number = shifted(number, is_date || size >= LEAST_MILLISECONDS ? 3 : 6);
	*instant = DatumGetInt64(DirectFunctionCall1(numeric_int8, NumericGetDatum(number))) +
			   UNIX_EPOCH_USECS;
	return true;
}

static bool
resembles_a_time(const JsonbValue *value)
{
	char spelling[MAX_SPELLING];

	return spelling_of(value, spelling) && text_resembles_time(spelling);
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
