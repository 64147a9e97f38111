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

	/* Only for a shared search, which may once have all that was found so far forgotten. */
	void (*start_over)(void *arg);

	/* If not NULL, says whether there are so many bytes to spare for the sake of speed. */
	bool (*has_room)(void *arg, size_t bytes);

	/*
	 * If not NULL, the first names some right sides at a time, in place of right_sides, until it
	 * returns false.  The second is called before each left side, and returns false to give those
	 * up.
	 */
	bool (*next_sides)(void *arg, FieldWord *sides);
	bool (*check_in)(void *arg);
	void *arg;
} ApproximateSearch;

extern void search_approximately(Runtime *runtime, const ApproximateSearch *request);
extern size_t removals_within(double max_error, size_t nrows);

#endif
