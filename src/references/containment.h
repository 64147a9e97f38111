/*
 * containment.h
 *	  Counts exactly how many values of each reference are in its key.
 */
#ifndef COD3_CONTAINMENT_H
#define COD3_CONTAINMENT_H

#include "references/projection.h"
#include "references/reference_context.h"

typedef struct PairCounts
{
	int64 values; /* that refer */
	int64 matches;
	int64 distinct_matches;
	int64 keys;
	int64 distinct_keys;
} PairCounts;

/* It points into itself, and so is not copied. */
typedef struct PairEnds
{
	Projection from;
	Projection to;
	ComparedField fields[2][INDEX_MAX_KEYS];
} PairEnds;

/* Gives both ends the coder for a part of a key that is compared by its type. */
typedef Coder *(*CoderFinder)(void *arg, Attribute *part);

extern bool measure_containment(const ReferenceContext *context, const List *collections,
								const List *references);

/* Its first and last steps, between which a monitor has the counts already. */
extern void find_pair_ends(const Reference *reference, CoderFinder find_coder, void *arg,
						   PairEnds *ends);
extern void store_pair_counts(Reference *reference, const PairCounts *counts);

#endif
