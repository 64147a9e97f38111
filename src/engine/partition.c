/*
 * partition.c
 *	  Partitions the graph's paths by some fields, and finds the pairs that conflict on another.
 *
 * A partition is a Clusters whose rows are paths.  Within a cluster the youngest path comes first.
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
		.columns = runtime_resize(graph->runtime, NULL, nfields, sizeof(CodeView)),
	};
	for (int field = 0; field < nfields; field++)
	{
		refiner->columns[field] = (CodeView){graph->store.codes + field, nfields, sizeof(Code)};
		ncodes = GREATER(ncodes, graph->levels[field].ncodes);
	}
	splitter_init_gathered(&refiner->splitter, graph->runtime, ncodes, graph->distinct_nulls);
}

static void
copy_codes(const ValidationGraph *graph, int field, PathId start, PathId end,
		   const CodeView *column)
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

/* Copies each field into a narrow array, which pays off in a search that refines many times. */
void
refiner_copy_columns(Refiner *refiner)
{
	const ValidationGraph *graph = refiner->graph;

	for (int field = 0; field < graph->store.nfields; field++)
	{
		const Level *level = &graph->levels[field];
		size_t ncodes = level->ncodes;
		CodeView *column = &refiner->columns[field];

		while (ncodes > 0 && level->nodes[ncodes - 1] == 0)
			ncodes--;
		*column = (CodeView){.stride = 1};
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
	splitter_free(&refiner->splitter);
	runtime_free(runtime, refiner->codes);
}

ALWAYS_INLINE Code
code_of_width(int bytes, const CodeView *column, PathId path)
{
	if (bytes == sizeof(uint8_t))
		return ((const uint8_t *) column->codes)[path];
	if (bytes == sizeof(uint16_t))
		return ((const uint16_t *) column->codes)[path];
	return ((const Code *) column->codes)[path * column->stride];
}

ALWAYS_INLINE Code
code_at(const CodeView *column, PathId path)
{
	return code_of_width(column->bytes, column, path);
}

ALWAYS_INLINE void
gather_width(int bytes, CodeView column, const PathId *paths, size_t count, Code *codes)
{
	for (size_t i = 0; i < count; i++)
		codes[i] = code_of_width(bytes, &column, paths[i]);
}

/* Fetching all codes ahead of the branchy work on clusters lets the cache misses overlap. */
static void
gather_codes(Refiner *refiner, const Clusters *source, int field)
{
	Runtime *runtime = refiner->graph->runtime;
	CodeView column = refiner->columns[field];

	refiner->codes =
		runtime_reserve(runtime, refiner->codes, &refiner->capacity, source->nrows, sizeof(Code));
	for (size_t start = 0; start < source->nrows; start += WORK_PIECE)
	{
		size_t count = LESSER(WORK_PIECE, source->nrows - start);

		if (column.bytes == sizeof(uint8_t))
			gather_width(1, column, source->rows + start, count, refiner->codes + start);
		else if (column.bytes == sizeof(uint16_t))
			gather_width(2, column, source->rows + start, count, refiner->codes + start);
		else
			gather_width(4, column, source->rows + start, count, refiner->codes + start);
		spend(runtime, count);
	}
}

/* The partition by no field at all. */
void
partition_all(Refiner *refiner, Clusters *result)
{
	const ValidationGraph *graph = refiner->graph;
	PathId end = graph->first_new;

	clusters_reset(&refiner->splitter, result, graph->nlinked, 1);
	if (graph->nlinked < 2)
		return;
	while (end > graph->oldest)
		result->nrows += graph_linked_before(graph, &end, result->rows + result->nrows, WORK_PIECE);
	result->ends[result->count++] = (uint32_t) result->nrows;
}

static bool
cluster_conflicts(const Refiner *refiner, const PathId *paths, size_t count, int rhs)
{
	const CodeView *column = &refiner->columns[rhs];
	Code first = code_at(column, paths[0]);

	for (size_t i = 1; i < count; i++)
		if (code_at(column, paths[i]) != first)
			return true;
	return first == splitter_unequal_code(&refiner->splitter);
}

/* Drops the clusters in which no pair can refute a dependency on "rhs". */
static void
drop_harmless_clusters(Refiner *refiner, Clusters *partition, int rhs)
{
	bool all_conflict = rhs < 0 || rhs == refiner->graph->store.nfields;
	size_t nclusters = partition->count;
	uint32_t start = 0;

	if (all_conflict && refiner->first_unproven == 0)
		return;

	partition->nrows = partition->count = 0;
	for (size_t i = 0; i < nclusters; i++)
	{
		const PathId *paths = partition->rows + start;
		size_t count = partition->ends[i] - start;

		start = partition->ends[i];
		spend(refiner->graph->runtime, 4 + count / 2);
		if (paths[0] < refiner->first_unproven ||
			!(all_conflict || cluster_conflicts(refiner, paths, count, rhs)))
			continue;
		if (paths != partition->rows + partition->nrows)
			memmove(partition->rows + partition->nrows, paths, count * sizeof(PathId));
		partition->nrows += count;
		partition->ends[partition->count++] = (uint32_t) partition->nrows;
	}
}

/*
 * Splits every cluster by a field, keeping the parts that matter to a dependency on "rhs".  For
 * several right sides pass -1: so few parts agree on them all that testing them would not pay.
 */
void
partition_refine(Refiner *refiner, const Clusters *source, int field, int rhs, Clusters *result)
{
	gather_codes(refiner, source, field);
	clusters_split_gathered(&refiner->splitter, source, refiner->codes,
							refiner->graph->levels[field].ncodes, result);
	drop_harmless_clusters(refiner, result, rhs);
}

/*
 * Finds up to "limit" pairs of neighbours in a cluster that differ on "rhs", and returns their
 * number.  It is 0 exactly if the partition's fields determine "rhs".
 */
size_t
partition_find_conflicts(Refiner *refiner, const Clusters *partition, int rhs, Witness *pairs,
						 size_t limit)
{
	const CodeView *column = rhs < refiner->graph->store.nfields ? &refiner->columns[rhs] : NULL;
	const PathId *paths = partition->rows;
	Code unequal = splitter_unequal_code(&refiner->splitter);
	size_t count = 0;
	uint32_t start = 0;

	for (size_t i = 0; i < partition->count && count < limit; i++)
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
