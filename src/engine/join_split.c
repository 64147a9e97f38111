/*
 * join_split.c
 *	  One step of a join: splits a cluster by a field, and compares the pairs of its small parts.
 *
 * Nearly all parts have only a few paths, so a loop over one of them would spend its time on
 * mispredicted branches.  Unlike in clusters.c, small parts are therefore never laid out.  Their
 * paths are only chained, and many new paths follow their chains side by side.
 */
#include "join_split.h"

#include <string.h>

/* A split costs as much as this many pairs, and one more for each new path or two old ones. */
#define PAIRS_PER_SPLIT 64

#define CHAIN_END UINT32_MAX

/* How many paths ahead of its use a row is fetched. */
#define FETCH_AHEAD 16

/* The paths of a cluster with one code.  If none is new, only "nnew" and the flags are valid. */
typedef struct Part
{
	uint32_t count;
	uint32_t place; /* of its youngest path, and later where its next path is written */
	uint32_t nnew;
	bool is_large;
	bool conflicts;
} Part;

void
join_splitter_init(JoinSplitter *self, Inserter *inserter, size_t max_copied)
{
	ValidationGraph *graph = inserter->negative->graph;
	Runtime *runtime = graph->runtime;
	size_t ncodes = NULL_CODE + 2;

	for (int field = 0; field < graph->store.nfields; field++)
		ncodes = GREATER(ncodes, graph->levels[field].ncodes);
	max_copied = LESSER(max_copied, graph->nlinked);
	*self = (JoinSplitter){
		.inserter = inserter,
		.graph = graph,
		.runtime = runtime,
		.doubted = runtime_zeroed(runtime, graph->npaths, sizeof(bool)),
		.copy = graph->store,
		.places = runtime_resize(runtime, NULL, max_copied, sizeof(PathId)),
		.max_copied = max_copied,
		.codes = runtime_resize(runtime, NULL, graph->nlinked, sizeof(Code)),
		.older = runtime_resize(runtime, NULL, graph->nlinked, sizeof(uint32_t)),
		.parts = runtime_zeroed(runtime, ncodes, sizeof(Part)),
		.distinct = runtime_resize(runtime, NULL, ncodes + 1, sizeof(Code)),
		.younger_paths = runtime_resize(runtime, NULL, PAIR_BATCH, 2 * sizeof(PathId)),
		.older_paths = runtime_resize(runtime, NULL, PAIR_BATCH, 2 * sizeof(PathId)),
		.sets = set_list_empty(graph->store.words),
	};
	self->copy.codes =
		runtime_zeroed(runtime, max_copied * graph->store.nfields + ROW_SLACK, sizeof(Code));
	for (size_t i = 0; i < max_copied; i++)
		self->places[i] = (PathId) i;
	set_list_reserve(runtime, &self->sets, (size_t) 2 * PAIR_BATCH);
	refiner_init(&self->refiner, graph, 0);
	refiner_copy_columns(&self->refiner);
	self->unequal = splitter_unequal_code(&self->refiner.splitter);
}

void
join_splitter_free(JoinSplitter *self)
{
	refiner_free(&self->refiner);
	set_list_free(self->runtime, &self->sets);
	runtime_free(self->runtime, self->doubted);
	runtime_free(self->runtime, self->copy.codes);
	runtime_free(self->runtime, self->places);
	runtime_free(self->runtime, self->codes);
	runtime_free(self->runtime, self->older);
	runtime_free(self->runtime, self->parts);
	runtime_free(self->runtime, self->distinct);
	runtime_free(self->runtime, self->younger_paths);
	runtime_free(self->runtime, self->older_paths);
}

/* Has the inserter test the pairs that wait, and leaves their agree sets in self->sets. */
void
join_compare_pairs(JoinSplitter *self)
{
	const ValidationGraph *graph = self->graph;
	PathPairs pairs = {self->younger_paths, self->older_paths, self->npairs};

	graph->kernels->compare_pairs(self->originals != NULL ? &self->copy : &graph->store, &pairs,
								  self->unequal, self->sets.sets);
	inserter_check_pairs(self->inserter, &pairs, self->originals, self->sets.sets);
	spend(self->runtime, self->npairs * (2 + graph_row_work(graph)));
	self->npairs = 0;
}

/* Returns the cluster as places in a copy of its paths, which is in use until join_leave_copy. */
JoinCluster
join_enter_copy(JoinSplitter *self, JoinCluster cluster)
{
	const ValidationGraph *graph = self->graph;
	size_t nfields = graph->store.nfields;

	ENGINE_ASSERT(self->originals == NULL && cluster.count <= self->max_copied);
	join_compare_pairs(self);
	for (size_t i = 0; i < cluster.count; i++)
	{
		const Code *row = graph_row(graph, cluster.paths[i]);
		const Code *ahead =
			graph_row(graph, cluster.paths[LESSER(i + FETCH_AHEAD, cluster.count - 1)]);

		__builtin_prefetch(ahead);
		__builtin_prefetch(ahead + nfields - 1);
		for (size_t field = 0; field < nfields; field += ROW_SLACK)
			memcpy(self->copy.codes + i * nfields + field, row + field, ROW_SLACK * sizeof(Code));
	}
	spend(self->runtime, cluster.count * (4 + graph_row_work(graph)));
	self->originals = cluster.paths;
	return (JoinCluster){self->places, cluster.count, cluster.nnew};
}

void
join_leave_copy(JoinSplitter *self)
{
	join_compare_pairs(self);
	self->originals = NULL;
}

/* At the root, which has no field, all paths get one code. */
static void
gather_codes(JoinSplitter *self, JoinCluster cluster, int field)
{
	if (field < 0)
		for (size_t i = 0; i < cluster.count; i++)
			self->codes[i] = NULL_CODE + 1;
	else if (self->originals != NULL)
		code_view_gather(self->runtime,
						 (CodeView){self->copy.codes + field, self->copy.nfields, sizeof(Code), 0},
						 cluster.paths, cluster.count, self->codes);
	else
		code_view_gather(self->runtime, self->refiner.columns[field], cluster.paths, cluster.count,
						 self->codes);
}

/* Do all its paths agree on these fields?  If not, the first few mostly show it. */
bool
join_cluster_agrees(JoinSplitter *self, JoinCluster cluster, const FieldWord *fields)
{
	if (set_has(fields, self->copy.nfields))
		return false;
	for (uint32_t start = 0, length = 8; start + 1 < cluster.count;
		 start += length - 1, length = LESSER(4 * length, WORK_PIECE))
	{
		JoinCluster piece = {cluster.paths + start, LESSER(length, cluster.count - start), 0};

		foreach_field(field, self->sets.words, fields)
		{
			Code differences = 0;

			gather_codes(self, piece, field);
			for (size_t i = 1; i < piece.count; i++)
				differences |= self->codes[i] ^ self->codes[0];
			if (differences != 0 || self->codes[0] == self->unequal)
				return false;
		}
	}
	return true;
}

/* Lists the parts that have a new path, and counts and chains the paths of each. */
static void
find_parts(JoinSplitter *self, JoinCluster cluster)
{
	const Code *codes = self->codes;
	Code *distinct = self->distinct;
	uint32_t *older = self->older;
	Part *parts = self->parts;
	size_t ndistinct = 0;

	for (uint32_t start = 0, end; start < cluster.nnew; start = end)
	{
		end = start + LESSER(cluster.nnew - start, WORK_PIECE);
		for (uint32_t i = start; i < end; i++)
		{
			Part *part = &parts[codes[i]];

			distinct[ndistinct] = codes[i];
			ndistinct += part->nnew++ == 0;
			part->count = 0;
			part->place = CHAIN_END;
		}
		spend(self->runtime, end - start);
	}
	for (uint32_t end = cluster.count, start; end > 0; end = start)
	{
		start = end - LESSER(end, WORK_PIECE);
		for (uint32_t i = end; i-- > start;)
		{
			Part *part = &parts[codes[i]];

			older[i] = part->place;
			part->place = i;
			part->count++;
		}
		spend(self->runtime, end - start);
	}
	self->ndistinct = ndistinct;
}

/* Marks the parts that cost less to send on than to compare.  Returns how many paths they have. */
static size_t
mark_large_parts(JoinSplitter *self, const LhsNode *node)
{
	uint64_t nchildren = node->nchildren;
	size_t npaths = 0;

	for (size_t i = 0; i < self->ndistinct; i++)
	{
		Part *part = &self->parts[self->distinct[i]];
		uint64_t npairs = part->nnew * (2 * (uint64_t) part->count - part->nnew - 1) / 2;
		uint64_t sending =
			part->nnew + nchildren * (PAIRS_PER_SPLIT + (part->count + part->nnew) / 2);

		part->is_large = (npairs > sending) & (self->distinct[i] != self->unequal);
		npaths += part->is_large ? part->count : 0;
	}
	return npaths;
}

/* Pairs the new paths of small parts, of those from "start" to "end", with all the older ones. */
static void
pair_small_parts(JoinSplitter *self, const PathId *paths, uint32_t start, uint32_t end)
{
	const uint32_t *older = self->older;
	PathId walkers[PAIR_BATCH];
	uint32_t places[PAIR_BATCH];
	size_t count = 0;

	for (uint32_t i = start; i < end; i++)
	{
		Code code = self->codes[i];

		walkers[count] = paths[i];
		places[count] = older[i];
		count += (older[i] != CHAIN_END) & !self->parts[code].is_large & (code != self->unequal);
	}
	spend(self->runtime, end - start);
	while (count > 0)
	{
		PathId *younger_paths = self->younger_paths + self->npairs;
		PathId *older_paths = self->older_paths + self->npairs;
		size_t kept = 0;

		for (size_t i = 0; i < count; i++)
		{
			PathId walker = walkers[i];
			uint32_t place = places[i];
			uint32_t next = older[place];

			older_paths[i] = paths[place];
			younger_paths[i] = walkers[kept] = walker;
			places[kept] = next;
			kept += next != CHAIN_END;
		}
		self->npairs += count;
		count = kept;
		if (self->npairs >= PAIR_BATCH)
			join_compare_pairs(self);
	}
}

/*
 * Compares the new paths of large parts, of those from "start" to "end", with the next older ones.
 * Marks the parts in which they differ on one of "rhs", and returns whether there is any.
 */
static bool
compare_neighbours(JoinSplitter *self, const PathId *paths, uint32_t start, uint32_t end,
				   const FieldWord *rhs)
{
	size_t first = self->npairs;
	Code codes[PAIR_BATCH];
	size_t count = 0;
	bool conflicts = false;

	for (uint32_t i = start; i < end; i++)
	{
		bool has_older = self->older[i] != CHAIN_END;

		self->younger_paths[first + count] = paths[i];
		self->older_paths[first + count] = paths[has_older ? self->older[i] : i];
		codes[count] = self->codes[i];
		count += has_older & self->parts[self->codes[i]].is_large;
	}
	self->npairs += count;
	join_compare_pairs(self);
	for (size_t i = 0; i < count; i++)
		if (!set_is_subset(self->sets.words, rhs, set_list_at(&self->sets, first + i)))
			/* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.ArraySubscript): set above */
			conflicts = self->parts[codes[i]].conflicts = true;
	return conflicts;
}

static void
doubt_conflicting_parts(JoinSplitter *self, JoinCluster cluster)
{
	for (size_t i = 0; i < cluster.count; i++)
	{
		PathId path = cluster.paths[i];

		if (self->parts[self->codes[i]].conflicts)
			self->doubted[self->originals != NULL ? self->originals[path] : path] = true;
		spend(self->runtime, 1);
	}
}

/* A counting sort.  To save a branch, the paths of other parts are all written past the end. */
static void
lay_out_large_parts(JoinSplitter *self, JoinCluster cluster, uint32_t npaths, LargeParts *large)
{
	const Code *codes = self->codes;
	Part *parts = self->parts;
	PathId *paths = large->paths = runtime_reserve(
		self->runtime, large->paths, &large->paths_capacity, (size_t) npaths + 1, sizeof(PathId));
	uint32_t next = 0;

	for (size_t i = 0; next < npaths; i++)
	{
		Part *part = &parts[self->distinct[i]];

		if (!part->is_large)
			continue;
		large->clusters = runtime_reserve(self->runtime, large->clusters, &large->capacity,
										  large->count + 1, sizeof(JoinCluster));
		large->clusters[large->count++] = (JoinCluster){paths + next, part->count, part->nnew};
		part->place = next;
		next += part->count;
	}
	for (uint32_t start = 0, end; start < cluster.count; start = end)
	{
		end = start + LESSER(cluster.count - start, WORK_PIECE);
		for (uint32_t i = start; i < end; i++)
		{
			Part *part = &parts[codes[i]];
			uint32_t is_large = part->is_large;
			uint32_t place = part->place;

			paths[npaths + ((place - npaths) & -is_large)] = cluster.paths[i];
			part->place = place + 1;
		}
		spend(self->runtime, end - start);
	}
}

/* Splits a cluster by a node's field, and deals with all but what its children have to. */
void
join_split(JoinSplitter *self, const LhsNode *node, JoinCluster cluster, LargeParts *large)
{
	bool has_rhs = !set_is_empty(self->sets.words, node->rhs);
	bool conflicts = false;
	uint32_t nlarge;

	gather_codes(self, cluster, node->field);
	find_parts(self, cluster);
	nlarge = (uint32_t) mark_large_parts(self, node);
	for (uint32_t start = 0, end; start < cluster.nnew; start = end)
	{
		end = start + LESSER(cluster.nnew - start, PAIR_BATCH);
		if (nlarge < cluster.count)
			pair_small_parts(self, cluster.paths, start, end);
		if (nlarge > 0 && has_rhs)
			conflicts |= compare_neighbours(self, cluster.paths, start, end, node->rhs);
	}
	if (conflicts)
		doubt_conflicting_parts(self, cluster);

	large->count = 0;
	if (nlarge > 0 && node->nchildren > 0)
		lay_out_large_parts(self, cluster, nlarge, large);
	for (size_t i = 0; i < self->ndistinct; i++)
		self->parts[self->distinct[i]] = (Part){0};
	spend(self->runtime, 50 + self->ndistinct);
}
