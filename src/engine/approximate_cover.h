/*
 * approximate_cover.h
 *	  Keeps the minimal approximate dependencies and keys current.
 */
#ifndef COD3_APPROXIMATE_COVER_H
#define COD3_APPROXIMATE_COVER_H

#include "positive_cover.h"
#include "removal_bounds.h"
#include "validation_graph.h"

typedef struct ApproximateCover
{
	ValidationGraph *graph;
	PositiveCover *positive; /* which gets the answer */
	double max_error;

	/* By right side. */
	RemovalBounds *known;
	size_t *needed;	  /* how many bounds its last search from nothing left */
	FieldSet unknown; /* the right sides that have no bounds, or whose answer is incomplete */

	/* The rows that the bounds describe, as the copies of each path. */
	uint32_t *counted_copies;
	PathId ncounted;

	/* Since then; and the tightest bounds on either side of the limit. */
	int64_t inserts;
	int64_t deletes;
	int64_t most_that_holds;
	int64_t least_that_fails;

	uint64_t searches; /* of a right side from nothing */
} ApproximateCover;

extern void approximate_cover_init(ApproximateCover *cover, ValidationGraph *graph,
								   PositiveCover *positive, double max_error);
extern void approximate_cover_free(ApproximateCover *cover);
extern void approximate_cover_renumber(ApproximateCover *cover, const PathId *moved);
extern void approximate_cover_settle(ApproximateCover *cover, double *progress);

static inline void
approximate_cover_note_change(ApproximateCover *cover, int64_t copies)
{
	cover->inserts += GREATER(copies, 0);
	cover->deletes += GREATER(-copies, 0);
}

#endif
