/*
 * outlook.c
 *	  Whether a rule would have lasted, and how many exceptions it must tolerate.
 */
#include "compat.h"

#include <math.h>

#include "suggest/outlook.h"
#include "suggest/suggest_weights.h"

/* How far to trust a rule that has had so many independent chances to break, and has not. */
double
confidence_after(double trials)
{
	return trials / (trials + UNSEEN_FAILURES);
}

/* The rate of exceptions in the periods from "first" up to "end". */
static double
rate_between(const TrackRecord *record, int first, int end)
{
	int64 checked = 0;
	int64 broken = 0;

	for (int period = first; period < end; period++)
	{
		checked += record->checked[period];
		broken += record->broken[period];
	}
	return (double) broken / (double) Max(checked, 1);
}

/* Exceptions that come in bursts make a rate less certain than their number alone would. */
static double
standard_error(const TrackRecord *record, double rate, int64 checked)
{
	double squares = 0;

	for (int period = 0; period < HISTORY_PERIODS; period++)
		squares +=
			pow((double) record->broken[period] - rate * (double) record->checked[period], 2);
	return sqrt(Max(squares, rate * (1 - rate) * (double) checked)) / (double) checked;
}

/* Keeps only the digits that the margin leaves any meaning. */
static double
round_up(double tolerance, double margin)
{
	double scale = pow(10, ceil(-log10(margin / 2)));

	return ceil(tolerance * scale) / scale;
}

/*
 * Judges a rule that is the same whichever rows it is learned from, such as not_null.
 *
 * One with exceptions gets the rate that the table would have if it doubled at its latest rate,
 * and a margin for chance.  That margin shrinks as a table grows, so a large table's tolerance is
 * close to its rate, and a bad batch still shows.  The caller decides what rate is worth a rule.
 */
Outlook
judge_record(const TrackRecord *record)
{
	Outlook outlook = {0};
	double rate = rate_between(record, 0, HISTORY_PERIODS);
	double latest = Max(rate_between(record, HISTORY_PERIODS / 2, HISTORY_PERIODS),
						rate_between(record, HISTORY_PERIODS - LATEST_PERIODS, HISTORY_PERIODS));

	for (int period = 0; period < HISTORY_PERIODS; period++)
	{
		outlook.checked += record->checked[period];
		outlook.broken += record->broken[period];
	}
	outlook.confidence = confidence_after((double) (outlook.checked - outlook.broken));
	if (outlook.broken > 0 && outlook.broken < outlook.checked)
	{
		double margin = MARGIN_IN_ERRORS * standard_error(record, rate, outlook.checked);

		outlook.max_error = round_up((rate + Max(rate, latest)) / 2 + margin, margin);
		outlook.confidence *= CONFIDENCE_IN_RATE;
	}
	outlook.lasts = outlook.confidence >= MIN_CONFIDENCE && outlook.max_error < 1;
	return outlook;
}
