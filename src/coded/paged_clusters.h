/*
 * paged_clusters.h
 *	  The engine's clusters for any number of rows.
 */
#ifndef COD3_PAGED_CLUSTERS_H
#define COD3_PAGED_CLUSTERS_H

#include "engine/clusters.h"
#include "spill/paged_sort.h"

/* What a Splitter is wanted for.  The columns must have their "arrays". */
typedef struct SplitterUse
{
	Pager *pager;
	Runtime *runtime;
	const Columns *columns;
	bool distinct_nulls;
	int nlevels; /* how many Clusters there will be at once */
} SplitterUse;

/* With such a splitter, only these and cluster_tally.h tell which rows the clusters have. */
extern void splitter_init_any(Splitter *splitter, const SplitterUse *use);
extern void clusters_of_rows(Splitter *splitter, PagedArray *rows, Clusters *result);
extern PagedArray *clusters_gather(Splitter *splitter, const Clusters *clusters, int field);

static inline RowId
clusters_row(const Clusters *clusters, Size place)
{
	return clusters->paged_rows != NULL ? paged_word(clusters->paged_rows, place)
										: clusters->rows[place];
}

/* The place after a cluster's last row. */
static inline Size
clusters_end(const Clusters *clusters, Size cluster)
{
	return clusters->paged_ends != NULL ? paged_word(clusters->paged_ends, cluster)
										: clusters->ends[cluster];
}

#endif
