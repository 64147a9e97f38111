/*
 * join_split.h
 *	  One step of a join: splits a cluster by a field, and compares the pairs of its small parts.
 */
#ifndef COD3_JOIN_SPLIT_H
#define COD3_JOIN_SPLIT_H

#include "insertion.h"
#include "lhs_tree.h"
#include "partition.h"

/* Pairs wait until there are this many, and there are always fewer than twice as many. */
#define PAIR_BATCH 512

/* The youngest path comes first, and so the new paths come before the others. */
typedef struct JoinCluster
{
	const PathId *paths;
	uint32_t count;
	uint32_t nnew;
} JoinCluster;

/* The parts of a split that go on down the tree. */
typedef struct LargeParts
{
	JoinCluster *clusters;
	size_t count;
	size_t capacity;
	PathId *paths; /* of all the clusters */
	size_t paths_capacity;
} LargeParts;

typedef struct JoinSplitter
{
	Inserter *inserter;
	const ValidationGraph *graph;
	Runtime *runtime;
	Refiner refiner; /* for its narrow columns */
	Code unequal;
	bool *doubted; /* by path */

	/* While "originals" is not NULL, clusters have places in it, and in the copy of its paths. */
	const PathId *originals;
	PathStore copy;
	PathId *places; /* 0, 1, 2 and so on */
	size_t max_copied;

	/* The cluster that is being split, by place. */
	Code *codes;
	uint32_t *older; /* the next place with the same code */

	/* Its parts by code, and the codes of those that have a new path. */
	struct Part *parts;
	Code *distinct;
	size_t ndistinct;

	/* The pairs that wait to be compared, and room for their agree sets. */
	size_t npairs;
	PathId *younger_paths;
	PathId *older_paths;
	SetList sets;
} JoinSplitter;

extern void join_splitter_init(JoinSplitter *self, Inserter *inserter, size_t max_copied);
extern void join_splitter_free(JoinSplitter *self);
extern bool join_cluster_agrees(JoinSplitter *self, JoinCluster cluster, const FieldWord *fields);
extern void join_split(JoinSplitter *self, const LhsNode *node, JoinCluster cluster,
					   LargeParts *large);
extern void join_compare_pairs(JoinSplitter *self);
extern JoinCluster join_enter_copy(JoinSplitter *self, JoinCluster cluster);
extern void join_leave_copy(JoinSplitter *self);

#endif
