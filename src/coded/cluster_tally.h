/*
 * cluster_tally.h
 *	  Counts the values that a field has in each cluster, in memory or beyond it.
 */
#ifndef COD3_CLUSTER_TALLY_H
#define COD3_CLUSTER_TALLY_H

#include "engine/clusters.h"
#include "spill/paged_sort.h"

typedef struct ValueCount
{
	Code value;
	uint32 rows;
} ValueCount;

typedef struct ClusterTally
{
	/* The present cluster. */
	Size start; /* the place of its first row */
	Size size;
	Size nulls;
	Size nvalues; /* NULL is none */
	Size most;	  /* rows with one value */

	/* The rest is private. */
	ValueCount *counts;
	Size ncounts;
	Size next_count;
	PagedArray *further; /* sorted codes, which are counted as they are read */
	Size next_further;
	Splitter *splitter;
	const Clusters *clusters; /* those in memory, which may be a piece */
	Size next_cluster;
	Size fetched;
	int field;
} ClusterTally;

/* A splitter can do nothing else between the start and the last cluster that is wanted. */
extern ClusterTally *cluster_tally_create(Splitter *splitter);
extern void cluster_tally_start(ClusterTally *tally, const Clusters *clusters, int field);
extern bool cluster_tally_next(ClusterTally *tally);
extern bool cluster_tally_further_value(ClusterTally *tally, ValueCount *count);
extern void cluster_tally_free(ClusterTally *tally);

/* Gives each value of the present cluster, but not NULL, in no set order. */
static inline bool
cluster_tally_value(ClusterTally *tally, ValueCount *count)
{
	if (tally->next_count == tally->ncounts)
		return tally->further != NULL && cluster_tally_further_value(tally, count);
	*count = tally->counts[tally->next_count++];
	return true;
}

#endif
