/*
 * clustering.c
 *	  Weighted k-means over sets of fields, and the test of whether two clusters are one kind.
 *
 * Distance is one minus weighted Jaccard similarity.  The silhouette alone would give every
 * variant of a schema a cluster of its own, so one test, are_one_kind, decides both merges and
 * splits.
 */
#include "compat.h"

#include <math.h>

#include "overseer/clustering.h"

#define MAX_ITERATIONS 10

/* A cluster whose rows are on average closer to its centroid than this is not worth halving. */
#define MIN_SCATTER 0.001

/*
 * Clusters with the first similarity are variants of one kind, unless each has a few fields of its
 * own.  With the second they are one kind in any case.  A field is a cluster's own if its support
 * there exceeds the other's by the gap.
 */
#define VARIANT_SIMILARITY 0.66
#define SAME_KIND_SIMILARITY 0.9
#define MIN_OWN_FIELDS 2
#define OWN_FIELD_GAP 0.7

/* Telling two kinds apart must save this many times the information that it costs. */
#define MIN_SAVING_RATIO 1.5

/* A split must pass the tests by this factor, so that the next slide does not undo it. */
#define SPLIT_MARGIN 1.03

/* Returns a clustering of the points that has no clusters yet. */
Clustering *
clustering_create(Budget *budget, int width, const SparseCounts **points, int npoints)
{
	Clustering *clustering = palloc(sizeof(Clustering));

	*clustering =
		(Clustering){budget, width, npoints, points, palloc0((npoints + 1) * sizeof(int))};
	return clustering;
}

static double
distance(const SparseCounts *point, const Centroid *centroid)
{
	return fmax(0, 1 - counts_similarity(point, centroid->support, centroid->mass));
}

double
centroid_similarity(int width, const Centroid *a, const Centroid *b)
{
	double shared = 0;

	for (int field = 0; field < width; field++)
		shared += Min(a->support[field], b->support[field]);
	return weighted_jaccard(shared, a->mass, b->mass);
}

static void
place_centroid(const Clustering *clustering, int cluster, Centroid *centroid)
{
	*centroid = (Centroid){.support = centroid->support};
	memset(centroid->support, 0, clustering->width * sizeof(double));
	for (int i = 0; i < clustering->npoints; i++)
	{
		if (clustering->cluster_of[i] != cluster)
			continue;
		centroid->rows += clustering->points[i]->rows;
		foreach_count(entry, clustering->points[i])
			centroid->support[entry->key] += entry->count;
	}
	for (int field = 0; field < clustering->width && centroid->rows > 0; field++)
	{
		centroid->support[field] /= centroid->rows;
		centroid->mass += centroid->support[field];
	}
}

static void
move_points(Clustering *clustering, int from, int to)
{
	for (int i = 0; i < clustering->npoints; i++)
		if (clustering->cluster_of[i] == from)
			clustering->cluster_of[i] = to;
}

/* Moves the centroids to the middle of their points, and drops those that have none. */
static void
place_centroids(Clustering *clustering)
{
	for (int cluster = clustering->k - 1; cluster >= 0; cluster--)
	{
		Centroid *centroid = &clustering->centroids[cluster];

		place_centroid(clustering, cluster, centroid);
		if (centroid->rows > 0)
			continue;
		pfree(centroid->support);
		*centroid = clustering->centroids[--clustering->k];
		move_points(clustering, clustering->k, cluster);
	}
}

/* Puts each point in the cluster of the nearest centroid, and returns whether any point moved. */
static bool
assign_points(Clustering *clustering)
{
	bool moved = false;

	for (int i = 0; i < clustering->npoints; i++)
	{
		int former = clustering->cluster_of[i];
		double least = INFINITY;

		for (int cluster = 0; cluster < clustering->k; cluster++)
		{
			double gap = distance(clustering->points[i], &clustering->centroids[cluster]);

			if (gap < least)
			{
				least = gap;
				clustering->cluster_of[i] = cluster;
			}
		}
		moved |= clustering->cluster_of[i] != former;
		budget_poll(clustering->budget);
	}
	return moved;
}

static void
run_k_means(Clustering *clustering)
{
	for (int i = 0; i < MAX_ITERATIONS && (assign_points(clustering) || i == 0); i++)
		place_centroids(clustering);
}

static int
add_cluster(Clustering *clustering)
{
	Assert(clustering->k < MAX_CLUSTERS);
	clustering->centroids[clustering->k].support = palloc((clustering->width + 1) * sizeof(double));
	return clustering->k++;
}

/*
 * Starts a cluster at the point that is farthest from its centroid, weighted by its rows.  The
 * first cluster starts at the point with most rows.  Returns false if every point is a centroid
 * already.
 */
static bool
seed_cluster(Clustering *clustering)
{
	int farthest = -1;
	double most = 1e-12;
	int cluster;

	for (int i = 0; i < clustering->npoints; i++)
	{
		const SparseCounts *point = clustering->points[i];
		double gap = clustering->k > 0
						 ? distance(point, &clustering->centroids[clustering->cluster_of[i]])
						 : 1;

		if (point->rows * gap * gap > most)
		{
			most = point->rows * gap * gap;
			farthest = i;
		}
	}
	if (farthest < 0)
		return false;
	if (clustering->k == 0)
		memset(clustering->cluster_of, -1, clustering->npoints * sizeof(int));
	cluster = clustering->cluster_of[farthest] = add_cluster(clustering);
	place_centroid(clustering, cluster, &clustering->centroids[cluster]);
	assign_points(clustering);
	return true;
}

/* Returns the simplified silhouette, which measures distances to centroids; 0 for one cluster. */
double
clustering_silhouette(const Clustering *clustering)
{
	double sum = 0;
	double rows = 0;

	for (int i = 0; i < clustering->npoints && clustering->k > 1; i++)
	{
		const SparseCounts *point = clustering->points[i];
		double own = distance(point, &clustering->centroids[clustering->cluster_of[i]]);
		double other = 1;

		for (int cluster = 0; cluster < clustering->k; cluster++)
			if (cluster != clustering->cluster_of[i])
				other = fmin(other, distance(point, &clustering->centroids[cluster]));
		if (other != own)
			sum += point->rows * (other - own) / fmax(own, other);
		rows += point->rows;
	}
	return rows > 0 ? sum / rows : 0;
}

static double
entropy(double share)
{
	return share <= 0 || share >= 1 ? 0 : -share * log(share) - (1 - share) * log(1 - share);
}

/*
 * Could two clusters be one, whose fields come and go independently?  Knowing a row's cluster
 * then saves no more in describing its fields than it takes to state the cluster.
 */
static bool
differ_by_chance(int width, const Centroid *a, const Centroid *b, double margin)
{
	double rows = (double) a->rows + b->rows;
	double cost = MIN_SAVING_RATIO * rows * entropy(a->rows / rows);
	double saving = 0;

	for (int field = 0; field < width; field++)
	{
		double left = a->support[field];
		double right = b->support[field];

		if (left == right)
			continue;
		saving += rows * entropy((a->rows * left + b->rows * right) / rows) -
				  a->rows * entropy(left) - b->rows * entropy(right);
		cost += log(Min(a->rows, b->rows) + 1.0) / 2;
	}
	return saving <= cost * margin;
}

static int
count_own_fields(int width, const Centroid *own, const Centroid *other, double margin)
{
	int count = 0;

	for (int field = 0; field < width; field++)
		count += own->support[field] - other->support[field] >= OWN_FIELD_GAP * margin;
	return count;
}

static bool
are_one_kind(int width, const Centroid *a, const Centroid *b, double margin)
{
	double similarity = centroid_similarity(width, a, b) * margin;

	if (similarity >= SAME_KIND_SIMILARITY)
		return true;
	if (similarity >= VARIANT_SIMILARITY &&
		(count_own_fields(width, a, b, margin) < MIN_OWN_FIELDS ||
		 count_own_fields(width, b, a, margin) < MIN_OWN_FIELDS))
		return true;
	return differ_by_chance(width, a, b, margin);
}

/* Merges the most similar two clusters that are of one kind.  Returns false if no two are. */
static bool
merge_closest(Clustering *clustering)
{
	const Centroid *centroids = clustering->centroids;
	double best = -1;
	int into = 0;
	int from = 0;

	for (int a = 0; a < clustering->k; a++)
	{
		for (int b = 0; b < a; b++)
		{
			double similarity =
				centroid_similarity(clustering->width, &centroids[a], &centroids[b]);

			if (similarity > best &&
				are_one_kind(clustering->width, &centroids[a], &centroids[b], 1))
			{
				best = similarity;
				into = b;
				from = a;
			}
		}
		budget_poll(clustering->budget);
	}
	if (best < 0)
		return false;
	move_points(clustering, from, into);
	place_centroids(clustering);
	return true;
}

/* Runs k-means and merges the clusters that are of one kind, until neither changes anything. */
static void
consolidate(Clustering *clustering)
{
	run_k_means(clustering);
	for (int round = 0; round < MAX_ITERATIONS && merge_closest(clustering); round++)
	{
		while (merge_closest(clustering))
			continue;
		run_k_means(clustering);
	}
}

/* Halves a scattered cluster, and keeps the halves if they are of two kinds. */
static bool
try_to_split(Clustering *clustering, int cluster)
{
	Centroid *centroid = &clustering->centroids[cluster];
	const SparseCounts **members = palloc(clustering->npoints * sizeof(SparseCounts *));
	Clustering *halves =
		clustering_create(clustering->budget, clustering->width, members, clustering->npoints);
	double scatter = 0;
	int added;

	halves->npoints = 0;
	for (int i = 0; i < clustering->npoints; i++)
	{
		if (clustering->cluster_of[i] != cluster)
			continue;
		members[halves->npoints++] = clustering->points[i];
		scatter += clustering->points[i]->rows * distance(clustering->points[i], centroid);
	}
	if (scatter < MIN_SCATTER * centroid->rows || !seed_cluster(halves) || !seed_cluster(halves))
		return false;
	run_k_means(halves);
	if (halves->k < 2 ||
		are_one_kind(halves->width, &halves->centroids[0], &halves->centroids[1], SPLIT_MARGIN))
		return false;

	added = add_cluster(clustering);
	for (int i = 0, member = 0; i < clustering->npoints; i++)
		if (clustering->cluster_of[i] == cluster && halves->cluster_of[member++] == 1)
			clustering->cluster_of[i] = added;
	place_centroids(clustering);
	return true;
}

/* Given centroids, lets the points join the nearest, and then merges and splits clusters. */
void
clustering_adapt(Clustering *clustering)
{
	bool split = false;

	consolidate(clustering);
	for (int cluster = 0; cluster < clustering->k; cluster++)
		while (clustering->k < MAX_CLUSTERS && try_to_split(clustering, cluster))
			split = true;
	if (split)
		consolidate(clustering);
}

/*
 * Clusters the points of "model" anew, with the number of clusters that has the best silhouette.
 * There must be at least one point.
 */
Clustering *
clustering_from_scratch(const Clustering *model)
{
	Clustering *trial =
		clustering_create(model->budget, model->width, model->points, model->npoints);
	Clustering *best =
		clustering_create(model->budget, model->width, model->points, model->npoints);
	double best_silhouette = -INFINITY;

	for (int k = 1; k <= MAX_CLUSTERS && seed_cluster(trial); k++)
	{
		double silhouette;

		run_k_means(trial);
		silhouette = clustering_silhouette(trial);
		if (silhouette <= best_silhouette)
			continue;
		best_silhouette = silhouette;
		memcpy(best->cluster_of, trial->cluster_of, trial->npoints * sizeof(int));
		while (best->k < trial->k)
			add_cluster(best);
	}
	place_centroids(best);
	clustering_adapt(best);
	return best;
}
