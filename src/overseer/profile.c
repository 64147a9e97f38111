/*
 * profile.c
 *	  The numbered clusters of a window's schemas, as they follow one another from slide to slide.
 *
 * Each clustering starts from the last one's centroids, and a cluster takes the number of the old
 * one that it most resembles.  The centroids are all that is needed to go on after a restart.
 */
#include "compat.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "overseer/profile.h"

/* A claim to a number is the similarity to its holder, plus the share inherited of its rows. */
#define MIN_CLAIM 0.4

/* The silhouette may fall by one over the number of panes, within these bounds. */
#define LEAST_TOLERATED_FALL 0.05
#define MOST_TOLERATED_FALL 0.25

#define NO_CLUSTER (-1)

/* The columns of cod3_profile that are read back. */
#define COLUMN_CLUSTER 0
#define COLUMN_ROWS 1
#define COLUMN_FIELDS 3
#define COLUMN_CHANGE 5

static const char *const change_names[] = {NULL, "new", "split", "merged"};

/* One update of a profile. */
typedef struct Succession
{
	Profile *profile;
	const Roster *roster;
	Bucket **buckets; /* of the clustering's points */
	Clustering *clustering;
	int heirs[MAX_CLUSTERS]; /* for each old cluster, a new one or NO_CLUSTER */
	Cluster clusters[MAX_CLUSTERS];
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

static void
reserve_fields(MemoryContext context, Cluster *cluster, int count)
{
	cluster->nfields = 0;
	cluster->names = MemoryContextAlloc(context, (count + 1) * sizeof(char *));
	cluster->support = MemoryContextAlloc(context, (count + 1) * sizeof(double));
}

static void
restore_cluster(MemoryContext context, Cluster *cluster, Jsonb *line)
{
	Jsonb *fields = DatumGetJsonbP(line_datum(line_value(line, COLUMN_FIELDS), JSONBOID));
	const JsonbValue *change = line_value(line, COLUMN_CHANGE);
	JsonbIterator *iterator = JsonbIteratorInit(&fields->root);
	JsonbIteratorToken token;
	JsonbValue value;

	*cluster = (Cluster){DatumGetInt32(line_datum(line_value(line, COLUMN_CLUSTER), INT4OID)),
						 DatumGetInt64(line_datum(line_value(line, COLUMN_ROWS), INT8OID))};
	for (size_t i = CLUSTER_NEW; i < lengthof(change_names) && change != NULL; i++)
		if (strcmp(TextDatumGetCString(line_datum(change, TEXTOID)), change_names[i]) == 0)
			cluster->change = i;

	reserve_fields(context, cluster, JB_ROOT_COUNT(fields));
	while ((token = JsonbIteratorNext(&iterator, &value, true)) != WJB_DONE)
	{
		if (token == WJB_KEY)
			cluster->names[cluster->nfields] =
				MemoryContextStrdup(context, TextDatumGetCString(line_datum(&value, TEXTOID)));
		else if (token == WJB_VALUE)
			cluster->support[cluster->nfields++] = DatumGetFloat8(line_datum(&value, FLOAT8OID));
	}
}

/* Gives a new profile the clusters of a record. */
void
profile_restore(Profile *profile, const SlideRecord *record)
{
	const char *cursor = record->sections[SECTION_PROFILE];
	Jsonb *line;

	while (profile->nclusters < MAX_CLUSTERS && (line = section_next_line(&cursor)) != NULL)
		restore_cluster(profile->context, &profile->clusters[profile->nclusters++], line);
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
centroid_of(const Cluster *cluster, const Roster *roster)
{
	Centroid centroid = {cluster->rows, 0, palloc0((roster->nfields + 1) * sizeof(double))};

	for (int i = 0; i < cluster->nfields; i++)
	{
		FieldId field = roster_find(roster, cluster->names[i]);

		centroid.mass += cluster->support[i];
		if (field != NO_FIELD)
			centroid.support[field] = cluster->support[i];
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
		clustering_create(coreset->budget, succession->roster->nfields, points, npoints);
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
	const Cluster *cluster = &succession->clusters[index];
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
	const Cluster *clusters = arg;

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
		Cluster *cluster = &succession->clusters[order[i]];

		cluster->change = judge_change(succession, order[i]);
		if (cluster->number == 0)
			cluster->number = ++succession->profile->last_number;
	}
	qsort_arg(order, clustering->k, sizeof(int), compare_numbers, succession->clusters);
	for (int i = 0; i < clustering->npoints; i++)
		succession->buckets[i]->cluster = succession->clusters[clustering->homes[i]].number;
}

static void
name_fields(MemoryContext context, Cluster *cluster, const Centroid *centroid, const Roster *roster)
{
	int count = 0;

	for (FieldId field = 0; field < roster->nfields; field++)
		count += centroid->support[field] > 0;
	cluster->rows = centroid->rows;
	reserve_fields(context, cluster, count);
	for (FieldId field = 0; field < roster->nfields; field++)
	{
		if (centroid->support[field] <= 0)
			continue;
		cluster->names[cluster->nfields] = MemoryContextStrdup(context, roster->fields[field].name);
		cluster->support[cluster->nfields++] = centroid->support[field];
	}
}

static void
report_cluster(const Succession *succession, int index, StringInfo section)
{
	const Clustering *clustering = succession->clustering;
	const Cluster *cluster = &succession->clusters[index];
	int64 rows = 0;

	for (int i = 0; i < clustering->k; i++)
		rows += clustering->centroids[i].rows;
	line_put_integer(section, cluster->number);
	line_put_integer(section, cluster->rows);
	line_put_float(section, (double) cluster->rows / rows);
	line_put_raw(section, "{");
	for (int i = 0; i < cluster->nfields; i++)
	{
		append_json_key(section, cluster->names[i]);
		append_json_float(section, cluster->support[i]);
	}
	appendStringInfoChar(section, '}');

	line_put_raw(section, "{");
	for (int other = 0; other < clustering->k; other++)
	{
		if (other == index)
			continue;
		append_json_key(section, psprintf("%d", succession->clusters[other].number));
		append_json_float(section,
						  centroid_similarity(clustering->width, &clustering->centroids[index],
											  &clustering->centroids[other]));
	}
	appendStringInfoChar(section, '}');
	line_put_text(section, change_names[cluster->change]);
	line_end(section);
}

/*
 * Clusters a window, and writes the rows of cod3_profile.  An empty window has none, and leaves
 * the profile for when rows come again.  Leaks into the current memory context.
 */
void
profile_update(Profile *profile, Coreset *coreset, const Roster *roster, PaneRange window,
			   StringInfo section)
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
		name_fields(profile->context, &succession.clusters[order[i]],
					&succession.clustering->centroids[order[i]], roster);
		profile->clusters[i] = succession.clusters[order[i]];
		report_cluster(&succession, order[i], section);
	}
	MemoryContextDelete(old);
}
