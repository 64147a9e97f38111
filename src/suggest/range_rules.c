/*
 * range_rules.c
 *	  Suggests that a measure keeps its sign and its order of magnitude.
 *
 * A range is there to catch a wrong unit or sign, and not an unusual value.  So it begins at zero,
 * or lies evenly around it, and ends at a round number well beyond all that was seen.  How far
 * beyond depends on the tail, which shows in how much the largest values of the periods differ.
 */
#include "compat.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/float.h"

#include "suggest/bound_weights.h"
#include "suggest/field_checks.h"
#include "suggest/range_rules.h"

#define HALF_THE_PERIODS (HISTORY_PERIODS / 2)

/* The periods have equally many values, however the NULLs are spread. */
typedef struct Periods
{
	double least[HISTORY_PERIODS];
	double greatest[HISTORY_PERIODS];
	double mean[HISTORY_PERIODS];
	double largest[HISTORY_PERIODS]; /* in magnitude */
} Periods;

static Periods
summarize_periods(const Quantities *numbers)
{
	Periods periods = {0};
	RowId row = 0;

	for (uint64 period = 0; period < HISTORY_PERIODS; period++)
	{
		RowId length = numbers->count * (period + 1) / HISTORY_PERIODS -
					   numbers->count * period / HISTORY_PERIODS;
		double least = get_float8_infinity();
		double greatest = -least;
		double sum = 0;

		for (RowId seen = 0; seen < length; row++)
		{
			double number = place_in_row(numbers, row);

			if (isnan(number))
				continue;
			least = Min(least, number);
			greatest = Max(greatest, number);
			sum += number;
			seen++;
		}
		periods.least[period] = least;
		periods.greatest[period] = greatest;
		periods.mean[period] = sum / length;
		periods.largest[period] = Max(-least, greatest);
		budget_poll(numbers->series->history->budget);
	}
	return periods;
}

static int
compare_doubles(const void *a, const void *b)
{
	return float8_cmp_internal(*(const double *) a, *(const double *) b);
}

static double *
sorted(const double *numbers, int count)
{
	double *copy = memcpy(palloc(count * sizeof(double)), numbers, count * sizeof(double));

	qsort(copy, count, sizeof(double), compare_doubles);
	return copy;
}

static double
mean_of(const double *numbers, int count)
{
	double sum = 0;

	for (int i = 0; i < count; i++)
		sum += numbers[i];
	return sum / count;
}

/* Kendall's rank correlation with time. */
static double
trend_of(const double *numbers)
{
	int agreement = 0;

	for (int later = 0; later < HISTORY_PERIODS; later++)
		for (int earlier = 0; earlier < later; earlier++)
			agreement += float8_cmp_internal(numbers[later], numbers[earlier]);
	return agreement / (HISTORY_PERIODS * (HISTORY_PERIODS - 1) / 2.0);
}

static bool
rises_or_falls(const double *numbers)
{
	double earlier = mean_of(numbers, HALF_THE_PERIODS);
	double later = mean_of(numbers + HALF_THE_PERIODS, HALF_THE_PERIODS);

	return fabs(trend_of(numbers)) >= MIN_TREND &&
		   fabs(later - earlier) >= MIN_DRIFT * Min(fabs(earlier), fabs(later));
}

/* A counter or a balance moves further from period to period than within one. */
static bool
wanders(const Periods *periods)
{
	const double *means = sorted(periods->mean, HISTORY_PERIODS);
	double width =
		mean_of(periods->greatest, HISTORY_PERIODS) - mean_of(periods->least, HISTORY_PERIODS);

	return means[HISTORY_PERIODS - 1] - means[0] > width;
}

/* Prices that rise will pass any bound, but still keep their sign. */
static bool
drifts(const Periods *periods)
{
	return rises_or_falls(periods->mean) || rises_or_falls(periods->largest);
}

/* The next of 1, 2, 5, 10, 20 and so on. */
static double
round_bound(double number)
{
	double power = pow(10, floor(log10(number)));
	double leading = number / power;

	return power * (leading <= 1 ? 1 : leading <= 2 ? 2 : leading <= 5 ? 5 : 10);
}

/*
 * Learns from the first periods what no magnitude will exceed, which is infinite if they do not
 * tell.  Hill's estimator gives the power of the number of rows by which the largest value grows.
 */
static double
learn_bound(const Periods *periods, int count)
{
	const double *largest = sorted(periods->largest, count);
	int middle = count / 2 - 1;
	double power = 0;

	if (largest[middle] == 0)
		return get_float8_infinity();
	for (int i = middle + 1; i < count; i++)
		power += log(largest[i] / largest[middle]) / (count - middle - 1);
	return largest[count - 1] * Max(MIN_HEADROOM, pow(GROWTH_ALLOWED, power));
}

/* Returns 0 if there is no bound that lasts, is worth having, and is not that of the type. */
static double
choose_bound(const Quantities *numbers, const Periods *periods)
{
	const double *largest = sorted(periods->largest, HISTORY_PERIODS);
	double bound = learn_bound(periods, HISTORY_PERIODS);
	Oid type = numbers->operand.type;

	if (largest[HISTORY_PERIODS - 1] > learn_bound(periods, HALF_THE_PERIODS) ||
		bound < MIN_BOUND || bound > MAX_BOUND)
		return 0;
	bound = round_bound(bound);
	if (bound >= MAX_BOUND_OVER_USUAL * largest[HALF_THE_PERIODS] ||
		(type == INT2OID && bound > PG_INT16_MAX) || (type == INT4OID && bound > PG_INT32_MAX))
		return 0;
	return bound;
}

/*
 * A temperature that has stayed above zero only thins out towards it, where a price stops.
 * Whole numbers mostly count something, and so stop there too.  A floor that rises moves away.
 */
static bool
keeps_sign(const Quantities *numbers, const Periods *periods)
{
	const double *least = sorted(periods->least, HISTORY_PERIODS);
	double spread = least[HALF_THE_PERIODS] - least[0];

	return least[0] >= 0 &&
		   (numbers->is_whole || least[0] == 0 || trend_of(periods->least) >= MIN_TREND ||
			least[0] >= MIN_SPREADS_FROM_ZERO * spread ||
			spread <= MAX_FLOOR_SPREAD * (mean_of(periods->mean, HISTORY_PERIODS) - least[0]));
}

/* A constant for which pg_catalog has an operator with that type; see safe_sql.c. */
static const char *
bound_sql(double bound, Oid type)
{
	int decimals = bound == 0 ? 0 : (int) Max(0, ceil(-log10(fabs(bound)) - 0.01));

	if (type == FLOAT4OID || type == FLOAT8OID)
		return psprintf("'%.*f'", decimals, bound);
	return psprintf("%.*f", type == NUMERICOID ? Max(decimals, 1) : decimals, bound);
}

/* A range passes the text that is no number.  Where there has been none, one rule can say both. */
static bool
should_require_numbers(const Quantities *numbers)
{
	const Series *series = numbers->series;

	return series->format.is_hidden && series->text.sql != NULL &&
		   numbers->count == series->nvalues - series->placeholders;
}

/* Returns whether the field has a rule that also requires its text to spell a number. */
bool
suggest_range(const Quantities *numbers)
{
	const Series *series = numbers->series;
	FieldCheck check = {.kind = "range", .name = psprintf("%s range", series->name)};
	Operand operand = numbers->operand;
	bool requires_numbers = should_require_numbers(numbers);
	Periods periods;
	double least;
	double greatest;
	double bound;

	if (numbers->count < MIN_VALUES || series->role.grows)
		return false;
	if (is_covered_by_table(series->history, check.name))
		return requires_numbers;
	periods = summarize_periods(numbers);
	least = sorted(periods.least, HISTORY_PERIODS)[0];
	greatest = sorted(periods.greatest, HISTORY_PERIODS)[HISTORY_PERIODS - 1];
	if (least == greatest || !isfinite(mean_of(periods.mean, HISTORY_PERIODS)) ||
		wanders(&periods) || (drifts(&periods) && trend_of(periods.mean) < 0) ||
		(numbers->is_whole && least >= FIRST_YEAR && greatest <= LAST_YEAR))
		return false;

	bound = drifts(&periods) ? 0 : choose_bound(numbers, &periods);
	check.outlook = outlook_without_exceptions(numbers->count);
	check.reason = psprintf("All %u values lie between %.10g and %.10g, and they do not drift.",
							numbers->count, least, greatest);
	if (bound > 0)
		check.predicate =
			psprintf("%s BETWEEN %s AND %s", operand.sql,
					 bound_sql(keeps_sign(numbers, &periods) ? 0 : -bound, operand.type),
					 bound_sql(bound, operand.type));
	else
	{
		check.name = psprintf("%s sign", series->name);
		if (!keeps_sign(numbers, &periods))
			return false;
		if (is_covered_by_table(series->history, check.name))
			return requires_numbers;
		check.predicate = psprintf("%s >= %s", operand.sql, bound_sql(0, operand.type));
		check.reason =
			psprintf("None of %u values is negative. The largest %s too much for an upper bound.",
					 numbers->count, drifts(&periods) ? "grow" : "vary");
	}
	if (requires_numbers)
		check.predicate =
			psprintf("%s IS NULL OR (%s) IS TRUE", series_text_sql(series).sql, check.predicate);
	return suggest_check(series, check) && requires_numbers;
}
