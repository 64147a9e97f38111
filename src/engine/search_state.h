/*
 * search_state.h
 *	  The state of an exact search.  search.c gives its invariants.
 */
#ifndef COD3_SEARCH_STATE_H
#define COD3_SEARCH_STATE_H

#include <limits.h>

#include "pair_table.h"
#include "twin_fields.h"

/* The search's state at one depth, which is the size of the left side. */
typedef struct SearchNode
{
	int field;			 /* the last one to join the left side */
	FieldWord *rhs;		 /* right sides that are still open here */
	FieldWord *allowed;	 /* fields that the subtree may add */
	FieldWord *branches; /* fields outside the chosen agree set */
	FieldWord *group;	 /* the right sides which that set refutes */
	FieldWord *below;	 /* fields that the next branch may add */
	bool single;		 /* has its subtree just one right side? */

	SetList refuting; /* agree sets that hold the left side and lack one of rhs */

	/* For each field of the left side in turn, its critical sets. */
	SetList critical;
	size_t *critical_ends;

	/* Made only when the node or a descendant must validate. */
	Clusters partition;
	PairList pairs; /* takes its place below the node that has the pair table */
	int only_rhs;	/* the node's right side, or -1 if it began with several */
	bool partitioned;
	Work refining_before; /* the search's, when the node was partitioned */
} SearchNode;

#define NO_TABLE INT_MAX

typedef struct ExactSearch ExactSearch;

struct ExactSearch
{
	Runtime *runtime;
	const Kernels *kernels;
	NegativeCover *negative; /* NULL in a helper */
	PositiveCover *positive;
	int words;
	const FieldWord *proven; /* in a downward search, fields that determine its right sides */
	Refiner refiner;
	SearchNode **nodes;
	FieldSet lhs;
	int *branch_order; /* all fields, the least selective first */

	PairTable table;
	int table_depth; /* of the node whose partition that is for, or NO_TABLE */
	Work refining;	 /* spent on partitions so far */

	Witness *pairs;
	SetList sample;

	/* A search for the whole answer sees only the leaders, and counts what it will come to. */
	TwinFields twins;
	double nvariants;

	double *progress;
	double root_share; /* of the whole search, for each right side at the root */

	/* The rest serves shared_search.c.  The hook is called between branches, when it is due. */
	void (*check_in)(ExactSearch *search, int depth);
	Work next_check_in;
	FieldSet exempt; /* fields of the left side that need no critical set */
	SetList *doubts; /* NULL unless the search is shared */
	SetList learnt;	 /* LearntSets that the other members have yet to hear of */
};

#endif
