/*
 * removal_bounds.h
 *	  For one right side, some left sides with bounds on the rows to remove for each to hold.
 */
#ifndef COD3_REMOVAL_BOUNDS_H
#define COD3_REMOVAL_BOUNDS_H

#include "set_list.h"

/* The upper bound of a left side that was counted on only some of the rows. */
#define UNBOUNDED (INT64_MAX / 2)

typedef struct RemovalBound
{
	int64_t least;
	int64_t most;
	bool holds; /* as of the last settling */

	/*
	 * If not NULL, a bit for each of so many paths.  The rows of those that have it set need
	 * "least" removals among themselves, so deleting any other row leaves that bound as it is.
	 */
	uint32_t npaths;
	uint64_t *witnesses;
} RemovalBound;

typedef struct RemovalBounds
{
	SetList left_sides;
	RemovalBound *bounds; /* in the same order */
	size_t capacity;

	/* An open-addressed table of places in the lists, each plus one. */
	size_t *slots;
	size_t nslots;
} RemovalBounds;

extern void removal_bounds_add(Runtime *runtime, RemovalBounds *known, const FieldWord *lhs,
							   RemovalBound bound);
extern const RemovalBound *removal_bounds_find(const RemovalBounds *known, const FieldWord *lhs);
extern void removal_bounds_clear(Runtime *runtime, RemovalBounds *known);

static inline void
removal_bound_drop_witnesses(Runtime *runtime, RemovalBound *bound)
{
	runtime_free(runtime, bound->witnesses);
	bound->witnesses = NULL;
}

#endif
