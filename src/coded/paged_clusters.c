/*
 * paged_clusters.c
 *	  The engine's clusters for any number of rows.
 *
 * Where clusters might not fit in memory, their rows and ends are paged arrays.  They are split a
 * piece at a time by the engine's own code, and a cluster that is larger than a piece by sorting.
 *
 * Either way the result is just what it would be in memory: the parts of a cluster come in the
 * order of their first rows, and rows keep their order.  So a search that gives up on a rule after
 * its first clusters, or adds up fractions, has one answer under any limit.
 */
#include "compat.h"

#include "coded/cluster_pieces.h"
#include "coded/cluster_tally.h"
#include "coded/paged_clusters.h"

/* In memory, a level has a number for each row and an end for each two, and room to grow. */
#define BYTES_PER_ROW 7

/* The splitter and its users have a few arrays by code. */
#define BYTES_PER_CODE 28

static void
reset_clusters(const ClusterPieces *pieces, Clusters *clusters)
{
	paged_array_free(clusters->paged_rows);
	paged_array_free(clusters->paged_ends);
	*clusters = (Clusters){.paged_rows = paged_array_create(pieces->pager, sizeof(RowId), 0),
						   .paged_ends = paged_array_create(pieces->pager, sizeof(uint32), 0)};
}

static void
free_clusters(Splitter *splitter, Clusters *clusters)
{
	paged_array_free(clusters->paged_rows);
	paged_array_free(clusters->paged_ends);
}

/* Makes a cluster of the rows that have been appended since the last. */
static void
end_cluster(Clusters *clusters)
{
	clusters->nrows = clusters->paged_rows->count;
	paged_append_word(clusters->paged_ends, (uint32) clusters->nrows);
	clusters->count++;
}

static void
list_all_rows(Splitter *splitter, Clusters *result)
{
	RowId nrows = splitter->columns->nrows;

	reset_clusters((ClusterPieces *) splitter->store, result);
	if (nrows < 2)
		return;
	paged_array_resize(result->paged_rows, nrows);
	for (RowId row = 0; row < nrows; row++)
		paged_set_word(result->paged_rows, row, row);
	end_cluster(result);
}

static void
split_piece(ClusterPieces *pieces, const Clusters *source, Clusters *parts, Clusters *result)
{
	/* Splitting needs no original codes, so their place can hold the original rows. */
	RowId *rows = pieces->replaced;
	Clusters piece = pieces->clusters;

	paged_read(source->paged_rows, pieces->start, piece.nrows, rows);
	piece.rows = rows;
	clusters_split_gathered(&pieces->splitter, &piece, pieces->codes, pieces->capacity + 1, parts);
	for (Size i = 0; i < parts->count; i++)
		parts->ends[i] += result->nrows;
	paged_write(result->paged_rows, result->nrows, parts->nrows, parts->rows);
	paged_write(result->paged_ends, result->count, parts->count, parts->ends);
	result->nrows += parts->nrows;
	result->count += parts->count;
}

/* Returns the place after the pairs that have the same key as the one at "start". */
static Size
end_of_run(Runtime *runtime, PagedArray *pairs, Size start)
{
	uint32 key = paged_pair(pairs, start).key;
	Size end = start + 1;

	while (end < pairs->count && paged_pair(pairs, end).key == key)
		end++;
	spend(runtime, 4 * (end - start));
	return end;
}

/*
 * Takes pairs of a code and a row that are sorted by code, and returns them as pairs of the first
 * row with that code and the row, in that order.  It leaves out the rows that are alone.
 */
static PagedArray *
order_by_first_row(Runtime *runtime, PagedArray *pairs)
{
	PagedArray *ordered = paged_array_create(pairs->pager, sizeof(WordPair), 0);

	for (Size start = 0, end; start < pairs->count; start = end)
	{
		RowId first = paged_pair(pairs, start).value;

		end = end_of_run(runtime, pairs, start);
		for (Size i = start; i < end && end - start > 1; i++)
			paged_append_pair(ordered, first, paged_pair(pairs, i).value);
	}
	paged_array_free(pairs);
	return paged_sort(ordered, 0);
}

static void
split_by_sorting(ClusterPieces *pieces, const Clusters *source, Clusters *result)
{
	Runtime *runtime = pieces->splitter.runtime;
	Code unequal = splitter_unequal_code(&pieces->splitter);
	PagedArray *pairs = paged_array_create(pieces->pager, sizeof(WordPair), 0);

	for (Size place = pieces->start; place < pieces->end; place++)
	{
		Code code = giant_code(pieces, place);

		if (code != unequal)
			paged_append_pair(pairs, code, paged_word(source->paged_rows, place));
	}
	pairs = order_by_first_row(runtime, paged_sort(pairs, 0));
	for (Size start = 0, end; start < pairs->count; start = end)
	{
		end = end_of_run(runtime, pairs, start);
		for (Size i = start; i < end; i++)
			paged_append_word(result->paged_rows, paged_pair(pairs, i).value);
		end_cluster(result);
	}
	paged_array_free(pairs);
}

/*
 * Splits a giant by a counting sort, as the engine would.  Returns false, and does nothing, unless
 * the codes are low and the pages that it would write at once fit in memory.
 */
static bool
split_by_counting(ClusterPieces *pieces, const Clusters *source, Clusters *result)
{
	Splitter *splitter = &pieces->splitter;
	uint32 *places = splitter->tally; /* at first the counts, and then one more than the places */
	Size room = pager_room(pieces->pager) * 2 / 3;
	Size most = (pieces->end - pieces->start) * sizeof(RowId) <= room
					? SIZE_MAX
					: room / pieces->pager->page_size;
	Size ndistinct = 0;
	bool fits = true;

	for (Size place = pieces->start; place < pieces->end && fits; place++)
	{
		Code code = giant_code(pieces, place);

		fits = code <= pieces->capacity && ndistinct <= most;
		if (fits && places[code]++ == 0)
			splitter->distinct[ndistinct++] = code;
		spend(splitter->runtime, 3);
	}
	for (Size i = 0; i < ndistinct && fits; i++)
	{
		Code code = splitter->distinct[i];
		uint32 size = places[code];

		places[code] = size > 1 && code != splitter_unequal_code(splitter) ? result->nrows + 1 : 0;
		if (places[code] == 0)
			continue;
		result->nrows += size;
		result->count++;
		paged_append_word(result->paged_ends, (uint32) result->nrows);
	}
	paged_array_resize(result->paged_rows, result->nrows);
	for (Size place = pieces->start; place < pieces->end && fits; place++)
	{
		uint32 *next = &places[giant_code(pieces, place)];

		if (*next != 0)
			paged_set_word(result->paged_rows, (*next)++ - 1,
						   paged_word(source->paged_rows, place));
		spend(splitter->runtime, 6);
	}
	for (Size i = 0; i < ndistinct; i++)
		places[splitter->distinct[i]] = 0;
	return fits;
}

static void
split(Splitter *splitter, const Clusters *source, size_t max_rows, int field, Clusters *result)
{
	ClusterPieces *pieces = (ClusterPieces *) splitter->store;
	Clusters parts = {0};

	reset_clusters(pieces, result);
	cluster_pieces_start(pieces, source, max_rows, splitter->columns->arrays[field]);
	while (cluster_pieces_next(pieces))
	{
		if (!pieces->is_giant)
			split_piece(pieces, source, &parts, result);
		else if (!split_by_counting(pieces, source, result))
			split_by_sorting(pieces, source, result);
	}
	clusters_free(&pieces->splitter, &parts);
}

/* How many rows of the present cluster are equal NULLs, or 1 if NULLs are there and are not. */
static Size
equal_nulls(const Splitter *splitter, const ClusterTally *tally)
{
	return splitter->distinct_nulls ? Min(tally->nulls, 1) : tally->nulls;
}

static size_t
keep_conflicts(Splitter *splitter, Clusters *clusters, int rhs)
{
	ClusterTally *tally = cluster_tally_create(splitter);
	Clusters kept = {0};
	Size removals = 0;

	reset_clusters((ClusterPieces *) splitter->store, &kept);
	for (cluster_tally_start(tally, clusters, rhs); cluster_tally_next(tally);)
	{
		Size most = Max(tally->most, equal_nulls(splitter, tally));

		if (most == tally->size)
			continue;
		removals += tally->size - most;
		for (Size place = tally->start; place < tally->start + tally->size; place++)
			paged_append_word(kept.paged_rows, paged_word(clusters->paged_rows, place));
		end_cluster(&kept);
	}
	cluster_tally_free(tally);
	free_clusters(splitter, clusters);
	*clusters = kept;
	return removals;
}

static size_t
count_removals(Splitter *splitter, const Clusters *clusters, int rhs, size_t limit)
{
	ClusterTally *tally = cluster_tally_create(splitter);
	Size removals = 0;

	cluster_tally_start(tally, clusters, rhs);
	while (removals <= limit && cluster_tally_next(tally))
		removals += tally->size - Max(tally->most, equal_nulls(splitter, tally));
	cluster_tally_free(tally);
	return removals;
}

static size_t
count_repeats(Splitter *splitter, const Clusters *clusters, int field, size_t limit)
{
	ClusterTally *tally = cluster_tally_create(splitter);
	Size repeats = 0;

	cluster_tally_start(tally, clusters, field);
	while (repeats <= limit && cluster_tally_next(tally))
		repeats += tally->size - tally->nvalues -
				   (splitter->distinct_nulls ? tally->nulls : Min(tally->nulls, 1));
	cluster_tally_free(tally);
	return repeats <= limit ? repeats : limit + 1;
}

static uint64_t
count_pairs(Splitter *splitter, const Clusters *clusters, int field)
{
	ClusterTally *tally = cluster_tally_create(splitter);
	uint64 pairs = 0;
	ValueCount count;

	for (cluster_tally_start(tally, clusters, field); cluster_tally_next(tally);)
	{
		pairs += (uint64) tally->nulls * tally->nulls;
		while (cluster_tally_value(tally, &count))
			pairs += (uint64) count.rows * count.rows;
	}
	cluster_tally_free(tally);
	return pairs;
}

static void
close_store(Splitter *splitter)
{
	cluster_pieces_free((ClusterPieces *) splitter->store);
}

/* Like splitter_init, but the clusters are paged unless they are sure to fit. */
void
splitter_init_any(Splitter *splitter, const SplitterUse *use)
{
	const Columns *columns = use->columns;
	ClusterPieces *pieces;

	if (columns->codes != NULL &&
		pager_make_room(use->pager, (Size) columns->nrows * use->nlevels * BYTES_PER_ROW +
										columns->ncodes * BYTES_PER_CODE))
	{
		splitter_init(splitter, use->runtime, columns, use->distinct_nulls);
		return;
	}
	*splitter = (Splitter){use->runtime, columns, use->distinct_nulls};
	pieces = cluster_pieces_create(use->pager, splitter);
	pieces->store = (ClusterStore){list_all_rows, split,	   keep_conflicts, count_removals,
								   count_repeats, count_pairs, free_clusters,  close_store};
	splitter->store = &pieces->store;
}

/* Makes one cluster of some rows, which must ascend, or none if there are fewer than two. */
void
clusters_of_rows(Splitter *splitter, PagedArray *rows, Clusters *result)
{
	Size nrows = rows->count > 1 ? rows->count : 0;

	if (splitter->store != NULL)
	{
		reset_clusters((ClusterPieces *) splitter->store, result);
		for (Size i = 0; i < nrows; i++)
			paged_append_word(result->paged_rows, paged_word(rows, i));
		if (nrows > 0)
			end_cluster(result);
		return;
	}
	clusters_reset(splitter, result, nrows, 1);
	paged_read(rows, 0, nrows, result->rows);
	if (nrows > 0)
		result->ends[result->count++] = result->nrows = nrows;
}

/* Returns a field's codes by their rows' places in the clusters.  The caller frees them. */
PagedArray *
clusters_gather(Splitter *splitter, const Clusters *clusters, int field)
{
	PagedArray *codes = splitter->columns->arrays[field];
	PagedArray *gathered;

	if (splitter->store != NULL)
		return paged_gather(codes, clusters->paged_rows, 0, clusters->nrows);
	gathered = paged_array_create(codes->pager, sizeof(Code), clusters->nrows);
	for (Size place = 0; place < clusters->nrows; place++)
	{
		paged_set_word(gathered, place, paged_word(codes, clusters->rows[place]));
		spend(splitter->runtime, 4);
	}
	return gathered;
}
