/*
 * profile.c
 *	  The numbered clusters of a window's schemas, as they follow one another from slide to slide.
 *
 * Each clustering starts from the last one's centroids, and a cluster takes the number of the old
 * one that it most resembles.  The centroids are all that is needed to go on after a restart.
 */
#include "compat.h"

#include <math.h>

#include "utils/memutils.h"

#include "overseer/profile.h"

/* A claim to a number is the similarity to its holder, plus the share inherited of its rows. */
#define MIN_CLAIM 0.4

/* The silhouette may fall by one over the number of panes, within these bounds. */
#define LEAST_TOLERATED_FALL 0.05
#define MOST_TOLERATED_FALL 0.25

#define NO_CLUSTER (-1)

/* One update of a profile. */
typedef struct Succession
{
	Profile *profile;
	const Roster *roster;
	Bucket **buckets; /* of the clustering's points */
	Clustering *clustering;
	int heirs[MAX_CLUSTERS]; /* for each old cluster, a new one or NO_CLUSTER */
	ClusterLine clusters[MAX_CLUSTERS];
} Succession;

static MemoryContext
create_context(MemoryContext parent)
{
	return AllocSetContextCreate(parent, "cod3 profile", ALLOCSET_SMALL_SIZES);
}

Profile *
profile_create(MemoryContext parent)
{
	Profile *profile = MemoryContextAlloc(parent, sizeof(Profile));

	*profile = (Profile){create_context(parent), .silhouette = NAN};
	return profile;
}

/* Gives a new profile the clusters of a record. */
void
profile_restore(Profile *profile, const SlideRecord *record)
{
	const List *clusters = record->sections[SECTION_PROFILE];

	profile->nclusters = Min(list_length(clusters), MAX_CLUSTERS);
	for (int i = 0; i < profile->nclusters; i++)
		profile->clusters[i] = cluster_line_copy(profile->context, list_nth(clusters, i));
	profile->last_number = record->last_cluster;
}

/* From here on, changes are relative to the clusters as they now are. */
void
profile_begin_slide(Profile *profile, Coreset *coreset)
{
	for (int i = 0; i < profile->nclusters; i++)
		profile->clusters[i].change = CLUSTER_UNCHANGED;
	for (int i = 0; i < coreset->nbuckets; i++)
		coreset->buckets[i]->former_cluster = coreset->buckets[i]->cluster;
}

static Centroid
centroid_of(const ClusterLine *cluster, const Roster *roster)
{
	Centroid centroid = {cluster->rows, 0, palloc0((roster_size(roster) + 1) * sizeof(double))};
	ListCell *cell;

	foreach(cell, cluster->support)
	{
		const NamedShare *support = lfirst(cell);
		FieldId field = roster_find(roster, support->name);

		centroid.mass += support->share;
		if (field != NO_FIELD)
			centroid.support[field] = support->share;
	}
	return centroid;
}

static void
gather_points(Succession *succession, const Coreset *coreset, PaneRange window)
{
	const Tally **points = palloc(MAX_BUCKETS * sizeof(Tally *));
	Tally *tallies = palloc(MAX_BUCKETS * sizeof(Tally));
	int npoints = 0;

	succession->buckets = palloc(MAX_BUCKETS * sizeof(Bucket *));
	for (int i = 0; i < coreset->nbuckets; i++)
	{
		budget_poll(coreset->budget);
		tallies[i] = bucket_tally(coreset->buckets[i], window);
		if (tallies[i].rows <= 0)
			continue;
		succession->buckets[npoints] = coreset->buckets[i];
		points[npoints++] = &tallies[i];
	}
	succession->clustering =
		clustering_create(coreset->budget, roster_size(succession->roster), points, npoints);
}

/* Adapts the old clusters, and starts afresh if there are none or they have become a poor fit. */
static void
find_clusters(Succession *succession, PaneRange window)
{
	Profile *profile = succession->profile;
	Clustering *clustering = succession->clustering;
	double fall =
		fmin(fmax(1.0 / (window.to - window.from), LEAST_TOLERATED_FALL), MOST_TOLERATED_FALL);
	double silhouette = -INFINITY;

	for (int i = 0; i < profile->nclusters; i++)
		clustering->centroids[clustering->k++] =
			centroid_of(&profile->clusters[i], succession->roster);
	if (clustering->k > 0)
	{
		clustering_adapt(clustering);
		silhouette = clustering_silhouette(clustering);
	}
	if (clustering->k == 0 || silhouette < profile->silhouette - fall)
	{
		Clustering *fresh = clustering_from_scratch(clustering);

		if (clustering_silhouette(fresh) > silhouette)
			succession->clustering = fresh;
		profile->silhouette = clustering_silhouette(succession->clustering);
	}
	else
		profile->silhouette = fmax(profile->silhouette, silhouette);
}

/* Passes on the number of one more old cluster.  Returns false if none has an heir. */
static bool
pass_on_number(Succession *succession, double claims[][MAX_CLUSTERS])
{
	const Profile *profile = succession->profile;
	double best = 0;
	int from = NO_CLUSTER;
	int to = NO_CLUSTER;

	for (int old = 0; old < profile->nclusters; old++)
		for (int cluster = 0; cluster < succession->clustering->k; cluster++)
			if (succession->heirs[old] == NO_CLUSTER && succession->clusters[cluster].number == 0 &&
				claims[old][cluster] > best)
			{
				best = claims[old][cluster];
				from = old;
				to = cluster;
			}
	if (best < MIN_CLAIM)
		return false;
	succession->heirs[from] = to;
	succession->clusters[to].number = profile->clusters[from].number;
	succession->clusters[to].change = profile->clusters[from].change;
	return true;
}

/* Of the rows in the buckets that an old cluster had, the share that a new one has. */
static double
inherited_share(const Succession *succession, int number, int cluster)
{
	const Clustering *clustering = succession->clustering;
	int64 inherited = 0;
	int64 rows = 0;

	for (int i = 0; i < clustering->npoints; i++)
	{
		if (succession->buckets[i]->cluster != number)
			continue;
		rows += clustering->points[i]->rows;
		inherited += clustering->homes[i] == cluster ? clustering->points[i]->rows : 0;
	}
	return (double) inherited / Max(rows, 1);
}

static void
pass_on_numbers(Succession *succession)
{
	const Clustering *clustering = succession->clustering;
	double claims[MAX_CLUSTERS][MAX_CLUSTERS];

	for (int old = 0; old < succession->profile->nclusters; old++)
	{
		Centroid centroid = centroid_of(&succession->profile->clusters[old], succession->roster);

		succession->heirs[old] = NO_CLUSTER;
		for (int cluster = 0; cluster < clustering->k; cluster++)
			claims[old][cluster] =
				centroid_similarity(clustering->width, &centroid, &clustering->centroids[cluster]) +
				inherited_share(succession, succession->profile->clusters[old].number, cluster);
	}
	while (pass_on_number(succession, claims))
		continue;
}

static bool
has_no_heir(const Succession *succession, int number)
{
	for (int old = 0; old < succession->profile->nclusters; old++)
		if (succession->profile->clusters[old].number == number)
			return succession->heirs[old] == NO_CLUSTER;
	return false;
}

/* A cluster with no forebear has split off if most of its rows are of schemas already known. */
static ClusterChange
judge_change(const Succession *succession, int index)
{
	const Clustering *clustering = succession->clustering;
	const ClusterLine *cluster = &succession->clusters[index];
	int64 known_rows = 0;
	bool took_over = false;

	for (int i = 0; i < clustering->npoints; i++)
	{
		const Bucket *bucket = succession->buckets[i];

		if (clustering->homes[i] != index || bucket->former_cluster == 0)
			continue;
		known_rows += clustering->points[i]->rows;
		took_over |= has_no_heir(succession, bucket->former_cluster);
	}
	if (cluster->number == 0)
		return known_rows * 2 > clustering->centroids[index].rows ? CLUSTER_SPLIT : CLUSTER_NEW;
	return took_over && cluster->change == CLUSTER_UNCHANGED ? CLUSTER_MERGED : cluster->change;
}

static int
compare_sizes(const void *a, const void *b, void *arg)
{
	const Centroid *centroids = arg;
	int left = *(const int *) a;
	int right = *(const int *) b;

	if (centroids[left].rows != centroids[right].rows)
		return centroids[left].rows < centroids[right].rows ? 1 : -1;
	return left - right;
}

static int
compare_numbers(const void *a, const void *b, void *arg)
{
	const ClusterLine *clusters = arg;

	return clusters[*(const int *) a].number - clusters[*(const int *) b].number;
}

/* Numbers the new clusters, the largest first, and lists all in the order of their numbers. */
static void
number_clusters(Succession *succession, int *order)
{
	Clustering *clustering = succession->clustering;

	pass_on_numbers(succession);
	for (int i = 0; i < clustering->k; i++)
		order[i] = i;
	qsort_arg(order, clustering->k, sizeof(int), compare_sizes, clustering->centroids);
	for (int i = 0; i < clustering->k; i++)
	{
		ClusterLine *cluster = &succession->clusters[order[i]];

		cluster->change = judge_change(succession, order[i]);
		if (cluster->number == 0)
			cluster->number = ++succession->profile->last_number;
	}
	qsort_arg(order, clustering->k, sizeof(int), compare_numbers, succession->clusters);
	for (int i = 0; i < clustering->npoints; i++)
		succession->buckets[i]->cluster = succession->clusters[clustering->homes[i]].number;
}

/* Completes the line of a new cluster, which has its number and change. */
static void
describe_cluster(Succession *succession, int index)
{
	const Clustering *clustering = succession->clustering;
	const Centroid *centroid = &clustering->centroids[index];
	const Roster *roster = succession->roster;
	ClusterLine *cluster = &succession->clusters[index];
	int64 window_rows = 0;

	for (FieldId field = 0; field < roster_size(roster); field++)
		if (centroid->support[field] > 0)
			cluster->support = lappend(cluster->support, named_share(roster_name(roster, field),
																	 centroid->support[field]));
	for (int other = 0; other < clustering->k; other++)
	{
		double similarity =
			centroid_similarity(clustering->width, centroid, &clustering->centroids[other]);

		window_rows += clustering->centroids[other].rows;
		if (other != index)
			cluster->similarity = lappend(
				cluster->similarity,
				named_share(psprintf("%d", succession->clusters[other].number), similarity));
	}
	cluster->rows = centroid->rows;
	cluster->share = (double) centroid->rows / window_rows;
}

/*
 * Clusters a window, and writes the rows of cod3_profile.  An empty window has none, and leaves
 * the profile for when rows come again.  Leaks into the current memory context.
 */
void
profile_update(Profile *profile, Coreset *coreset, const Roster *roster, PaneRange window,
			   SlideRecord *record)
{
	Succession succession = {profile, roster};
	MemoryContext old = profile->context;
	int order[MAX_CLUSTERS];

	gather_points(&succession, coreset, window);
	if (succession.clustering->npoints == 0)
		return;
	find_clusters(&succession, window);
	number_clusters(&succession, order);

	profile->context = create_context(MemoryContextGetParent(old));
	profile->nclusters = succession.clustering->k;
	for (int i = 0; i < profile->nclusters; i++)
	{
		ClusterLine line;

		describe_cluster(&succession, order[i]);
		profile->clusters[i] = cluster_line_copy(profile->context, &succession.clusters[order[i]]);
		line = cluster_line_copy(record_context(record), &profile->clusters[i]);
		record_add(record, SECTION_PROFILE, &line);
	}
	MemoryContextDelete(old);
}
