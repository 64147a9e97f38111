/*
 * cluster_tally.c
 *	  Counts the values that a field has in each cluster, in memory or beyond it.
 *
 * Clusters that are in memory count as one piece.  In a cluster that is larger than a piece, the
 * low codes are counted as the rows go by, and the others are sorted.
 */
#include "compat.h"

#include "coded/cluster_pieces.h"
#include "coded/cluster_tally.h"

static inline ClusterPieces *
pieces_of(const ClusterTally *tally)
{
	return (ClusterPieces *) tally->splitter->store;
}

ClusterTally *
cluster_tally_create(Splitter *splitter)
{
	ClusterTally *tally = runtime_resize(splitter->runtime, NULL, 1, sizeof(ClusterTally));

	*tally = (ClusterTally){.splitter = splitter};
	tally->counts = runtime_resize(splitter->runtime, NULL,
								   splitter->store != NULL ? pieces_of(tally)->capacity + 1
														   : splitter->columns->ncodes,
								   sizeof(ValueCount));
	return tally;
}

void
cluster_tally_free(ClusterTally *tally)
{
	paged_array_free(tally->further);
	runtime_free(tally->splitter->runtime, tally->counts);
	runtime_free(tally->splitter->runtime, tally);
}

void
cluster_tally_start(ClusterTally *tally, const Clusters *clusters, int field)
{
	static const Clusters none = {0};
	ClusterPieces *pieces = pieces_of(tally);

	tally->start = tally->size = tally->next_cluster = tally->fetched = 0;
	tally->clusters = pieces != NULL ? &none : clusters;
	tally->field = field;
	if (pieces != NULL)
		cluster_pieces_start(pieces, clusters, ALL_ROWS, tally->splitter->columns->arrays[field]);
}

/* Takes what a splitter has counted, and leaves its tallies at zero. */
static inline void
take_counts(ClusterTally *tally, Splitter *splitter, Size ndistinct)
{
	uint32 most = 0;
	Size count = 0;

	tally->nulls = splitter->tally[NULL_CODE];
	for (Size i = 0; i < ndistinct; i++)
	{
		Code code = splitter->distinct[i];
		uint32 rows = code != NULL_CODE ? splitter->tally[code] : 0;

		tally->counts[count] = (ValueCount){code, rows};
		count += rows > 0;
		most = Max(most, rows);
		splitter->tally[code] = 0;
	}
	tally->most = most;
	tally->nvalues = tally->ncounts = count;
	tally->next_count = 0;
}

bool
cluster_tally_further_value(ClusterTally *tally, ValueCount *count)
{
	PagedArray *codes = tally->further;
	Size first = tally->next_further;

	if (first == codes->count)
		return false;
	count->value = paged_word(codes, first);
	while (tally->next_further < codes->count &&
		   paged_word(codes, tally->next_further) == count->value)
		tally->next_further++;
	count->rows = (uint32) (tally->next_further - first);
	spend(tally->splitter->runtime, 2 + count->rows);
	return true;
}

static void
count_giant(ClusterTally *tally, ClusterPieces *pieces)
{
	Splitter *splitter = &pieces->splitter;
	PagedArray *high = paged_array_create(pieces->pager, sizeof(Code), 0);
	Size ndistinct = 0;
	ValueCount count;

	for (Size place = pieces->start; place < pieces->end; place++)
	{
		Code code = giant_code(pieces, place);

		if (code > pieces->capacity)
			paged_append_word(high, code);
		else if (splitter->tally[code]++ == 0)
			splitter->distinct[ndistinct++] = code;
		spend(splitter->runtime, 3);
	}
	take_counts(tally, splitter, ndistinct);

	tally->further = paged_sort(high, 0);
	for (tally->next_further = 0; cluster_tally_further_value(tally, &count); tally->nvalues++)
		tally->most = Max(tally->most, count.rows);
	tally->next_further = 0;
}

static bool
next_paged(ClusterTally *tally, ClusterPieces *pieces)
{
	paged_array_free(tally->further);
	tally->further = NULL;
	if (tally->next_cluster == tally->clusters->count)
	{
		if (!cluster_pieces_next(pieces))
			return false;
		tally->clusters = &pieces->clusters;
		tally->next_cluster = 0;
	}
	tally->size = pieces->start + tally->clusters->ends[tally->next_cluster++] - tally->start;
	if (pieces->is_giant)
	{
		count_giant(tally, pieces);
		return true;
	}
	take_counts(tally, &pieces->splitter,
				splitter_tally(&pieces->splitter,
							   pieces->clusters.rows + (tally->start - pieces->start), tally->size,
							   0));
	for (Size i = 0; pieces->originals != NULL && i < tally->ncounts; i++)
		tally->counts[i].value = pieces->originals[tally->counts[i].value];
	return true;
}

/* Returns false after the last cluster. */
bool
cluster_tally_next(ClusterTally *tally)
{
	const Clusters *clusters = tally->clusters;

	tally->start += tally->size;
	if (tally->splitter->store != NULL)
		return next_paged(tally, pieces_of(tally));
	if (tally->next_cluster == clusters->count)
		return false;
	tally->size = clusters->ends[tally->next_cluster++] - tally->start;
	clusters_prefetch(clusters, tally->splitter->columns->codes[tally->field],
					  tally->start + tally->size, &tally->fetched);
	take_counts(
		tally, tally->splitter,
		splitter_tally(tally->splitter, clusters->rows + tally->start, tally->size, tally->field));
	return true;
}
