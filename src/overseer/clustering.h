/*
 * clustering.h
 *	  Weighted k-means over sets of fields, and the test of whether two clusters are one kind.
 */
#ifndef COD3_CLUSTERING_H
#define COD3_CLUSTERING_H

#include "overseer/sparse_counts.h"
#include "support/budget.h"

#define MAX_CLUSTERS 20

typedef struct Centroid
{
	int64 rows;
	double mass;	 /* the sum of its supports, which may include fields that have no number */
	double *support; /* by field */
} Centroid;

/*
 * Everything lives in the current memory context.  A point counts the fields of at least one row.
 */
typedef struct Clustering
{
	Budget *budget;
	int width; /* the number of fields */
	int npoints;
	const SparseCounts **points;
	int *cluster_of; /* each point's cluster */
	int k;
	Centroid centroids[MAX_CLUSTERS];
} Clustering;

extern Clustering *clustering_create(Budget *budget, int width, const SparseCounts **points,
									 int npoints);
extern Clustering *clustering_from_scratch(const Clustering *model);
extern void clustering_adapt(Clustering *clustering);
extern double clustering_silhouette(const Clustering *clustering);
extern double centroid_similarity(int width, const Centroid *a, const Centroid *b);

#endif
