/*
 * instant.c
 *	  Reads a time, or a position in an order, out of a JSON value.
 *
 * These are cod3_time and cod3_ordinal, which are immutable and which users index.  A release that
 * changes what they give for any value must rebuild those indexes.
 */
#include "compat.h"

#include "parser/scansup.h"
#include "utils/builtins.h"
#include "utils/numeric.h"

#include "fields/date_text.h"
#include "fields/extended_json.h"
#include "fields/instant.h"
#include "fields/number_text.h"
#include "fields/numeric_image.h"

/* Numbers with fewer digits keep their own order, since most counters are among them. */
#define LEAST_SCALED_DIGITS 12

/* Ten to the minus this, times any number that can be a compact time, is below a microsecond. */
#define TIE_BREAKER_SCALE 24

/* The text of a string, or as much of that of a number as can matter to a time. */
static Image
text_of(const JsonbValue *value)
{
	char *digits;

	if (value->type == jbvString)
		return (Image){value->val.string.val, value->val.string.len};
	digits = DatumGetCString(DirectFunctionCall1(numeric_out, NumericGetDatum(value->val.numeric)));
	return (Image){digits, strnlen(digits, MAX_TIME_LENGTH - 1)};
}

/* Reads what was in a wrapper.  A number in $date is milliseconds, whatever its size. */
static bool
read_unwrapped(const JsonbValue *value, TypeWrapper wrapper, TimeSpelling *time)
{
	TimestampTz instant;

	if ((value->type != jbvString && value->type != jbvNumeric) || wrapper == WRAPPER_OBJECT_ID ||
		!read_time(text_of(value), time))
		return false;
	if (wrapper != WRAPPER_DATE || !time->is_number)
		return true;
	if (!time_instant(time, TIME_EPOCH_MILLISECONDS, &instant))
		return false;
	*time = (TimeSpelling){.has_clock = true, .has_zone = true, .instant = instant};
	return true;
}

/* Like read_time, for a string or a number, with or without MongoDB's wrappers. */
bool
time_of_json(const JsonbValue *value, TimeSpelling *time)
{
	JsonbValue inner = *value;
	TypeWrapper wrapper = json_unwrap(&inner, WRAPPER_OBJECT_ID);

	return read_unwrapped(&inner, wrapper, time);
}

/* A number, or a short string of digits with perhaps a minus and a fraction; else NULL. */
static Numeric
number_of(const JsonbValue *value, TypeWrapper wrapper, bool is_time_number)
{
	Cursor text;
	Cursor rest;

	if (value->type != jbvString)
		return value->type == jbvNumeric ? value->val.numeric : NULL;
	text = rest = cursor_trimmed(text_of(value), scanner_isspace);
	take_one_of(&rest, "-");
	if (cursor_length(text) >= MAX_TIME_LENGTH || cursor_length(take_digits(&rest)) == 0)
		return NULL;
	take_one_of(&rest, ".");
	take_digits(&rest);

	/* In a wrapper of numbers, any exponent that a numeric can hold is one. */
	if (wrapper != NO_WRAPPER && take_one_of(&rest, "eE"))
	{
		Size ndigits;

		take_one_of(&rest, "+-");
		ndigits = cursor_length(take_digits(&rest));
		if (ndigits == 0 || ndigits > 4)
			return NULL;
	}
	return is_time_number || rest.at == rest.end
			   ? numeric_from_text(pnstrdup(text.at, cursor_length(text)))
			   : NULL;
}

static Numeric
epoch_seconds(TimestampTz instant)
{
	return int64_div_fast_to_numeric(instant - UNIX_EPOCH_USECS, 6);
}

/* The number divided by ten to a power, exactly. */
static Numeric
scaled_down(Numeric number, int power)
{
	int64 integer;

	if (numeric_image_to_integer(varlena_image((struct varlena *) number), &integer))
		return int64_div_fast_to_numeric(integer, power);
	return numeric_mul_opt_error(number, numeric_from_text(psprintf("1e-%d", power)), NULL);
}

/*
 * Where a number sorts.  Epochs in small units and compact times become epoch seconds.  Numbers of
 * the same length keep their order, because they may be counters all the same: the order number
 * 202405010075 sorts between 00:59 and 01:00 of that day.
 */
static Numeric
ordinal_of_number(Numeric number, const TimeSpelling *time)
{
	TimestampTz instant;
	int excess;

	if (!time->is_number || time->number.ndigits < LEAST_SCALED_DIGITS)
		return number;
	if (!is_meant_as_compact(&time->number))
		return scaled_down(number, 3 * (int) epoch_unit_of(&time->number));
	excess = compact_nearest_instant(&time->number, &instant);
	if (excess == 0)
		return epoch_seconds(instant);
	return numeric_add_opt_error(epoch_seconds(excess < 0 ? instant - 1 : instant),
								 scaled_down(number, TIE_BREAKER_SCALE), NULL);
}

/*
 * A value that sorts, as jsonb, where this one belongs: a time in any spelling becomes its epoch
 * seconds, a number in a string becomes that number, and other numbers and strings stay.
 */
bool
ordinal_from_json(const JsonbValue *value, JsonbValue *ordinal)
{
	TypeWrapper wrapper;
	TimeSpelling time = {0};
	TimestampTz instant;
	Numeric number;
	bool is_time;

	*ordinal = *value;
	wrapper = json_unwrap(ordinal, WRAPPER_OBJECT_ID);
	if (wrapper == WRAPPER_OBJECT_ID)
		return ordinal->type == jbvString;

	is_time = read_unwrapped(ordinal, wrapper, &time);
	if (is_time && !time.is_number)
		number = time_instant(&time, TIME_ANY, &instant) ? epoch_seconds(instant) : NULL;
	else if (wrapper == WRAPPER_DATE)
		number = NULL;
	else if ((number = number_of(ordinal, wrapper, time.is_number)) != NULL)
		number = ordinal_of_number(number, &time);
	else
		return ordinal->type == jbvString && wrapper == NO_WRAPPER &&
			   !resembles_time(text_of(ordinal));

	*ordinal = (JsonbValue){.type = jbvNumeric, .val.numeric = number};
	return number != NULL;
}
