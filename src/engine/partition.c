/*
 * partition.c
 *	  Splits clusters of paths by a field, and finds the pairs in them that conflict.
 */
#include "partition.h"

#include <string.h>

void
refiner_init(Refiner *refiner, ValidationGraph *graph, PathId first_unproven)
{
	int nfields = graph->store.nfields;
	size_t ncodes = 0;

	*refiner = (Refiner){
		.graph = graph,
		.first_unproven = first_unproven,
		.columns = runtime_resize(graph->runtime, NULL, nfields, sizeof(Column)),
	};
	for (int field = 0; field < nfields; field++)
	{
		refiner->columns[field] = (Column){graph->store.codes + field, nfields, sizeof(Code)};
		ncodes = GREATER(ncodes, graph->levels[field].ncodes);
	}
	refiner->tally = runtime_zeroed(graph->runtime, ncodes, sizeof(uint32_t));
	refiner->distinct = runtime_resize(graph->runtime, NULL, ncodes + 1, sizeof(Code));
}

static void
copy_codes(const ValidationGraph *graph, int field, PathId start, PathId end, const Column *column)
{
	if (column->bytes == sizeof(uint8_t))
		for (PathId path = start; path < end; path++)
			((uint8_t *) column->codes)[path] = (uint8_t) graph_row(graph, path)[field];
	else if (column->bytes == sizeof(uint16_t))
		for (PathId path = start; path < end; path++)
			((uint16_t *) column->codes)[path] = (uint16_t) graph_row(graph, path)[field];
	else
		for (PathId path = start; path < end; path++)
			((Code *) column->codes)[path] = graph_row(graph, path)[field];
}

/* Worth its while before a search that will refine many times. */
void
refiner_copy_columns(Refiner *refiner)
{
	const ValidationGraph *graph = refiner->graph;

	for (int field = 0; field < graph->store.nfields; field++)
	{
		const Level *level = &graph->levels[field];
		size_t ncodes = level->ncodes;
		Column *column = &refiner->columns[field];

		while (ncodes > 0 && level->nodes[ncodes - 1] == 0)
			ncodes--;
		*column = (Column){.stride = 1};
		column->bytes = ncodes <= UINT8_MAX + 1 ? 1 : ncodes <= UINT16_MAX + 1 ? 2 : 4;
		column->codes = runtime_resize(graph->runtime, NULL, graph->npaths, column->bytes);
	}
	refiner->copied = true;

	/* A block of rows at a time, so that it stays in the cache for all its fields. */
	for (PathId start = graph->oldest, end; start < graph->npaths; start = end)
	{
		end = start + LESSER(256, graph->npaths - start);
		for (int field = 0; field < graph->store.nfields; field++)
			copy_codes(graph, field, start, end, &refiner->columns[field]);
		spend(graph->runtime, (Work) (end - start) * graph->store.nfields);
	}
}

void
refiner_free(Refiner *refiner)
{
	Runtime *runtime = refiner->graph->runtime;

	for (int field = 0; refiner->copied && field < refiner->graph->store.nfields; field++)
		runtime_free(runtime, refiner->columns[field].codes);
	runtime_free(runtime, refiner->columns);
	runtime_free(runtime, refiner->tally);
	runtime_free(runtime, refiner->distinct);
	runtime_free(runtime, refiner->codes);
}

void
partition_free(Refiner *refiner, Partition *partition)
{
	runtime_free(refiner->graph->runtime, partition->paths);
	runtime_free(refiner->graph->runtime, partition->ends);
}

ALWAYS_INLINE Code
code_of_width(int bytes, const Column *column, PathId path)
{
	if (bytes == sizeof(uint8_t))
		return ((const uint8_t *) column->codes)[path];
	if (bytes == sizeof(uint16_t))
		return ((const uint16_t *) column->codes)[path];
	return ((const Code *) column->codes)[path * column->stride];
}

ALWAYS_INLINE Code
code_at(const Column *column, PathId path)
{
	return code_of_width(column->bytes, column, path);
}

ALWAYS_INLINE void
gather_width(int bytes, Column column, const PathId *paths, size_t count, Code *codes)
{
	for (size_t i = 0; i < count; i++)
		codes[i] = code_of_width(bytes, &column, paths[i]);
}

/* Fetching all codes ahead of the branchy work on clusters lets the cache misses overlap. */
static void
gather_codes(Refiner *refiner, const Partition *source, int field)
{
	Runtime *runtime = refiner->graph->runtime;
	Column column = refiner->columns[field];

	refiner->codes =
		runtime_reserve(runtime, refiner->codes, &refiner->capacity, source->npaths, sizeof(Code));
	for (size_t start = 0; start < source->npaths; start += WORK_PIECE)
	{
		size_t count = LESSER(WORK_PIECE, source->npaths - start);

		if (column.bytes == sizeof(uint8_t))
			gather_width(1, column, source->paths + start, count, refiner->codes + start);
		else if (column.bytes == sizeof(uint16_t))
			gather_width(2, column, source->paths + start, count, refiner->codes + start);
		else
			gather_width(4, column, source->paths + start, count, refiner->codes + start);
		spend(runtime, count);
	}
}

/* The one code that equals nothing, not even itself; or else one that never occurs. */
static Code
unequal_code(const Refiner *refiner)
{
	return refiner->graph->distinct_nulls ? NULL_CODE : UINT32_MAX;
}

static void
start_partition(Refiner *refiner, Partition *result, size_t npaths, size_t nclusters)
{
	Runtime *runtime = refiner->graph->runtime;

	/* Splitting writes ahead of what it keeps, by up to two paths and one end. */
	result->paths = runtime_reserve(runtime, result->paths, &result->paths_capacity, npaths + 2,
									sizeof(PathId));
	result->ends = runtime_reserve(runtime, result->ends, &result->ends_capacity, nclusters + 1,
								   sizeof(uint32_t));
	result->npaths = result->nclusters = 0;
}

/* The partition by no field at all. */
void
partition_all(Refiner *refiner, Partition *result)
{
	const ValidationGraph *graph = refiner->graph;
	PathId end = graph->first_new;

	start_partition(refiner, result, graph->nlinked, 1);
	if (graph->nlinked < 2)
		return;
	while (end > graph->oldest)
		result->npaths +=
			graph_linked_before(graph, &end, result->paths + result->npaths, WORK_PIECE);
	result->ends[result->nclusters++] = (uint32_t) result->npaths;
}

/* Appends the parts of one cluster, by a counting sort.  Lone paths are written to "waste". */
static void
split_cluster(Refiner *refiner, const PathId *paths, const Code *codes, size_t count,
			  uint32_t waste, Partition *result)
{
	uint32_t *tally = refiner->tally;
	Code *distinct = refiner->distinct;
	Code unequal = unequal_code(refiner);
	uint32_t end = (uint32_t) result->npaths;
	size_t nclusters = result->nclusters;
	size_t ndistinct = 0;

	for (size_t i = 0; i < count; i++)
	{
		distinct[ndistinct] = codes[i];
		ndistinct += tally[codes[i]]++ == 0;
	}
	if (ndistinct < count)
	{
		for (size_t i = 0; i < ndistinct; i++)
		{
			uint32_t size = tally[distinct[i]];
			bool keep = (size > 1) & (distinct[i] != unequal);

			tally[distinct[i]] = keep ? end : waste;
			end += keep ? size : 0;
			result->ends[nclusters] = end;
			nclusters += keep;
		}
		for (size_t i = 0; i < count; i++)
		{
			uint32_t at = tally[codes[i]];

			result->paths[at] = paths[i];
			tally[codes[i]] = at + (at != waste);
		}
		result->npaths = end;
		result->nclusters = nclusters;
	}
	for (size_t i = 0; i < ndistinct; i++)
		tally[distinct[i]] = 0;
}

static bool
cluster_conflicts(const Refiner *refiner, const PathId *paths, size_t count, int rhs)
{
	const Column *column = &refiner->columns[rhs];
	Code first = code_at(column, paths[0]);

	for (size_t i = 1; i < count; i++)
		if (code_at(column, paths[i]) != first)
			return true;
	return first == unequal_code(refiner);
}

/* Drops the clusters in which no pair can refute a dependency on "rhs". */
static void
drop_quiet_clusters(Refiner *refiner, Partition *partition, int rhs)
{
	bool all_conflict = rhs < 0 || rhs == refiner->graph->store.nfields;
	size_t nclusters = partition->nclusters;
	uint32_t start = 0;

	if (all_conflict && refiner->first_unproven == 0)
		return;

	partition->npaths = partition->nclusters = 0;
	for (size_t i = 0; i < nclusters; i++)
	{
		const PathId *paths = partition->paths + start;
		size_t count = partition->ends[i] - start;

		start = partition->ends[i];
		spend(refiner->graph->runtime, 4 + count / 2);
		if (paths[0] < refiner->first_unproven ||
			!(all_conflict || cluster_conflicts(refiner, paths, count, rhs)))
			continue;
		if (paths != partition->paths + partition->npaths)
			memmove(partition->paths + partition->npaths, paths, count * sizeof(PathId));
		partition->npaths += count;
		partition->ends[partition->nclusters++] = (uint32_t) partition->npaths;
	}
}

/*
 * Splits every cluster by a field, keeping the parts that matter to a dependency on "rhs".  For
 * several right sides pass -1: too few parts agree on them all to repay the looking.
 */
void
partition_refine(Refiner *refiner, const Partition *source, int field, int rhs, Partition *result)
{
	size_t most_clusters = source->nclusters * refiner->graph->levels[field].ncodes;
	Code unequal = unequal_code(refiner);
	uint32_t start = 0;

	start_partition(refiner, result, source->npaths, LESSER(most_clusters, source->npaths / 2));
	gather_codes(refiner, source, field);
	for (size_t i = 0; i < source->nclusters; i++)
	{
		const PathId *paths = source->paths + start;
		const Code *codes = refiner->codes + start;
		size_t count = source->ends[i] - start;

		/* Pairs are the commonest clusters by far. */
		if (count == 2)
		{
			size_t keep = (codes[0] == codes[1]) & (codes[0] != unequal);

			memcpy(result->paths + result->npaths, paths, 2 * sizeof(PathId));
			result->npaths += 2 * keep;
			result->ends[result->nclusters] = (uint32_t) result->npaths;
			result->nclusters += keep;
		}
		else
			split_cluster(refiner, paths, codes, count, (uint32_t) source->npaths, result);
		spend(refiner->graph->runtime, 2 + 2 * count);
		start = source->ends[i];
	}
	drop_quiet_clusters(refiner, result, rhs);
}

/*
 * Finds up to "limit" pairs of neighbours in a cluster that differ on "rhs", and returns their
 * number.  It is 0 exactly if the partition's fields determine "rhs".
 */
size_t
partition_find_conflicts(Refiner *refiner, const Partition *partition, int rhs, Witness *pairs,
						 size_t limit)
{
	const Column *column = rhs < refiner->graph->store.nfields ? &refiner->columns[rhs] : NULL;
	const PathId *paths = partition->paths;
	Code unequal = unequal_code(refiner);
	size_t count = 0;
	uint32_t start = 0;

	for (size_t i = 0; i < partition->nclusters && count < limit; i++)
	{
		uint32_t at;

		for (at = start + 1; at < partition->ends[i] && count < limit; at++)
			if (column == NULL || code_at(column, paths[at]) != code_at(column, paths[at - 1]) ||
				code_at(column, paths[at]) == unequal)
				pairs[count++] = (Witness){paths[at - 1], paths[at]};
		spend(refiner->graph->runtime, 2 + at - start);
		start = partition->ends[i];
	}
	return count;
}
