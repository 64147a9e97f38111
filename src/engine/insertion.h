/*
 * insertion.h
 *	  Validates the dependencies against one new row, and searches upward from those it breaks.
 */
#ifndef COD3_INSERTION_H
#define COD3_INSERTION_H

#include "edges.h"
#include "harmless_cache.h"

typedef struct Inserter
{
	NegativeCover *negative;
	PositiveCover *positive;
	Edges edges;
	uint64_t *cases; /* where to count each ValidationCase */
	HarmlessCache harmless;

	/* The current row's agree sets: the latest batch, and all that break something. */
	SetList batch;
	SetList harmful;
	Witness *witnesses; /* of the harmful sets */
	size_t witnesses_capacity;
} Inserter;

extern void inserter_init(Inserter *inserter, NegativeCover *negative, PositiveCover *positive,
						  uint64_t *cases);
extern void inserter_free(Inserter *inserter);
extern Work inserter_add_path(Inserter *inserter, PathId path, bool use_edges);
extern void inserter_add_repeat(Inserter *inserter, PathId path);
extern void inserter_check_pairs(Inserter *inserter, const PathPairs *pairs, const PathId *paths,
								 const FieldWord *sets);
extern void inserter_search_upward(Inserter *inserter);
extern void inserter_invalidate_cache(Inserter *inserter, const FieldWord *fields);
extern bool inserter_restore_witness(Inserter *inserter, const FieldWord *lost);
extern void inserter_renumber(Inserter *inserter, const PathId *moved);

#endif
