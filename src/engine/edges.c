/*
 * edges.c
 *	  Keeps the edge sets in step with the paths and with the positive cover.
 */
#include "edges.h"

#include <string.h>

/* Below this many paths, comparing with all of them beats any index. */
#define MIN_PATHS_FOR_EDGES 256

/* From this many on, comparing with all of them would be felt in each of the first rounds. */
#define MAX_PATHS_WITHOUT_EDGES 65536

/* Edges may take two thirds as much memory as the paths do, or this much. */
#define FREE_EDGE_BYTES ((size_t) 16 << 20)
#define EDGE_BYTES_PER_PATH 7

/* Up to this many chains, there are more of them than paths; beyond it, half as many will do. */
#define MAX_SPARSE_HEADS 65536

/* Within a batch, the heads of a path's chains are fetched so many paths ahead. */
#define LOOKAHEAD 4

/* Groups are chosen again after work worth this many times their choosing. */
#define PLANNING_PATIENCE 8

static EdgeSet *
serving_set(const Edges *edges, const FieldWord *lhs)
{
	for (int i = 0; i < edges->count; i++)
		if (edge_group_serves(edges->cover->words, &edges->sets[i].group, lhs))
			return &edges->sets[i];
	return NULL;
}

static void
observe_cover(void *arg, const FieldWord *lhs, int change)
{
	Edges *edges = arg;
	EdgeSet *set;

	if (!edges->usable || edges->recount)
		return;
	set = serving_set(edges, lhs);
	if (set != NULL)
		set->served += change;
	else
		edges->recount = true;
}

void
edges_init(Edges *edges, ValidationGraph *graph, PositiveCover *cover)
{
	*edges = (Edges){
		.graph = graph,
		.cover = cover,
		.sets = runtime_resize(graph->runtime, NULL, MAX_EDGE_SETS, sizeof(EdgeSet)),
		.agree_counts = {.sets = set_list_empty(cover->words)},
	};
	cover->observer = observe_cover;
	cover->observer_arg = edges;
}

static void
free_chains(const Edges *edges, EdgeSet *set)
{
	runtime_free(edges->graph->runtime, set->heads);
	runtime_free(edges->graph->runtime, set->older);
	*set = (EdgeSet){.group = set->group, .served = set->served, .multipliers = set->multipliers};
}

/*
 * To be called when the paths have been renumbered.  Chains are rebuilt when next needed, in the
 * same memory unless the graph has shrunk.
 */
void
edges_forget_paths(Edges *edges)
{
	for (int i = 0; i < edges->count; i++)
	{
		EdgeSet *set = &edges->sets[i];

		if (set->heads == NULL || set->older_capacity > edges->graph->capacity)
			free_chains(edges, set);
		else
			memset(set->heads, 0, set->nheads * sizeof(uint32_t));
		set->indexed = 0;
		spend(edges->graph->runtime, set->nheads / 4);
	}
}

/* Adds the linked paths before "end" that the chains lack, and makes room for that path too. */
static void
catch_up(const Edges *edges, EdgeSet *set, PathId end)
{
	const ValidationGraph *graph = edges->graph;

	if (end - graph->oldest >= set->nheads * 2)
	{
		free_chains(edges, set);
		set->nheads = 16;
		while (set->nheads * (set->nheads < MAX_SPARSE_HEADS ? 1 : 2) <= end - graph->oldest)
			set->nheads *= 2;
		set->heads = runtime_zeroed(graph->runtime, set->nheads, sizeof(uint32_t));
	}
	if (end >= set->older_capacity)
	{
		set->older_capacity = graph->capacity;
		set->older = runtime_resize(graph->runtime, set->older, graph->capacity, sizeof(uint32_t));
	}

	for (PathId next = GREATER(set->indexed, graph->oldest); next < end;)
	{
		uint32_t *heads = set->heads;
		uint32_t *older = set->older;
		size_t mask = set->nheads - 1;
		PathId paths[256];
		uint32_t hashes[256];
		size_t count = 0;

		for (; next < end && count < 256; next++)
		{
			paths[count] = next;
			count += graph_is_linked(graph, next);
		}
		graph->kernels->hash(&graph->store, set->multipliers, paths, count, hashes);
		for (size_t i = 0; i < count; i++)
		{
			uint32_t *chain = &heads[hashes[i] & mask];

			older[paths[i]] = *chain;
			*chain = paths[i] + 1;
		}
		spend(graph->runtime, count * (3 + graph_row_work(graph)));
	}
	set->indexed = end;
}

/*
 * Hashes a row for all sets in one call.  A hash is a sum of products, so the sets' multipliers
 * can take the place of the rows, and the row that of the multipliers.  The former are padded with
 * zeros, so whatever follows the row counts for nothing.
 */
static inline void
hash_for_all_sets(const Edges *edges, const Code *row, uint32_t *hashes)
{
	edges->graph->kernels->hash(&edges->multipliers, row, edges->numbers, edges->count, hashes);
}

/* Fetches the heads of the chains of a row that is soon to come.  ROW_SLACK codes follow it. */
void
edges_expect(const Edges *edges, const Code *row)
{
	uint32_t hashes[MAX_EDGE_SETS];

	hash_for_all_sets(edges, row, hashes);
	for (int i = 0; i < edges->count; i++)
		if (edges->sets[i].heads != NULL)
			__builtin_prefetch(&edges->sets[i].heads[hashes[i] & (edges->sets[i].nheads - 1)]);
}

/*
 * For each set, finds the head of the chain that holds every older path with the same values in the
 * set's fields, among others.
 */
void
edges_find_chains(Edges *edges, PathId path, uint32_t **chains)
{
	const ValidationGraph *graph = edges->graph;
	uint32_t hashes[MAX_EDGE_SETS];

	hash_for_all_sets(edges, graph_row(graph, path), hashes);
	for (int i = 0; i < edges->count; i++)
	{
		EdgeSet *set = &edges->sets[i];

		if (set->indexed < path || path >= set->older_capacity ||
			path - graph->oldest >= set->nheads * 2)
			catch_up(edges, set, path);
		chains[i] = &set->heads[hashes[i] & (set->nheads - 1)];
	}
	if (graph->npaths - path > LOOKAHEAD)
		edges_expect(edges, graph_row(graph, path + LOOKAHEAD));
}

static int
most_edge_sets(const ValidationGraph *graph)
{
	size_t path_bytes = graph->store.nfields * sizeof(Code) + 24;
	size_t bytes = GREATER(path_bytes * 2 / 3, FREE_EDGE_BYTES / (graph->nlinked + 1));

	return (int) LESSER(MAX_EDGE_SETS, bytes / EDGE_BYTES_PER_PATH);
}

/* Assigns each dependency to an edge set, and lists the left sides that none serves. */
static void
count_served(Edges *edges, SetList *unserved)
{
	const PositiveCover *cover = edges->cover;

	unserved->count = 0;
	for (int i = 0; i < edges->count; i++)
		edges->sets[i].served = 0;
	for (int rhs = 0; rhs < cover->nrhs; rhs++)
	{
		for (size_t i = 0; i < cover->rhs[rhs].lhs.count; i++)
		{
			const FieldWord *lhs = set_list_at(&cover->rhs[rhs].lhs, i);
			EdgeSet *set = serving_set(edges, lhs);

			if (set != NULL)
				set->served++;
			else
				set_list_append(cover->runtime, unserved, lhs);
			spend(cover->runtime, 2 + edges->count);
		}
	}
}

static void
free_set(const Edges *edges, EdgeSet *set)
{
	free_chains(edges, set);
	runtime_free(edges->graph->runtime, set->multipliers);
}

void
edges_free(Edges *edges)
{
	for (int i = 0; i < edges->count; i++)
		free_set(edges, &edges->sets[i]);
	runtime_free(edges->graph->runtime, edges->sets);
	runtime_free(edges->graph->runtime, edges->multipliers.codes);
	runtime_free(edges->graph->runtime, edges->agree_counts.per_row);
	set_list_free(edges->graph->runtime, &edges->agree_counts.sets);
}

static void
gather_multipliers(Edges *edges)
{
	Runtime *runtime = edges->graph->runtime;
	size_t nfields = edges->graph->store.nfields;
	size_t padded = (nfields + ROW_SLACK - 1) / ROW_SLACK * ROW_SLACK;

	runtime_free(runtime, edges->multipliers.codes);
	edges->multipliers = edges->graph->store;
	edges->multipliers.nfields = (int) padded;
	edges->multipliers.codes =
		runtime_zeroed(runtime, edges->count * padded + ROW_SLACK, sizeof(Code));
	for (int i = 0; i < edges->count; i++)
	{
		memcpy(edges->multipliers.codes + i * padded, edges->sets[i].multipliers,
			   nfields * sizeof(Code));
		edges->numbers[i] = i;
	}
}

/*
 * Makes "groups" the edge sets from "first" on.  Those of the present ones that have the same
 * fields keep their chains.
 */
static void
adopt_groups(Edges *edges, int first, const EdgeGroup *groups, int ngroups)
{
	int words = edges->cover->words;
	EdgeSet *sets = runtime_resize(edges->graph->runtime, NULL, MAX_EDGE_SETS, sizeof(EdgeSet));

	for (int i = 0; i < first; i++)
		sets[i] = edges->sets[i];
	for (int i = 0; i < ngroups; i++)
	{
		EdgeSet *set = &sets[first + i];
		int old = first;

		while (old < edges->count &&
			   !set_equals(words, edges->sets[old].group.fields, groups[i].fields))
			old++;
		if (old < edges->count)
		{
			*set = edges->sets[old];
			edges->sets[old] = edges->sets[--edges->count];
		}
		else
			*set = (EdgeSet){.multipliers = graph_multipliers(edges->graph, groups[i].fields)};
		set->group = groups[i];
	}
	for (int old = first; old < edges->count; old++)
		free_set(edges, &edges->sets[old]);
	runtime_free(edges->graph->runtime, edges->sets);
	edges->sets = sets;
	edges->count = first + ngroups;
	gather_multipliers(edges);
}

/*
 * Chooses groups for the left sides that the first "nkept" edge sets do not serve.  Returns false
 * if no choice is better than comparing with all paths.
 */
static bool
serve_all(Edges *edges, int nkept)
{
	Runtime *runtime = edges->graph->runtime;
	EdgeGroup *groups = runtime_resize(runtime, NULL, MAX_EDGE_SETS, sizeof(EdgeGroup));
	SetList unserved = set_list_empty(edges->cover->words);
	int count = edges->count;
	int ngroups;

	edges->count = nkept;
	count_served(edges, &unserved);
	edges->count = count;

	ngroups = edges_plan(edges->graph, &edges->agree_counts, &unserved, groups,
						 most_edge_sets(edges->graph) - nkept);
	if (ngroups >= 0)
	{
		adopt_groups(edges, nkept, groups, ngroups);
		if (ngroups > 0)
			count_served(edges, &unserved);
	}
	set_list_free(runtime, &unserved);
	runtime_free(runtime, groups);
	edges->recount = false;
	return ngroups >= 0;
}

static void
plan_afresh(Edges *edges)
{
	const ValidationGraph *graph = edges->graph;
	Work before = graph->runtime->work;

	agree_counts_measure(&edges->agree_counts, graph);
	edges->usable = serve_all(edges, 0);
	if (!edges->usable)
		adopt_groups(edges, 0, NULL, 0);

	edges->planning_work = graph->runtime->work - before + 4 * edges->count * graph->nlinked;
	edges->spent = 0;
}

/*
 * Gets the edges ready for a new path, and returns whether to use them.  Building them costs as
 * much as some dozens of full comparisons, so in a small graph it waits until as many are behind or
 * ahead.
 */
bool
edges_prepare(Edges *edges, size_t rows_ahead, bool forced)
{
	const ValidationGraph *graph = edges->graph;
	bool due;

	if (edges->usable && edges->recount && !serve_all(edges, edges->count))
		due = true;
	else if (forced && !edges->usable)
		due = true;
	else if (graph->nlinked < MIN_PATHS_FOR_EDGES && !forced)
		due = false;
	else if (edges->planning_work == 0)
		due = graph->nlinked >= MAX_PATHS_WITHOUT_EDGES ||
			  edges->spent + rows_ahead * graph->nlinked >=
				  64 * (graph->nlinked + edges->cover->count * edges->cover->words);
	else
		due = edges->spent >= PLANNING_PATIENCE * edges->planning_work;

	if (due)
		plan_afresh(edges);
	return edges->usable;
}
