/*
 * approximate.h
 *	  Minimal dependencies and keys that hold once a few rows are removed.
 */
#ifndef COD3_APPROXIMATE_H
#define COD3_APPROXIMATE_H

#include "clusters.h"

typedef struct ApproximateSearch
{
	const Columns *columns;
	bool distinct_nulls;
	int max_lhs;
	size_t max_removals;

	/* Gets each minimal left side, and the fewest rows to remove for it to hold. */
	void (*found)(void *arg, const FieldWord *lhs, int rhs, size_t removals);
	void *arg;
} ApproximateSearch;

/* Searches the right sides from first_rhs to last_rhs.  One past the last field means keys. */
extern void search_approximately(Runtime *runtime, const ApproximateSearch *request, int first_rhs,
								 int last_rhs);
extern size_t removals_within(double max_error, size_t nrows);

#endif
