/*
 * route_costs.h
 *	  What the routes for a batch have cost so far, and so what they would cost now.
 */
#ifndef COD3_ROUTE_COSTS_H
#define COD3_ROUTE_COSTS_H

#include "positive_cover.h"
#include "validation_graph.h"

typedef struct RouteCosts
{
	const ValidationGraph *graph;
	const PositiveCover *positive;

	/* What the last search cost, and on how many paths. */
	Work search_work;
	size_t search_paths;

	/* The same for the last join, for each unit of its size. */
	double join_rate;
	size_t join_paths;

	/* Until this count of work, so many new paths are taken to be too many for one at a time. */
	Work large_until;
	double large_batch;
	Work patience;
} RouteCosts;

/* How absorbing a batch's paths one at a time has gone so far. */
typedef struct SingleTrial
{
	size_t done;
	Work began;
	Work after_first; /* which pays for bringing the edges up to date */
	Work comparing;
	Work most_comparing; /* for one path */
} SingleTrial;

extern double search_cost(const RouteCosts *costs);
extern double join_cost(const RouteCosts *costs);
extern bool batch_is_large(const RouteCosts *costs);

extern void note_search(RouteCosts *costs, Work work, bool whole);
extern void note_join(RouteCosts *costs, size_t nnew, Work work);
extern void note_trial_success(RouteCosts *costs, const SingleTrial *trial);
extern bool trial_gives_way(RouteCosts *costs, const SingleTrial *trial);

static inline void
trial_note_path(SingleTrial *trial, const Runtime *runtime, Work comparing)
{
	if (trial->done++ == 0)
		trial->after_first = runtime->work;
	trial->comparing += comparing;
	trial->most_comparing = GREATER(trial->most_comparing, comparing);
}

/*
 * Is something that costs "other" the better way to finish, if "done" steps took "spent" and
 * "remaining" more are left?  A quarter of it is always allowed, so that one costly step decides
 * nothing.
 */
static inline bool
should_give_way(double other, Work spent, size_t done, size_t remaining)
{
	return done > 0 && (double) spent > other / 4 &&
		   (double) spent / (double) done * (double) remaining > other;
}

#endif
