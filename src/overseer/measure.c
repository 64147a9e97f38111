/*
 * measure.c
 *	  The exact count, sum, least and greatest of numbers that come and go.
 *
 * A float counts as the shortest decimal that stands for it, so that a sum does not depend on the
 * order of its terms, and a delete undoes an insert.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "utils/builtins.h"

#include "fields/number_text.h"
#include "fields/numeric_image.h"
#include "overseer/measure.h"

/* The fixed point's digits.  A sum has room for ten times the greatest number, and then one. */
#define WHOLE_DIGITS 16
#define FRACTION_DIGITS 20
#define WHOLE_LIMIT INT64CONST(10000000000000000)
#define FIXED_ONE ((int128) WHOLE_LIMIT * 10000)
#define SUM_LIMIT (FIXED_ONE * WHOLE_LIMIT * 10)

/* The sum and extremes of the numbers that do not fit the fixed point.  Each may be NULL. */
typedef struct NumericPart
{
	Numeric sum;
	Numeric least;
	Numeric greatest;
} NumericPart;

static Numeric
calculate(PGFunction function, Numeric a, Numeric b)
{
	if (a == NULL || b == NULL)
		return a != NULL ? a : b;
	return DatumGetNumeric(DirectFunctionCall2(function, NumericGetDatum(a), NumericGetDatum(b)));
}

/* Reads what an output function wrote. */
static Amount
amount_of_text(const char *text)
{
	const char *next = text + (*text == '-');
	int128 fixed = 0;
	int digits = 0;

	for (; *next >= '0' && *next <= '9' && digits < WHOLE_DIGITS; digits++)
		fixed = fixed * 10 + (*next++ - '0');
	digits = 0;
	if (*next == '.')
		for (next++; *next >= '0' && *next <= '9' && digits < FRACTION_DIGITS; digits++)
			fixed = fixed * 10 + (*next++ - '0');
	if (*next != '\0')
		return (Amount){.numeric = numeric_from_text(text)};

	for (; digits <= FRACTION_DIGITS - 8; digits += 8)
		fixed *= 100000000;
	for (; digits < FRACTION_DIGITS; digits++)
		fixed *= 10;
	return (Amount){*text == '-' ? -fixed : fixed};
}

static Amount
amount_of_integer(int64 integer)
{
	if (integer <= -WHOLE_LIMIT || integer >= WHOLE_LIMIT)
		return (Amount){.numeric = int64_to_numeric(integer)};
	return (Amount){integer * FIXED_ONE};
}

/*
 * Converts a value of an integer, float or numeric type.  The result may point into the current
 * memory context.
 */
Amount
amount_of(Oid type, Datum value)
{
	char text[DOUBLE_SHORTEST_DECIMAL_LEN];
	struct varlena *number;
	int64 integer;

	switch (type)
	{
		case INT2OID:
			return amount_of_integer(DatumGetInt16(value));
		case INT4OID:
			return amount_of_integer(DatumGetInt32(value));
		case INT8OID:
			return amount_of_integer(DatumGetInt64(value));
		case FLOAT4OID:
			float_to_shortest_decimal_buf(DatumGetFloat4(value), text);
			return amount_of_text(text);
		case FLOAT8OID:
			double_to_shortest_decimal_buf(DatumGetFloat8(value), text);
			return amount_of_text(text);
		default:
			number = PG_DETOAST_DATUM_PACKED(value);
			if (numeric_image_to_integer(varlena_image(number), &integer))
				return amount_of_integer(integer);
			return amount_of_text(
				DatumGetCString(DirectFunctionCall1(numeric_out, PointerGetDatum(number))));
	}
}

static Numeric
fixed_to_numeric(int128 fixed)
{
	char text[48];
	char *start = text + sizeof(text) - 1;
	uint128 rest = fixed < 0 ? -fixed : fixed;

	*start = '\0';
	for (int place = -FRACTION_DIGITS; rest > 0 || place <= 0; place++, rest /= 10)
	{
		if (place == 0 && *start != '\0')
			*--start = '.';
		if (rest % 10 != 0 || place >= 0 || *start != '\0')
			*--start = (char) ('0' + rest % 10);
	}
	if (fixed < 0)
		*--start = '-';
	return numeric_from_text(start);
}

static void
combine(MemoryContext context, Numeric *kept, PGFunction function, Numeric other)
{
	Numeric old = *kept;
	Numeric result;

	if (other == NULL)
		return;
	result = calculate(function, old, other);
	*kept = memcpy(MemoryContextAlloc(context, VARSIZE(result)), result, VARSIZE(result));
	if (old != NULL)
		pfree(old);
}

static void
add_numerics(MemoryContext context, Measure *measure, const NumericPart *other)
{
	if (measure->numeric == NULL)
		measure->numeric = MemoryContextAllocZero(context, sizeof(NumericPart));
	combine(context, &measure->numeric->sum, numeric_add, other->sum);
	combine(context, &measure->numeric->least, numeric_smaller, other->least);
	combine(context, &measure->numeric->greatest, numeric_larger, other->greatest);
}

static inline void
add_to_sum(MemoryContext context, Measure *measure, int128 term)
{
	measure->sum += term;
	if (likely(measure->sum < SUM_LIMIT && measure->sum > -SUM_LIMIT))
		return;
	add_numerics(context, measure, &(NumericPart){fixed_to_numeric(measure->sum)});
	measure->sum = 0;
}

static inline void
note_extremes(Measure *measure, int128 least, int128 greatest)
{
	if (measure->nleast == 0 || least < measure->least)
	{
		measure->least = least;
		measure->nleast = 0;
	}
	if (measure->ngreatest == 0 || greatest > measure->greatest)
	{
		measure->greatest = greatest;
		measure->ngreatest = 0;
	}
	measure->nleast += least == measure->least && measure->nleast < PG_INT32_MAX;
	measure->ngreatest += greatest == measure->greatest && measure->ngreatest < PG_INT32_MAX;
}

static bool
take_away(MemoryContext context, Measure *measure, const Amount *amount)
{
	if (amount->numeric != NULL || measure->nleast == 0 || measure->ngreatest == 0 ||
		amount->fixed < measure->least || amount->fixed > measure->greatest)
		return false;
	measure->count--;
	add_to_sum(context, measure, -amount->fixed);
	measure->nleast -= amount->fixed == measure->least;
	measure->ngreatest -= amount->fixed == measure->greatest;
	return (measure->nleast > 0 && measure->ngreatest > 0) ||
		   (measure->count == 0 && measure->nleast == 0 && measure->ngreatest == 0);
}

/*
 * Negative "copies" take a number away.  Returns false if that leaves the measure unknown, as
 * when the least has gone; it must then be made again from the numbers that remain.
 */
bool
measure_add(MemoryContext context, Measure *measure, const Amount *amount, int64 copies)
{
	for (; copies < 0; copies++)
		if (!take_away(context, measure, amount))
			return false;
	for (; copies > 0; copies--)
	{
		measure->count++;
		if (unlikely(amount->numeric != NULL))
			add_numerics(context, measure,
						 &(NumericPart){amount->numeric, amount->numeric, amount->numeric});
		else
		{
			add_to_sum(context, measure, amount->fixed);
			note_extremes(measure, amount->fixed, amount->fixed);
		}
	}
	return true;
}

/* Adds another measure to one, which may then point into the current memory context. */
void
measure_merge(Measure *measure, const Measure *other)
{
	measure->count += other->count;
	add_to_sum(CurrentMemoryContext, measure, other->sum);
	if (other->nleast > 0)
		note_extremes(measure, other->least, other->greatest);
	if (other->numeric != NULL)
		add_numerics(CurrentMemoryContext, measure, other->numeric);
}

void
measure_empty(Measure *measure)
{
	if (measure->numeric != NULL)
	{
		void *parts[] = {measure->numeric->sum, measure->numeric->least, measure->numeric->greatest,
						 measure->numeric};

		for (size_t i = 0; i < lengthof(parts); i++)
			if (parts[i] != NULL)
				pfree(parts[i]);
	}
	*measure = (Measure){0};
}

/* As in to_jsonb, NaN and the infinities are strings. */
static void
append_member(StringInfo json, const char *name, Numeric number)
{
	const char *quote = numeric_is_nan(number) || numeric_is_inf(number) ? "\"" : "";

	appendStringInfo(json, ",\"%s\":%s%s%s", name, quote, numeric_normalize(number), quote);
}

void
measure_append_json(StringInfo json, const Measure *measure)
{
	const NumericPart *numeric = measure->numeric != NULL ? measure->numeric : &(NumericPart){0};
	bool has_fixed = measure->nleast > 0;
	Numeric sum;

	if (measure->count == 0)
	{
		appendStringInfoString(json,
							   "{\"count\":0,\"sum\":null,\"min\":null,\"max\":null,\"avg\":null}");
		return;
	}

	/* The digits of the average follow the sum's scale, which must not show the order of terms. */
	sum = calculate(numeric_add, fixed_to_numeric(measure->sum), numeric->sum);
	sum = DatumGetNumeric(DirectFunctionCall1(numeric_trim_scale, NumericGetDatum(sum)));
	appendStringInfo(json, "{\"count\":%lld", (long long) measure->count);
	append_member(json, "sum", sum);
	append_member(json, "min",
				  calculate(numeric_smaller, has_fixed ? fixed_to_numeric(measure->least) : NULL,
							numeric->least));
	append_member(json, "max",
				  calculate(numeric_larger, has_fixed ? fixed_to_numeric(measure->greatest) : NULL,
							numeric->greatest));
	append_member(json, "avg", calculate(numeric_div, sum, int64_to_numeric(measure->count)));
	appendStringInfoChar(json, '}');
}
