/*
 * knapsack.c
 *	  Picks the items of greatest total value, within a weight and a number of items.
 *
 * This is the usual dynamic programme over both limits.  Large weights are rounded up to a coarser
 * unit, which may leave a little room unused but never takes too much.
 */
#include "compat.h"

#include <math.h>

#include "overseer/knapsack.h"

#define MAX_UNITS 512

/* Of equally good packings, the one with earlier items wins.  Leaks into the current context. */
void
knapsack_pack(KnapsackItem *items, int nitems, int64 most_weight, int most_items)
{
	double unit = fmax(1, ceil((double) most_weight / MAX_UNITS));
	int room = (int) (Max(most_weight, 0) / unit);
	int stride = room + 1;
	int nstates = (most_items + 1) * stride;
	double *best = palloc0(nstates * sizeof(double)); /* by the items and the units allowed */
	bool *takes = palloc0((Size) (nitems + 1) * nstates);
	int *units = palloc((nitems + 1) * sizeof(int));
	int state = nstates - 1;

	for (int i = 0; i < nitems; i++)
	{
		units[i] = (int) fmin(ceil(items[i].weight / unit), stride);
		for (int count = most_items; count > 0; count--)
			for (int at = count * stride + units[i]; at < (count + 1) * stride; at++)
			{
				double value = best[at - stride - units[i]] + items[i].value;

				takes[(Size) i * nstates + at] = value > best[at];
				best[at] = fmax(best[at], value);
			}
	}
	for (int i = nitems - 1; i >= 0; i--)
	{
		items[i].taken = takes[(Size) i * nstates + state];
		if (items[i].taken)
			state -= stride + units[i];
	}
}
