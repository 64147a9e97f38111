/*
 * sieve_plan.h
 *	  Arranges candidate dependencies as a tree of the fields by which rows are split.
 */
#ifndef COD3_SIEVE_PLAN_H
#define COD3_SIEVE_PLAN_H

#include "packed_rows.h"

typedef struct SieveCandidate
{
	FieldWord lhs;
	FieldWord rhs;
} SieveCandidate;

/* It stands for the left side made of its field and those of its ancestors. */
typedef struct SieveNode
{
	int field; /* -1 at the root */
	int nchildren;
	int height;		 /* 0 at a leaf */
	size_t size;	 /* of its subtree, which follows it, one child's after another */
	FieldWord own;	 /* the right sides of the candidates with this left side */
	FieldWord below; /* those of its descendants */

	ByteMask field_bytes;
	ByteMask own_bytes;
	ByteMask rhs_bytes; /* of "own" and "below" */
} SieveNode;

#define foreach_child(child, node) \
	for (const SieveNode *child = (node) + 1; (child) < (node) + (node)->size; \
		 (child) += (child)->size)

extern SieveNode *sieve_plan(Runtime *runtime, const RowLayout *layout, const double *agreement,
							 SieveCandidate *candidates, size_t count);

#endif
