/*
 * clusters.c
 *	  Splits clusters of rows by a field, and counts what keeps them from agreeing on another.
 *
 * This is the one implementation of refining a stripped partition.  The exact search uses it on
 * paths, through partition.c.  The approximate search, repairs and identifiers use it on rows.
 */
#include "clusters.h"

#include <string.h>

/* The work of a pass over one row, whose code is fetched at random or was gathered before. */
#define ROW_WORK 3
#define GATHERED_ROW_WORK 1

/* A pass over one large cluster polls after each so many rows. */
#define ROWS_PER_POLL 65536

/* Some rows, with a field's codes either by row or, if they are gathered, in the rows' order. */
typedef struct CodedRows
{
	const RowId *rows;
	const Code *codes;
	size_t count;
	bool large; /* may it have more than ROWS_PER_POLL? */
} CodedRows;

/* For a caller that has no Columns, and uses only clusters_split_gathered. */
void
splitter_init_gathered(Splitter *splitter, Runtime *runtime, size_t ncodes, bool distinct_nulls)
{
	*splitter = (Splitter){runtime, .distinct_nulls = distinct_nulls};
	splitter->tally = runtime_zeroed(runtime, ncodes + 1, sizeof(uint32_t));
	splitter->distinct = runtime_resize(runtime, NULL, ncodes + 1, sizeof(Code));
}

void
splitter_init(Splitter *splitter, Runtime *runtime, const Columns *columns, bool distinct_nulls)
{
	splitter_init_gathered(splitter, runtime, columns->ncodes, distinct_nulls);
	splitter->columns = columns;
}

void
splitter_free(Splitter *splitter)
{
	if (splitter->store != NULL)
		splitter->store->free_splitter(splitter);
	runtime_free(splitter->runtime, splitter->tally);
	runtime_free(splitter->runtime, splitter->distinct);
}

ALWAYS_INLINE Code
code_of(bool gathered, CodedRows cluster, size_t index)
{
	return cluster.codes[gathered ? index : cluster.rows[index]];
}

/* Where a pass that has reached "start" must next stop to poll. */
ALWAYS_INLINE size_t
piece_end(const Splitter *splitter, CodedRows cluster, size_t start)
{
	if (!cluster.large)
		return cluster.count;
	if (start > 0)
		runtime_poll(splitter->runtime);
	return LESSER(cluster.count, start + ROWS_PER_POLL);
}

ALWAYS_INLINE size_t
tally_codes(bool gathered, Splitter *splitter, CodedRows cluster)
{
	uint32_t *tally = splitter->tally;
	Code *distinct = splitter->distinct;
	size_t ndistinct = 0;

	for (size_t i = 0; i < cluster.count;)
		for (size_t end = piece_end(splitter, cluster, i); i < end; i++)
		{
			Code code = code_of(gathered, cluster, i);

			distinct[ndistinct] = code;
			ndistinct += tally[code]++ == 0;
		}
	return ndistinct;
}

/*
 * Counts some rows' values in splitter->tally, lists them in splitter->distinct, and returns how
 * many there are.  The caller must zero those tallies again.
 */
size_t
splitter_tally(Splitter *splitter, const RowId *rows, size_t nrows, int field)
{
	spend(splitter->runtime, nrows * ROW_WORK);
	return tally_codes(false, splitter,
					   (CodedRows){rows, splitter->columns->codes[field], nrows, true});
}

/* Empties some clusters, and makes room in them. */
void
clusters_reset(Splitter *splitter, Clusters *clusters, size_t max_rows, size_t max_clusters)
{
	/* Splitting writes ahead of what it keeps, by up to two rows and one end. */
	clusters->rows = runtime_reserve(splitter->runtime, clusters->rows, &clusters->rows_capacity,
									 max_rows + 2, sizeof(RowId));
	clusters->ends = runtime_reserve(splitter->runtime, clusters->ends, &clusters->ends_capacity,
									 max_clusters + 1, sizeof(uint32_t));
	clusters->nrows = clusters->count = 0;
}

/* The rows that agree on no fields, which is all of them. */
void
clusters_of_all(Splitter *splitter, Clusters *result)
{
	RowId nrows = splitter->columns->nrows;

	if (splitter->store != NULL)
	{
		splitter->store->of_all(splitter, result);
		return;
	}
	clusters_reset(splitter, result, nrows, 1);
	if (nrows < 2)
		return;
	for (RowId row = 0; row < nrows; row++)
	{
		result->rows[row] = row;
		spend(splitter->runtime, 1);
	}
	result->ends[result->count++] = result->nrows = nrows;
}

/* Only where NULLs are distinct can a code that is dropped have a second row. */
ALWAYS_INLINE void
place_rows(bool gathered, bool distinct_nulls, Splitter *splitter, CodedRows cluster,
		   uint32_t waste, RowId *rows)
{
	uint32_t *places = splitter->tally;

	for (size_t i = 0; i < cluster.count;)
		for (size_t end = piece_end(splitter, cluster, i); i < end; i++)
		{
			uint32_t *place = &places[code_of(gathered, cluster, i)];
			uint32_t at = *place;

			*place = at + (!distinct_nulls || at != waste);
			rows[at] = cluster.rows[i];
		}
}

/*
 * Appends the parts of one cluster, by a counting sort in which each tally becomes the place of
 * its value's next row.  To save a branch, the rows that are dropped are all written to "waste".
 */
ALWAYS_INLINE void
split_cluster(bool gathered, Splitter *splitter, CodedRows cluster, uint32_t waste,
			  Clusters *result)
{
	size_t ndistinct = tally_codes(gathered, splitter, cluster);
	uint32_t *tally = splitter->tally;
	const Code *distinct = splitter->distinct;

	if (ndistinct < cluster.count)
	{
		Code unequal = splitter_unequal_code(splitter);
		uint32_t nrows = (uint32_t) result->nrows;
		size_t nclusters = result->count;
		uint32_t *ends = result->ends;

		for (size_t i = 0; i < ndistinct; i++)
		{
			uint32_t size = tally[distinct[i]];
			bool keep = (size > 1) & (distinct[i] != unequal);

			tally[distinct[i]] = keep ? nrows : waste;
			nrows += keep ? size : 0;
			ends[nclusters] = nrows;
			nclusters += keep;
		}
		result->nrows = nrows;
		result->count = nclusters;
		if (splitter->distinct_nulls)
			place_rows(gathered, true, splitter, cluster, waste, result->rows);
		else
			place_rows(gathered, false, splitter, cluster, waste, result->rows);
	}
	for (size_t i = 0; i < ndistinct; i++)
		tally[distinct[i]] = 0;
}

/* Splits the clusters as far as their first "nrows" rows.  The result must be empty. */
ALWAYS_INLINE void
split_clusters(bool gathered, Splitter *splitter, const Clusters *source, size_t nrows,
			   const Code *codes, Clusters *result)
{
	Code unequal = splitter_unequal_code(splitter);
	const uint32_t *end = source->ends;
	size_t fetched = 0;

	ENGINE_ASSERT(result != source && result->nrows == 0 && result->rows_capacity >= nrows + 2);
	for (size_t start = 0; start < nrows; start = *end++)
	{
		CodedRows cluster = {source->rows + start, gathered ? codes + start : codes,
							 (gathered ? *end : LESSER(*end, nrows)) - start, false};

		if (!gathered)
			clusters_prefetch(source, codes, *end, &fetched);

		/* Pairs are the commonest clusters by far. */
		if (cluster.count == 2)
		{
			Code code = code_of(gathered, cluster, 0);
			size_t keep = (code == code_of(gathered, cluster, 1)) & (code != unequal);

			memcpy(result->rows + result->nrows, cluster.rows, 2 * sizeof(RowId));
			result->nrows += 2 * keep;
			result->ends[result->count] = (uint32_t) result->nrows;
			result->count += keep;
		}
		else if (cluster.count <= ROWS_PER_POLL)
			split_cluster(gathered, splitter, cluster, (uint32_t) nrows, result);
		else
		{
			/* Inlining a second time keeps the polls out of the loops for small clusters. */
			cluster.large = true;
			split_cluster(gathered, splitter, cluster, (uint32_t) nrows, result);
		}
		spend(splitter->runtime, 2 + 2 * cluster.count * (gathered ? GATHERED_ROW_WORK : ROW_WORK));
	}
	ENGINE_ASSERT(result->nrows <= nrows && result->count < result->ends_capacity);
}

/* Splits the clusters, as far as their first "max_rows" rows, so that each agrees on a field. */
void
clusters_split(Splitter *splitter, const Clusters *source, size_t max_rows, int field,
			   Clusters *result)
{
	size_t nrows = LESSER(source->nrows, max_rows);

	if (splitter->store != NULL)
	{
		splitter->store->split(splitter, source, max_rows, field, result);
		return;
	}
	clusters_reset(splitter, result, nrows, nrows / 2);
	split_clusters(false, splitter, source, nrows, splitter->columns->codes[field], result);
}

/* The same for all rows, where codes[i] is that of source->rows[i], and is below "ncodes". */
void
clusters_split_gathered(Splitter *splitter, const Clusters *source, const Code *codes,
						size_t ncodes, Clusters *result)
{
	clusters_reset(splitter, result, source->nrows,
				   LESSER(source->count * ncodes, source->nrows / 2));
	split_clusters(true, splitter, source, source->nrows, codes, result);
}

/*
 * Counts the rows that have the same value in a field as an earlier row of their cluster.  It stops
 * as soon as there are more than "limit", which is mostly within the first few clusters.
 */
size_t
clusters_count_repeats(Splitter *splitter, const Clusters *clusters, int field, size_t limit)
{
	const Code *column;
	const RowId *rows = clusters->rows;
	Code unequal = splitter_unequal_code(splitter);
	uint32_t *seen = splitter->tally;
	size_t repeats = 0;

	if (splitter->store != NULL)
		return splitter->store->count_repeats(splitter, clusters, field, limit);
	column = splitter->columns->codes[field];
	for (size_t cluster = 0, i = 0; cluster < clusters->count && repeats <= limit; cluster++)
	{
		size_t start = i;

		for (; i < clusters->ends[cluster] && repeats <= limit; i++)
		{
			Code code = column[rows[i]];

			if ((i + 1) % ROWS_PER_POLL == 0)
				runtime_poll(splitter->runtime);
			repeats += seen[code];
			seen[code] = code != unequal;
		}
		for (size_t used = start; used < i; used++)
			seen[column[rows[used]]] = 0;
	}
	return repeats;
}

/* Counts the ordered pairs of rows of one cluster that have the same code in a field. */
uint64_t
clusters_count_pairs(Splitter *splitter, const Clusters *clusters, int field)
{
	uint64_t pairs = 0;

	if (splitter->store != NULL)
		return splitter->store->count_pairs(splitter, clusters, field);
	for (size_t cluster = 0, start = 0; cluster < clusters->count;
		 start = clusters->ends[cluster++])
	{
		size_t ndistinct = splitter_tally(splitter, clusters->rows + start,
										  clusters->ends[cluster] - start, field);

		for (size_t i = 0; i < ndistinct; i++)
		{
			uint32_t *rows = &splitter->tally[splitter->distinct[i]];

			pairs += (uint64_t) *rows * *rows;
			*rows = 0;
		}
	}
	return pairs;
}

/* Zeroes what splitter_tally counted, and returns the most rows that agreed, or 1. */
size_t
splitter_take_most(Splitter *splitter, size_t ndistinct)
{
	size_t most = 1;

	if (splitter->distinct_nulls)
		splitter->tally[NULL_CODE] = 0;
	for (size_t i = 0; i < ndistinct; i++)
	{
		most = GREATER(most, splitter->tally[splitter->distinct[i]]);
		splitter->tally[splitter->distinct[i]] = 0;
	}
	return most;
}

/*
 * Drops the clusters that agree on the right side, and returns the fewest rows to remove for the
 * others to agree too.  A right side past the last field is the row's identity.
 */
size_t
clusters_keep_conflicts(Splitter *splitter, Clusters *clusters, int rhs)
{
	size_t count = clusters->count;
	size_t removals = 0;

	if (rhs == splitter->columns->nfields)
		return clusters->nrows - count;
	if (splitter->store != NULL)
		return splitter->store->keep_conflicts(splitter, clusters, rhs);

	clusters->count = clusters->nrows = 0;
	for (size_t cluster = 0, start = 0; cluster < count; cluster++)
	{
		const RowId *rows = clusters->rows + start;
		size_t size = clusters->ends[cluster] - start;
		size_t most = splitter_take_most(splitter, splitter_tally(splitter, rows, size, rhs));

		start += size;
		if (most == size)
			continue;
		removals += size - most;
		memmove(clusters->rows + clusters->nrows, rows, size * sizeof(RowId));
		clusters->ends[clusters->count++] = clusters->nrows += size;
	}
	return removals;
}

void
clusters_free(Splitter *splitter, Clusters *clusters)
{
	if (splitter->store != NULL)
		splitter->store->free(splitter, clusters);
	runtime_free(splitter->runtime, clusters->rows);
	runtime_free(splitter->runtime, clusters->ends);
	*clusters = (Clusters){0};
}
