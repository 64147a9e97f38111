/*
 * cliff.c
 *	  Finds the greatest drop in a falling list of scores.
 */
#include "cliff.h"

/* Drops that differ by less are equal but for rounding. */
#define EPSILON 1e-9

/* Of several equal drops the last is the cliff, and where there is none, all are above it. */
int
scores_above_cliff(const double *scores, int count)
{
	double greatest = 0;
	int above = count;

	for (int i = 1; i < count; i++)
	{
		double drop = scores[i - 1] - scores[i];

		if (drop > EPSILON && drop > greatest - EPSILON)
		{
			greatest = drop;
			above = i;
		}
	}
	return above;
}
