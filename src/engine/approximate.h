/*
 * approximate.h
 *	  Minimal dependencies and keys that hold once a few rows are removed.
 */
#ifndef COD3_APPROXIMATE_H
#define COD3_APPROXIMATE_H

#include "clusters.h"
#include "removal_bounds.h"

typedef struct ApproximateSearch
{
	const Columns *columns;
	bool distinct_nulls;
	Splitter *splitter; /* if not NULL, one for those two, which the search uses and frees */
	int max_lhs;
	size_t max_removals;
	FieldSet right_sides; /* one past the last field means keys */

	/*
	 * If not NULL, by right side: bounds that are each wholly on one side of max_removals.  The
	 * search relies on them, and adds a bound for each left side that it counts.
	 */
	RemovalBounds *known;
	double *progress; /* if not NULL, is kept between 0 and 1 */

	/*
	 * Gets each minimal left side, and the fewest rows to remove for it to hold, or a known upper
	 * bound on that.  Returns false to end the search.
	 */
	bool (*found)(void *arg, const FieldWord *lhs, int rhs, size_t removals);

	/*
	 * If not NULL, the first names the right sides in turn, in place of right_sides, and then -1.
	 * The second is called before each left side, and returns false to end the search.
	 */
	int (*next_side)(void *arg);
	bool (*check_in)(void *arg);
	void *arg;
} ApproximateSearch;

extern void search_approximately(Runtime *runtime, const ApproximateSearch *request);
extern size_t removals_within(double max_error, size_t nrows);

#endif
