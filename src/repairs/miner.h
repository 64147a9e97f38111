/*
 * miner.h
 *	  Measures how well each small left side predicts each other field.
 */
#ifndef COD3_MINER_H
#define COD3_MINER_H

#include "repairs/sheet.h"

typedef struct Fit
{
	CodedRule rule;
	int64 rows;		/* that the rule speaks about */
	int64 shared;	/* those of them that share their left side with another */
	int64 groups;	/* that the shared rows form */
	int64 removals; /* the fewest rows to remove for the rule to hold */
	bool minimal;	/* is no rule with part of its left side within max_error? */

	/*
	 * A row that is alone in its group cannot disagree, so these look only at the shared rows.
	 * Both run from 0 to 1.
	 */
	double lift;		 /* how much of the disagreement under any simpler rule it does away with */
	double significance; /* whether there was enough of that to rule out luck */
} Fit;

typedef struct MinerOptions
{
	int max_lhs;
	double max_error;
	NullsReading nulls;
	bool hasty; /* may it give up on a rule whose first groups look hopeless? */

	/* Gets each rule within max_error.  The fit lasts only for the call. */
	void (*visit)(void *arg, const Fit *fit);
	void *arg;
} MinerOptions;

extern void mine_rules(Sheet *sheet, const MinerOptions *options);

static inline double
fit_error(const Fit *fit)
{
	return (double) fit->removals / (double) Max(fit->rows, 1);
}

static inline double
fit_support(const Fit *fit)
{
	return (double) fit->shared / (double) Max(fit->rows, 1);
}

/* Rises evenly from 0 at "low" to 1 at "high". */
static inline double
ramp(double value, double low, double high)
{
	return Max(0, Min(1, (value - low) / (high - low)));
}

#endif
