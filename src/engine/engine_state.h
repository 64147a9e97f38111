/*
 * engine_state.h
 *	  The state of an engine.  settling.c gives its invariants.
 */
#ifndef COD3_ENGINE_STATE_H
#define COD3_ENGINE_STATE_H

#include "approximate_cover.h"
#include "arrivals.h"
#include "engine_options.h"
#include "insertion.h"
#include "route_costs.h"
#include "team.h"

struct Engine
{
	Runtime runtime;
	EngineOptions options;
	ValidationGraph graph;
	NegativeCover negative;
	PositiveCover positive;
	Inserter inserter;
	ApproximateCover approximate; /* only with max_error */
	Arrivals arrivals;			  /* only of the rows from engine_append */

	const Team *team; /* or NULL */

	bool settled; /* do the covers describe the linked paths? */
	uint64_t cases[NUM_CASES];
	uint64_t searches;
	double progress;
	RouteCosts costs;
};

static inline bool
is_approximate(const struct Engine *engine)
{
	return engine->options.max_error > 0;
}

static inline void
unlink_empty_paths(struct Engine *engine)
{
	if (graph_unlink_empty(&engine->graph))
		negative_cover_mark_lost(&engine->negative);
}

#endif
