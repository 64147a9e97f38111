/*
 * partition.h
 *	  Groups of paths that agree on some fields, which is how a search validates.
 */
#ifndef COD3_PARTITION_H
#define COD3_PARTITION_H

#include "negative_cover.h"

/* Clusters of two or more paths, laid end to end.  Within a cluster the youngest comes first. */
typedef struct Partition
{
	PathId *paths;
	size_t npaths;
	size_t paths_capacity;
	uint32_t *ends; /* where in paths each cluster ends */
	size_t nclusters;
	size_t ends_capacity;
} Partition;

/* One field's codes by path: a view of the graph's rows, or a narrow copy that caches better. */
typedef struct Column
{
	void *codes;
	size_t stride;
	int bytes;
} Column;

/* What refining needs besides the partitions. */
typedef struct Refiner
{
	ValidationGraph *graph;
	PathId first_unproven; /* pairs of paths before this one are known to refute nothing */
	Column *columns;
	bool copied;
	uint32_t *tally; /* by code; all zero between clusters */
	Code *codes;	 /* of the paths being refined */
	Code *distinct;
	size_t capacity; /* of codes */
} Refiner;

extern void refiner_init(Refiner *refiner, ValidationGraph *graph, PathId first_unproven);
extern void refiner_copy_columns(Refiner *refiner);
extern void refiner_free(Refiner *refiner);

extern void partition_all(Refiner *refiner, Partition *result);
extern void partition_refine(Refiner *refiner, const Partition *source, int field, int rhs,
							 Partition *result);
extern size_t partition_find_conflicts(Refiner *refiner, const Partition *partition, int rhs,
									   Witness *pairs, size_t limit);
extern void partition_free(Refiner *refiner, Partition *partition);

#endif
