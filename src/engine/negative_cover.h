/*
 * negative_cover.h
 *	  Agree sets, each with a witness: two rows that agree on exactly those fields.
 *
 * An agree set refutes X -> A when it holds X and lacks A.  The cover need not have every agree
 * set of the rows, only enough to refute each dependency that is false.
 */
#ifndef COD3_NEGATIVE_COVER_H
#define COD3_NEGATIVE_COVER_H

#include "validation_graph.h"

/*
 * Two copies of one row make a witness whose paths are the same.  A set whose witness was
 * deleted has NO_PATH for both, and stays in force until the downward search has dealt with it.
 */
typedef struct Witness
{
	PathId a;
	PathId b;
} Witness;

typedef struct NegativeCover
{
	ValidationGraph *graph;
	SetList sets;
	Witness *witnesses;
	size_t capacity;
	size_t nlost;

	/* When redundant sets were last removed. */
	size_t pruned_count;
	Work pruned_at;
} NegativeCover;

extern void negative_cover_init(NegativeCover *cover, ValidationGraph *graph);
extern void negative_cover_free(NegativeCover *cover);
extern void negative_cover_add(NegativeCover *cover, const FieldWord *set, Witness witness);
extern void negative_cover_add_repeats(NegativeCover *cover, const FieldWord *targets);
extern void negative_cover_mark_lost(NegativeCover *cover);
extern void negative_cover_take_lost(NegativeCover *cover, FieldWord *set);
extern void negative_cover_drop_lost(NegativeCover *cover);
extern void negative_cover_renumber(NegativeCover *cover, const PathId *moved);
extern bool negative_cover_is_witnessed(const NegativeCover *cover);
extern void negative_cover_prune(NegativeCover *cover, const FieldWord *targets);

#endif
