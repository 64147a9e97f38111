/*
 * instant.c
 *	  Reads a time, or a position in an order, out of a JSON value.
 *
 * These are cod3_time and cod3_ordinal, which are immutable and which users index.  A release that
 * changes what they give for any value must rebuild those indexes.
 */
#include "compat.h"

#include <math.h>

#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/numeric.h"

#include "fields/cursor.h"
#include "fields/extended_json.h"
#include "fields/instant.h"
#include "fields/number_text.h"
#include "fields/time_text.h"

/* Epoch seconds reach this in the year 5138, and epoch milliseconds passed it in 1973. */
#define LEAST_MILLISECONDS 1e11
#define MOST_MILLISECONDS 1e14

/* As milliseconds, 20240501103000 would be in the year 2611. */
#define LEAST_COMPACT_TIME 1e13

#define UNIX_EPOCH_USECS ((int64) (UNIX_EPOCH_JDATE - POSTGRES_EPOCH_JDATE) * USECS_PER_DAY)

static inline Image
string_of(const JsonbValue *value)
{
	return (Image){value->val.string.val, value->val.string.len};
}

/* A number, or a short string of digits with perhaps a minus and a fraction; else NULL. */
static Numeric
number_of(const JsonbValue *value)
{
	NumberSpelling number;
	Cursor text;

	if (value->type != jbvString)
		return value->type == jbvNumeric ? value->val.numeric : NULL;
	text = cursor_trimmed(string_of(value), scanner_isspace);
	if (cursor_length(text) >= MAX_TIME_LENGTH ||
		!read_number((Image){text.at, cursor_length(text)}, &number) || number.sign == '+' ||
		!number.has_whole_part || number.has_exponent)
		return NULL;
	return numeric_from_text(pnstrdup(text.at, cursor_length(text)));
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

/* Takes off the wrappers of times, numbers and object IDs.  Returns whether one was $date. */
static bool
unwrap(JsonbValue *value)
{
	return json_unwrap(value, WRAPPER_OBJECT_ID) == WRAPPER_DATE;
}

static bool
read_definite_time(Image text, TimestampTz *instant)
{
	TimeSpelling time = read_time(text);

	*instant = time.instant;
	return (time.traits & TIME_DEFINITE) != 0;
}

/* A time in a string, epoch seconds or milliseconds, or MongoDB's $date. */
bool
instant_from_json(const JsonbValue *value, TimestampTz *instant)
{
	JsonbValue inner = *value;
	bool is_date = unwrap(&inner);
	Numeric number;
	double size;

	if (inner.type == jbvString && read_definite_time(string_of(&inner), instant) &&
		!(is_date && number_of(&inner) != NULL))
		return true;
	number = number_of(&inner);
	if (number == NULL)
		return false;
	size = magnitude(number);
	if (size >= MOST_MILLISECONDS)
		return false;
	if (!is_date && size >= LEAST_COMPACT_TIME &&
		read_definite_time(cstring_image(numeric_normalize(number)), instant))
		return true;
	number = shifted(number, is_date || size >= LEAST_MILLISECONDS ? 3 : 6);
	*instant = DatumGetInt64(DirectFunctionCall1(numeric_int8, NumericGetDatum(number))) +
			   UNIX_EPOCH_USECS;
	return true;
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
		   (ordinal->type == jbvString && !is_date && !resembles_time(string_of(ordinal)));
}
