/*
 * profile.c
 *	  The numbered clusters of a window's schemas, as they follow one another from slide to slide.
 *
 * This is ASSO's profiler.  Each clustering starts from the centroids of the last one, and a new
 * cluster takes the number of the old one that it most resembles, whose successor it then is.  The
 * centroids are all that is needed to go on after a restart.
 */
#include "compat.h"

#include <math.h>

#include "utils/memutils.h"

#include "overseer/profile.h"

/*
 * A new cluster matches an old one by their similarity, plus the share of the old one's rows that
 * it has.  It needs this much to take over the number.
 */
#define MIN_MATCH 0.4

/* The silhouette may fall by one over the number of panes, within these bounds. */
#define LEAST_TOLERATED_FALL 0.05
#define MOST_TOLERATED_FALL 0.25

#define NO_CLUSTER (-1)

/* One update of a profile. */
typedef struct ProfileUpdate
{
	Profile *profile;
	const KnownFields *fields;
	Bucket **buckets; /* of the clustering's points */
	Clustering *clustering;
	int successors[MAX_CLUSTERS]; /* for each old cluster, a new one or NO_CLUSTER */
	ClusterLine clusters[MAX_CLUSTERS];
} ProfileUpdate;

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

/* Makes the present clusters those that changes are reported against. */
void
profile_begin_slide(Profile *profile, Coreset *coreset)
{
	for (int i = 0; i < profile->nclusters; i++)
		profile->clusters[i].change = CLUSTER_UNCHANGED;
	for (int i = 0; i < coreset->nbuckets; i++)
		coreset->buckets[i]->former_cluster = coreset->buckets[i]->cluster;
}

static Centroid
centroid_of(const ClusterLine *cluster, const KnownFields *known)
{
	Centroid centroid = {cluster->rows, 0,
						 palloc0((known_fields_count(known) + 1) * sizeof(double))};
	ListCell *cell;

	foreach(cell, cluster->support)
	{
		const NamedShare *support = lfirst(cell);
		FieldId field = known_fields_find(known, support->name);

		centroid.mass += support->share;
		if (field != NO_FIELD)
			centroid.support[field] = support->share;
	}
	return centroid;
}

static void
gather_points(ProfileUpdate *update, const Coreset *coreset, PaneRange window)
{
	const SparseCounts **points = palloc(MAX_BUCKETS * sizeof(SparseCounts *));
	SparseCounts *counts = palloc(MAX_BUCKETS * sizeof(SparseCounts));
	int npoints = 0;

	update->buckets = palloc(MAX_BUCKETS * sizeof(Bucket *));
	for (int i = 0; i < coreset->nbuckets; i++)
	{
		budget_poll(coreset->budget);
		counts[i] = bucket_counts(coreset->buckets[i], window);
		if (counts[i].rows <= 0)
			continue;
		update->buckets[npoints] = coreset->buckets[i];
		points[npoints++] = &counts[i];
	}
	update->clustering =
		clustering_create(coreset->budget, known_fields_count(update->fields), points, npoints);
}

/* Adapts the old clusters, and starts afresh if there are none or they have become a poor fit. */
static void
find_clusters(ProfileUpdate *update, PaneRange window)
{
	Profile *profile = update->profile;
	Clustering *clustering = update->clustering;
	double fall =
		fmin(fmax(1.0 / (window.to - window.from), LEAST_TOLERATED_FALL), MOST_TOLERATED_FALL);
	double silhouette = -INFINITY;

	for (int i = 0; i < profile->nclusters; i++)
		clustering->centroids[clustering->k++] = centroid_of(&profile->clusters[i], update->fields);
	if (clustering->k > 0)
	{
		clustering_adapt(clustering);
		silhouette = clustering_silhouette(clustering);
	}
	if (clustering->k == 0 || silhouette < profile->silhouette - fall)
	{
		Clustering *fresh = clustering_from_scratch(clustering);

		if (clustering_silhouette(fresh) > silhouette)
			update->clustering = fresh;
		profile->silhouette = clustering_silhouette(update->clustering);
	}
	else
		profile->silhouette = fmax(profile->silhouette, silhouette);
}

/*
 * Gives the best matching pair of an old and a new cluster one number.  Returns false if none is
 * left.
 */
static bool
pass_on_number(ProfileUpdate *update, double matches[][MAX_CLUSTERS])
{
	const Profile *profile = update->profile;
	double best = 0;
	int from = NO_CLUSTER;
	int to = NO_CLUSTER;

	for (int old = 0; old < profile->nclusters; old++)
		for (int cluster = 0; cluster < update->clustering->k; cluster++)
			if (update->successors[old] == NO_CLUSTER && update->clusters[cluster].number == 0 &&
				matches[old][cluster] > best)
			{
				best = matches[old][cluster];
				from = old;
				to = cluster;
			}
	if (best < MIN_MATCH)
		return false;
	update->successors[from] = to;
	update->clusters[to].number = profile->clusters[from].number;
	update->clusters[to].change = profile->clusters[from].change;
	return true;
}

/* Returns the share of the rows in an old cluster's buckets that a new cluster has. */
static double
inherited_share(const ProfileUpdate *update, int number, int cluster)
{
	const Clustering *clustering = update->clustering;
	int64 inherited = 0;
	int64 rows = 0;

	for (int i = 0; i < clustering->npoints; i++)
	{
		if (update->buckets[i]->cluster != number)
			continue;
		rows += clustering->points[i]->rows;
		inherited += clustering->cluster_of[i] == cluster ? clustering->points[i]->rows : 0;
	}
	return (double) inherited / Max(rows, 1);
}

static void
pass_on_numbers(ProfileUpdate *update)
{
	const Clustering *clustering = update->clustering;
	double matches[MAX_CLUSTERS][MAX_CLUSTERS];

	for (int old = 0; old < update->profile->nclusters; old++)
	{
		Centroid centroid = centroid_of(&update->profile->clusters[old], update->fields);

		update->successors[old] = NO_CLUSTER;
		for (int cluster = 0; cluster < clustering->k; cluster++)
			matches[old][cluster] =
				centroid_similarity(clustering->width, &centroid, &clustering->centroids[cluster]) +
				inherited_share(update, update->profile->clusters[old].number, cluster);
	}
	while (pass_on_number(update, matches))
		continue;
}

static bool
has_no_successor(const ProfileUpdate *update, int number)
{
	for (int old = 0; old < update->profile->nclusters; old++)
		if (update->profile->clusters[old].number == number)
			return update->successors[old] == NO_CLUSTER;
	return false;
}

/* A cluster with no predecessor has split off if most of its rows have schemas that were known. */
static ClusterChange
classify_change(const ProfileUpdate *update, int index)
{
	const Clustering *clustering = update->clustering;
	const ClusterLine *cluster = &update->clusters[index];
	int64 known_rows = 0;
	bool took_over = false;

	for (int i = 0; i < clustering->npoints; i++)
	{
		const Bucket *bucket = update->buckets[i];

		if (clustering->cluster_of[i] != index || bucket->former_cluster == 0)
			continue;
		known_rows += clustering->points[i]->rows;
		took_over |= has_no_successor(update, bucket->former_cluster);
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
number_clusters(ProfileUpdate *update, int *order)
{
	Clustering *clustering = update->clustering;

	pass_on_numbers(update);
	for (int i = 0; i < clustering->k; i++)
		order[i] = i;
	qsort_arg(order, clustering->k, sizeof(int), compare_sizes, clustering->centroids);
	for (int i = 0; i < clustering->k; i++)
	{
		ClusterLine *cluster = &update->clusters[order[i]];

		cluster->change = classify_change(update, order[i]);
		if (cluster->number == 0)
			cluster->number = ++update->profile->last_number;
	}
	qsort_arg(order, clustering->k, sizeof(int), compare_numbers, update->clusters);
	for (int i = 0; i < clustering->npoints; i++)
		update->buckets[i]->cluster = update->clusters[clustering->cluster_of[i]].number;
}

/* Completes the line of a new cluster, which has its number and change. */
static void
describe_cluster(ProfileUpdate *update, int index)
{
	const Clustering *clustering = update->clustering;
	const Centroid *centroid = &clustering->centroids[index];
	const KnownFields *known = update->fields;
	ClusterLine *cluster = &update->clusters[index];
	int64 window_rows = 0;

	for (FieldId field = 0; field < known_fields_count(known); field++)
		if (centroid->support[field] > 0)
			cluster->support = lappend(cluster->support, named_share(known_field_name(known, field),
																	 centroid->support[field]));
	for (int other = 0; other < clustering->k; other++)
	{
		double similarity =
			centroid_similarity(clustering->width, centroid, &clustering->centroids[other]);

		window_rows += clustering->centroids[other].rows;
		if (other != index)
			cluster->similarity =
				lappend(cluster->similarity,
						named_share(psprintf("%d", update->clusters[other].number), similarity));
	}
	cluster->rows = centroid->rows;
	cluster->share = (double) centroid->rows / window_rows;
}

static void
describe_kinds(ProfileUpdate *update, int index, const KindLabels *labels, PaneRange window)
{
	const Clustering *clustering = update->clustering;
	SparseCounts counts = {0};

	if (labels->field == NO_FIELD || field_rows(known_field(update->fields, labels->field)) == 0)
		return;
	for (int i = 0; i < clustering->npoints; i++)
		if (clustering->cluster_of[i] == index)
			foreach_pane(slot, &update->buckets[i]->labels, window)
				counts_add(CurrentMemoryContext, &counts, slot->item);
	update->clusters[index].kind_field = known_field_name(update->fields, labels->field);
	update->clusters[index].kinds = kind_labels_json(labels, &counts);
}

/*
 * Clusters a window, and adds a record's lines for cod3_profile.  An empty window has none, and
 * leaves the profile as it is for when rows come again.  Leaks into the current memory context.
 */
void
profile_update(Profile *profile, Coreset *coreset, const KnownFields *known, PaneRange window,
			   SlideRecord *record)
{
	ProfileUpdate update = {profile, known};
	MemoryContext old = profile->context;
	int order[MAX_CLUSTERS];

	gather_points(&update, coreset, window);
	if (update.clustering->npoints == 0)
		return;
	find_clusters(&update, window);
	number_clusters(&update, order);

	profile->context = create_context(MemoryContextGetParent(old));
	profile->nclusters = update.clustering->k;
	for (int i = 0; i < profile->nclusters; i++)
	{
		ClusterLine line;

		describe_cluster(&update, order[i]);
		describe_kinds(&update, order[i], &coreset->labels, window);
		profile->clusters[i] = cluster_line_copy(profile->context, &update.clusters[order[i]]);
		line = cluster_line_copy(record_context(record), &profile->clusters[i]);
		record_add(record, SECTION_PROFILE, &line);
	}
	MemoryContextDelete(old);
}
