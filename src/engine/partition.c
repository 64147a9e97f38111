/*
 * partition.c
 *	  Partitions the graph's paths by some fields, and finds the pairs that conflict on another.
 *
 * A partition is a Clusters whose rows are paths.  Within a cluster the youngest path comes first.
 */
#include "partition.h"

#include <string.h>

/* The rows of a refiner in one block, which has no pointers.  The codes follow. */
typedef struct SharedColumns
{
	int nfields;
	PathId npaths;
	PathId first_unproven;
	bool distinct_nulls;
	CodeView columns[];
} SharedColumns;

static void
init_splitter(Refiner *refiner, bool distinct_nulls)
{
	size_t ncodes = 0;

	for (int field = 0; field < refiner->nfields; field++)
		ncodes = GREATER(ncodes, refiner->columns[field].ncodes);
	splitter_init_gathered(&refiner->splitter, refiner->runtime, ncodes, distinct_nulls);
}

void
refiner_init(Refiner *refiner, ValidationGraph *graph, PathId first_unproven)
{
	int nfields = graph->store.nfields;

	*refiner = (Refiner){
		.runtime = graph->runtime,
		.graph = graph,
		.nfields = nfields,
		.npaths = graph->npaths,
		.first_unproven = first_unproven,
		.columns = runtime_resize(graph->runtime, NULL, nfields, sizeof(CodeView)),
	};
	for (int field = 0; field < nfields; field++)
		refiner->columns[field] = (CodeView){graph->store.codes + field, nfields, sizeof(Code),
											 graph->levels[field].ncodes};
	init_splitter(refiner, graph->distinct_nulls);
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
		*column = (CodeView){.stride = 1, .ncodes = ncodes};
		column->bytes = ncodes <= UINT8_MAX + 1 ? 1 : ncodes <= UINT16_MAX + 1 ? 2 : 4;
		column->codes = runtime_resize(graph->runtime, NULL, graph->npaths, column->bytes);
	}
	refiner->owns_codes = true;

	/* A block of rows at a time, so that it stays in the cache for all its fields. */
	for (PathId start = graph->oldest, end; start < graph->npaths; start = end)
	{
		end = start + LESSER(256, graph->npaths - start);
		for (int field = 0; field < graph->store.nfields; field++)
			copy_codes(graph, field, start, end, &refiner->columns[field]);
		spend(graph->runtime, (Work) (end - start) * graph->store.nfields);
	}
}

/* Every column stays aligned for the widest codes. */
static size_t
column_size(const Refiner *refiner, int field)
{
	return ((size_t) refiner->npaths * refiner->columns[field].bytes + 3) / 4 * 4;
}

size_t
refiner_shared_size(const Refiner *refiner)
{
	size_t size = sizeof(SharedColumns) + refiner->nfields * sizeof(CodeView);

	for (int field = 0; field < refiner->nfields; field++)
		size += column_size(refiner, field);
	return size;
}

/*
 * Moves the copied columns into a block that helpers can read, and that must last for as long as
 * anything is refined.  Every path must be linked.
 */
void
refiner_share(Refiner *refiner, void *block)
{
	SharedColumns *shared = block;
	char *codes = (char *) (shared->columns + refiner->nfields);

	ENGINE_ASSERT(refiner->owns_codes && refiner->graph->nlinked == refiner->npaths);
	*shared = (SharedColumns){refiner->nfields, refiner->npaths, refiner->first_unproven,
							  refiner->splitter.distinct_nulls};
	for (int field = 0; field < refiner->nfields; field++)
	{
		CodeView *column = &refiner->columns[field];

		memcpy(codes, column->codes, (size_t) refiner->npaths * column->bytes);
		runtime_free(refiner->runtime, column->codes);
		column->codes = NULL;
		shared->columns[field] = *column;
		column->codes = codes;
		codes += column_size(refiner, field);
		spend(refiner->runtime, refiner->npaths / 2);
	}
	refiner->owns_codes = false;
}

/* For a helper, on the block that refiner_share has filled. */
void
refiner_init_shared(Refiner *refiner, Runtime *runtime, void *block)
{
	SharedColumns *shared = block;
	char *codes = (char *) (shared->columns + shared->nfields);

	*refiner = (Refiner){
		.runtime = runtime,
		.nfields = shared->nfields,
		.npaths = shared->npaths,
		.first_unproven = shared->first_unproven,
		.columns = runtime_resize(runtime, NULL, shared->nfields, sizeof(CodeView)),
	};
	for (int field = 0; field < refiner->nfields; field++)
	{
		refiner->columns[field] = shared->columns[field];
		refiner->columns[field].codes = codes;
		codes += column_size(refiner, field);
	}
	init_splitter(refiner, shared->distinct_nulls);
}

void
refiner_free(Refiner *refiner)
{
	Runtime *runtime = refiner->runtime;

	for (int field = 0; refiner->owns_codes && field < refiner->nfields; field++)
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

/* Writes the agree sets of as many pairs as the list has sets.  Whole rows compare faster. */
void
refiner_agree(const Refiner *refiner, const Witness *pairs, SetList *sets)
{
	Code unequal = splitter_unequal_code(&refiner->splitter);

	if (refiner->graph != NULL)
	{
		for (size_t i = 0; i < sets->count; i++)
			graph_agree(refiner->graph, pairs[i].a, pairs[i].b, set_list_at(sets, i));
		spend(refiner->runtime, sets->count * (10 + graph_row_work(refiner->graph)));
		return;
	}

	memset(sets->sets, 0, sets->count * sets->words * sizeof(FieldWord));
	for (int field = 0; field < refiner->nfields; field++)
	{
		CodeView column = refiner->columns[field];

		for (size_t i = 0; i < sets->count; i++)
		{
			Code code = code_at(&column, pairs[i].a);
			FieldWord agree = (code == code_at(&column, pairs[i].b)) & (code != unequal);

			set_list_at(sets, i)[field / 64] |= agree << (field % 64);
		}
		spend(refiner->runtime, sets->count);
	}
}

ALWAYS_INLINE void
gather_width(int bytes, CodeView column, const PathId *paths, size_t count, Code *codes)
{
	for (size_t i = 0; i < count; i++)
		codes[i] = code_of_width(bytes, &column, paths[i]);
}

/* Fetching all codes ahead of the branchy work on clusters lets the cache misses overlap. */
void
code_view_gather(Runtime *runtime, CodeView column, const PathId *paths, size_t npaths, Code *codes)
{
	for (size_t start = 0; start < npaths; start += WORK_PIECE)
	{
		size_t count = LESSER(WORK_PIECE, npaths - start);

		if (column.bytes == sizeof(uint8_t))
			gather_width(1, column, paths + start, count, codes + start);
		else if (column.bytes == sizeof(uint16_t))
			gather_width(2, column, paths + start, count, codes + start);
		else
			gather_width(4, column, paths + start, count, codes + start);
		spend(runtime, count);
	}
}

const Code *
refiner_gather(Refiner *refiner, const Clusters *source, int field)
{
	refiner->codes = runtime_reserve(refiner->runtime, refiner->codes, &refiner->capacity,
									 source->nrows, sizeof(Code));
	code_view_gather(refiner->runtime, refiner->columns[field], source->rows, source->nrows,
					 refiner->codes);
	return refiner->codes;
}

/* The partition by no field at all. */
void
partition_all(Refiner *refiner, Clusters *result)
{
	const ValidationGraph *graph = refiner->graph;
	size_t count = graph != NULL ? graph->nlinked : refiner->npaths;
	PathId end = refiner->npaths;

	clusters_reset(&refiner->splitter, result, count, 1);
	if (count < 2)
		return;
	if (graph != NULL)
		while (end > graph->oldest)
			result->nrows +=
				graph_linked_before(graph, &end, result->rows + result->nrows, WORK_PIECE);
	else
		while (end > 0)
		{
			result->rows[result->nrows++] = --end;
			spend(refiner->runtime, 1);
		}
	result->ends[result->count++] = (uint32_t) result->nrows;
}

/* The same for some of the paths, which are given youngest first. */
void
partition_of_paths(Refiner *refiner, const PathId *paths, size_t count, Clusters *result)
{
	clusters_reset(&refiner->splitter, result, count, 1);
	if (count < 2)
		return;
	memcpy(result->rows, paths, count * sizeof(PathId));
	result->ends[result->count++] = result->nrows = count;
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
	bool all_conflict = rhs < 0 || rhs == refiner->nfields;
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
		spend(refiner->runtime, 4 + count / 2);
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
	clusters_split_gathered(&refiner->splitter, source, refiner_gather(refiner, source, field),
							refiner->columns[field].ncodes, result);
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
	const CodeView *column = rhs < refiner->nfields ? &refiner->columns[rhs] : NULL;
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
		spend(refiner->runtime, 2 + at - start);
		start = partition->ends[i];
	}
	return count;
}
