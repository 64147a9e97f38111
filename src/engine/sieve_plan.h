/*
 * sieve_plan.h
 *	  Copies a whole tree of left sides into one array, for the sieve.
 */
#ifndef COD3_SIEVE_PLAN_H
#define COD3_SIEVE_PLAN_H

#include "lhs_tree.h"
#include "packed_rows.h"

/* A node stands for the left side made of its field and those of its ancestors. */
typedef struct SieveNode
{
	int field; /* -1 at the root */
	int nchildren;
	int height;	   /* 0 at a leaf */
	size_t size;   /* of its subtree, which follows it, one child's after another */
	FieldWord own; /* the right sides of the candidates with this left side */

	ByteMask field_bytes;
	ByteMask own_bytes;
	ByteMask rhs_bytes; /* of those, and of the right sides below */
} SieveNode;

#define foreach_child(child, node) \
	for (const SieveNode *child = (node) + 1; (child) < (node) + (node)->size; \
		 (child) += (child)->size)

extern SieveNode *sieve_plan(LhsTree *tree, const RowLayout *layout);

#endif
