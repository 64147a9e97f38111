/*
 * number_sample.c
 *	  Tells whether a number is like some others in size.
 */
#include "compat.h"

#include <math.h>

#include "styles/number_sample.h"

/* Two numbers are near if neither is more than this many times the other. */
#define NEAR_FACTOR 2

/* This share of a sample's smallest numbers are untypical, and as many of its largest. */
#define UNTYPICAL_SHARE 0.15

static int
compare_numbers(const void *a, const void *b)
{
	return (*(const double *) a > *(const double *) b) -
		   (*(const double *) a < *(const double *) b);
}

void
sample_sort(NumberSample *sample)
{
	qsort(sample->numbers, sample->count, sizeof(double), compare_numbers);
}

/* Returns NaN for an empty one. */
double
sample_median(const NumberSample *sample)
{
	return sample->count > 0 ? sample->numbers[sample->count / 2] : NAN;
}

static int
count_below(const NumberSample *sample, double number)
{
	int low = 0;

	for (int high = sample->count; low < high;)
	{
		int middle = (low + high) / 2;

		if (sample->numbers[middle] < number)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static int
count_up_to(const NumberSample *sample, double number)
{
	return count_below(sample, nextafter(number, INFINITY));
}

bool
is_near_sample(const NumberSample *sample, double number)
{
	return count_up_to(sample, fmax(number * NEAR_FACTOR, number / NEAR_FACTOR)) >
		   count_below(sample, fmin(number * NEAR_FACTOR, number / NEAR_FACTOR));
}

bool
is_typical_of_sample(const NumberSample *sample, double number)
{
	return count_up_to(sample, number) > UNTYPICAL_SHARE * sample->count &&
		   count_below(sample, number) < (1 - UNTYPICAL_SHARE) * sample->count;
}
