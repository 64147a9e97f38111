/*
 * insertion.c
 *	  Validates the dependencies against one new row, and searches upward from those it breaks.
 *
 * A new row can break X -> A only together with an older path that agrees with it on X.  Absorbing
 * it has three phases:
 *
 * 1. COD3's path matrix notes which of the row's values are new.  A dependency with a new value on
 *    its left side holds, and needs no comparison.
 * 2. The row is compared with the paths on its edges, or without edges with all paths.  Each
 *    comparison gives an agree set, which tests all dependencies at once.  A set is harmful if it
 *    refutes a listed dependency.  Nearly every set is found in a cache of harmless ones.
 * 3. The upward search replaces each refuted dependency with its minimal extensions, and adds the
 *    harmful sets to the negative cover.  It reads no rows.  The new left sides contain the old
 *    ones, so every path that could refute them has been compared in phase 2.
 *
 * It relies on these invariants:
 *
 * - The new path is the next to be linked.  So the nodes count only older paths, and each pair of
 *   paths is considered when the younger one arrives.
 * - With edges, every listed left side contains the group of some edge set.
 * - The covers change only in phase 3, so all of a row's agree sets are tested against one answer.
 * - Between rows, no set in the cache refutes a listed dependency.  Inserts only make left sides
 *   larger, and keep that true.  After deletes, the engine calls inserter_invalidate_cache.
 */
#include "insertion.h"

#define BATCH 128

/* A join's harmful sets are applied this many at a time, so that the larger ones can go first. */
#define MAX_HARMFUL 1024

/*
 * What is new about a row.  COD3's matrix has a cell for each node and each pair of nodes;
 * here the cells for edges are filled in, and tallied, as the edge sets are visited.
 */
typedef struct PathMatrix
{
	PathId path;
	FieldSet comparable;
	FieldSet new_nodes;
	size_t cleared; /* dependencies with a new node or edge on the left */
} PathMatrix;

void
inserter_init(Inserter *inserter, NegativeCover *negative, PositiveCover *positive, uint64_t *cases)
{
	int words = positive->words;

	*inserter = (Inserter){
		.negative = negative,
		.positive = positive,
		.cases = cases,
		.batch = set_list_empty(words),
		.harmful = set_list_empty(words),
	};
	set_list_reserve(positive->runtime, &inserter->batch, BATCH);
	harmless_init(&inserter->harmless, negative->graph);
	edges_init(&inserter->edges, negative->graph, positive);
}

void
inserter_free(Inserter *inserter)
{
	Runtime *runtime = inserter->positive->runtime;

	edges_free(&inserter->edges);
	harmless_free(&inserter->harmless);
	set_list_free(runtime, &inserter->batch);
	set_list_free(runtime, &inserter->harmful);
	runtime_free(runtime, inserter->witnesses);
}

/* To be called when dependencies that only an agree set of "fields" refuted have begun to hold. */
void
inserter_invalidate_cache(Inserter *inserter, const FieldWord *fields)
{
	const ValidationGraph *graph = inserter->negative->graph;

	/* A harmless set larger than max_lhs need not lie within any known agree set. */
	if (inserter->positive->max_lhs < graph->store.nfields)
		fields = graph->all_fields;
	harmless_evict_subsets(&inserter->harmless, fields);
}

/* Finds the right sides of the dependencies that an agree set breaks; false if there is none. */
static bool
find_broken(const Inserter *inserter, const FieldWord *set, FieldWord *broken)
{
	const PositiveCover *positive = inserter->positive;

	set_copy(positive->words, broken, positive->targets);
	if (!set_list_closure(positive->runtime, &inserter->negative->sets, set, broken))
		return false;

	/* Past max_lhs, a dependency that the negative cover does not refute may still be unlisted. */
	if (set_size(positive->words, set) > positive->max_lhs)
		foreach_field(rhs, positive->words, broken)
			if (!positive_cover_determines(positive, set, rhs))
				set_remove(broken, rhs);
	return !set_is_empty(positive->words, broken);
}

/*
 * Checks an agree set that the cache lacks.  It enters the cache either way, since a harmful one
 * will be harmless once this row is done.
 */
static void
check_agree_set(Inserter *inserter, const FieldWord *set, Witness pair, FieldWord *entry)
{
	Runtime *runtime = inserter->positive->runtime;
	FieldSet broken;

	inserter->harmless.misses++;
	set_copy(inserter->batch.words, entry, set);
	if (!find_broken(inserter, set, broken))
		return;
	inserter->witnesses =
		runtime_reserve(runtime, inserter->witnesses, &inserter->witnesses_capacity,
						inserter->harmful.count + 1, sizeof(Witness));
	inserter->witnesses[inserter->harmful.count] = pair;
	set_list_append(runtime, &inserter->harmful, set);
}

ALWAYS_INLINE void
check_batch(int words, Inserter *inserter, PathId path, const PathId *paths, size_t count)
{
	const FieldWord *sets = inserter->batch.sets;
	FieldWord *harmless = inserter->harmless.sets.sets;
	Witness *spares = inserter->harmless.spares;
	int bits = inserter->harmless.bits;

	for (size_t i = 0; i < count; i++)
	{
		const FieldWord *set = sets + i * words;
		size_t place = harmless_place(words, bits, set);
		bool known = set_equals(words, harmless + place * words, set);

		if (!known)
			check_agree_set(inserter, set, (Witness){path, paths[i]}, harmless + place * words);
		if (spares != NULL)
			harmless_offer_spare(&spares[place], known, (Witness){path, paths[i]});
	}
}

/* Compares the new row with some paths, leaving the agree sets in inserter->batch. */
static void
compare_with(Inserter *inserter, const PathMatrix *matrix, const PathId *paths, size_t count)
{
	const ValidationGraph *graph = inserter->negative->graph;

	graph->kernels->compare(&graph->store, graph_row(graph, matrix->path), matrix->comparable,
							paths, count, inserter->batch.sets);
	BY_WIDTH(check_batch, graph->store.words, inserter, matrix->path, paths, count);
	spend(graph->runtime, count * graph_row_work(graph));
}

static void
compare_with_all(Inserter *inserter, PathMatrix *matrix)
{
	const ValidationGraph *graph = inserter->negative->graph;
	PathId end = matrix->path;

	if (set_overlaps(graph->store.words, matrix->new_nodes, graph->all_fields))
		matrix->cleared = positive_cover_count_overlapping(inserter->positive, matrix->new_nodes);
	while (matrix->cleared < inserter->positive->count && end > graph->oldest)
	{
		PathId paths[BATCH];

		compare_with(inserter, matrix, paths, graph_linked_before(graph, &end, paths, BATCH));
	}
}

/* Lists up to "limit" linked paths of a chain and moves *link on.  Unlinked ones are cut out. */
static inline size_t
follow_chain(const ValidationGraph *graph, const EdgeSet *set, uint32_t **link, PathId *paths,
			 size_t limit)
{
	size_t count = 0;

	while (count<limit &&* * link> graph->oldest)
	{
		PathId path = **link - 1;

		if (graph_is_linked(graph, path))
		{
			__builtin_prefetch(graph_row(graph, path));
			paths[count++] = path;
			*link = &set->older[path];
		}
		else
			**link = set->older[path];
	}
	return count;
}

/* A walk along one of the new row's chains. */
typedef struct ChainWalk
{
	const EdgeSet *set;
	uint32_t *link;
	size_t end; /* of its paths in the latest batch */
	bool met;	/* has it come to a path that is on the row's edge? */
} ChainWalk;

/*
 * Compares the new row with up to "limit" more paths of each walk, all in one batch.  Returns how
 * many walks go on, having moved them to the front.
 */
ALWAYS_INLINE int
advance_walks(int words, Inserter *inserter, PathMatrix *matrix, ChainWalk *walks, int nwalks,
			  size_t limit)
{
	const ValidationGraph *graph = inserter->negative->graph;
	PathId paths[BATCH];
	size_t count = 0;
	int kept = 0;
	bool harmless = inserter->harmful.count == 0;

	for (ChainWalk *walk = walks; walk < walks + nwalks; walk++)
	{
		count += follow_chain(graph, walk->set, &walk->link, paths + count,
							  limit > 1 && walk->set->group.exact && harmless ? 1 : limit);
		walk->end = count;
	}
	spend(graph->runtime, count * graph_jump_work(graph));
	compare_with(inserter, matrix, paths, count);

	/*
	 * One path stands for all on an exact edge, unless a dependency has broken: then the left sides
	 * that replace it must be tried on all of them.
	 */
	harmless = inserter->harmful.count == 0;
	count = 0;
	for (int i = 0; i < nwalks; i++)
	{
		ChainWalk walk = walks[i];
		bool met = false;

		for (; count < walk.end; count++)
			met |=
				set_is_subset(words, walk.set->group.fields, inserter->batch.sets + count * words);
		matrix->cleared -= walk.set->served * (met & !walk.met);
		walk.met |= met;
		walks[kept] = walk;
		kept += (*walk.link > graph->oldest) & !(walk.met & walk.set->group.exact & harmless);
	}
	return kept;
}

/*
 * All chains are walked side by side, so that their cache misses overlap.  Most have one path or
 * none, which no branch could predict, so the first step is of one path and branches on nothing.
 */
ALWAYS_INLINE void
compare_along_edges(int words, Inserter *inserter, PathMatrix *matrix)
{
	Edges *edges = &inserter->edges;
	int count = edges->count;
	uint32_t *chains[MAX_EDGE_SETS];
	ChainWalk walks[MAX_EDGE_SETS];
	int nwalks = 0;

	edges_find_chains(edges, matrix->path, chains);
	for (int i = 0; i < count; i++)
	{
		const EdgeSet *set = &edges->sets[i];

		matrix->cleared += set->served;
		walks[nwalks] = (ChainWalk){.set = set, .link = chains[i]};
		nwalks += (set->served > 0) & !set_overlaps(words, set->group.fields, matrix->new_nodes) &
				  (*chains[i] > edges->graph->oldest);
	}
	spend(edges->graph->runtime, 20 * (Work) count);

	if (nwalks > 0)
		nwalks = advance_walks(words, inserter, matrix, walks, nwalks, 1);
	while (nwalks > 0)
		nwalks = advance_walks(words, inserter, matrix, walks, nwalks, BATCH / nwalks);
	for (int i = 0; i < count; i++)
		edge_set_push(&edges->sets[i], chains[i], matrix->path);
}

/*
 * Applies the harmful agree sets to both covers, the largest first, which makes most of the
 * others needless.
 */
void
inserter_search_upward(Inserter *inserter)
{
	PositiveCover *positive = inserter->positive;
	size_t *order = set_list_order_by_size(positive->runtime, &inserter->harmful);

	for (size_t end = inserter->harmful.count; end > 0; end--)
	{
		const FieldWord *set = set_list_at(&inserter->harmful, order[end - 1]);
		FieldSet broken;

		if (positive_cover_overflows(positive) || !find_broken(inserter, set, broken))
			continue;
		foreach_field(rhs, positive->words, broken)
			positive_cover_specialize(positive, set, rhs);
		negative_cover_add(inserter->negative, set, inserter->witnesses[order[end - 1]]);
	}
	runtime_free(positive->runtime, order);
	inserter->harmful.count = 0;
}

ALWAYS_INLINE void
check_pairs(int words, Inserter *inserter, PathPairs pairs, const PathId *paths,
			const FieldWord *sets)
{
	FieldWord *harmless = inserter->harmless.sets.sets;
	int bits = inserter->harmless.bits;

	for (size_t i = 0; i < pairs.count; i++)
	{
		const FieldWord *set = sets + i * words;
		FieldWord *entry = harmless + harmless_place(words, bits, set) * words;

		if (__builtin_expect(!set_equals(words, entry, set), 0))
		{
			Witness pair = {pairs.younger[i], pairs.older[i]};

			check_agree_set(inserter, set,
							paths != NULL ? (Witness){paths[pair.a], paths[pair.b]} : pair, entry);
		}
	}
}

/*
 * Tests the agree sets of some pairs, for a join.  If "paths" is not NULL, the pairs have places in
 * it.  The harmful sets may wait for inserter_search_upward.
 */
void
inserter_check_pairs(Inserter *inserter, const PathPairs *pairs, const PathId *paths,
					 const FieldWord *sets)
{
	harmless_fit(&inserter->harmless);
	BY_WIDTH(check_pairs, inserter->batch.words, inserter, *pairs, paths, sets);
	if (inserter->harmful.count >= MAX_HARMFUL)
		inserter_search_upward(inserter);
}

/* Updates the covers if the row broke anything, and counts each dependency's outcome. */
static void
finish_row(Inserter *inserter, const PathMatrix *matrix)
{
	PositiveCover *positive = inserter->positive;
	size_t compared = positive->count - matrix->cleared;

	ENGINE_ASSERT(matrix->cleared <= positive->count);
	if (inserter->harmful.count > 0)
	{
		positive_cover_start_row(positive);
		inserter_search_upward(inserter);
		for (int rhs = 0; rhs < positive->nrhs; rhs++)
		{
			size_t broken = positive->rhs[rhs].nbroken;

			inserter->cases[set_has(matrix->new_nodes, rhs) ? CASE_NEW_RIGHT : CASE_NEW_LINK] +=
				broken;

			/* A dependency that the path matrix cleared is never broken. */
			ENGINE_ASSERT(broken <= compared);
			compared -= broken;
		}
	}
	inserter->cases[CASE_NEW_LEFT] += matrix->cleared;
	inserter->cases[CASE_PATHS] += compared;
}

/* A NULL that equals nothing is always a new node, and so is the row's identity. */
static void
path_matrix_init(PathMatrix *matrix, const ValidationGraph *graph, PathId path)
{
	const Code *row = graph_row(graph, path);

	matrix->path = path;
	matrix->cleared = 0;
	graph_comparable(graph, path, matrix->comparable);
	set_subtract(graph->store.words, matrix->new_nodes, graph->all_fields, matrix->comparable);
	for (int w = 0; w < graph->store.words; w++)
	{
		FieldWord word = 0;

		for (int field = LESSER(graph->store.nfields, w * 64 + 64) - 1; field >= w * 64; field--)
		{
			const Level *level = &graph->levels[field];

			word = word * 2 + (row[field] >= level->ncodes || level->nodes[row[field]] == 0);
		}
		matrix->new_nodes[w] |= word;
	}
	set_add(matrix->new_nodes, graph->store.nfields);
}

/*
 * Absorbs the next path to be linked, and returns the work of its comparisons.  With use_edges, the
 * caller has prepared them.
 */
Work
inserter_add_path(Inserter *inserter, PathId path, bool use_edges)
{
	const ValidationGraph *graph = inserter->negative->graph;
	Work before = graph->runtime->work;
	Work comparing;
	PathMatrix matrix;

	ENGINE_ASSERT(path == graph->first_new && graph->copies[path] > 0);
	ENGINE_ASSERT(inserter->harmful.count == 0);
	ENGINE_ASSERT(!use_edges || (inserter->edges.usable && !inserter->edges.recount));
	harmless_fit(&inserter->harmless);
	path_matrix_init(&matrix, graph, path);
	if (use_edges)
		BY_WIDTH(compare_along_edges, graph->store.words, inserter, &matrix);
	else
		compare_with_all(inserter, &matrix);
	comparing = graph->runtime->work - before;
	inserter->edges.spent += comparing;
	finish_row(inserter, &matrix);
	return comparing;
}

/* Absorbs a further copy of a linked path. */
void
inserter_add_repeat(Inserter *inserter, PathId path)
{
	PathMatrix matrix;

	ENGINE_ASSERT(graph_is_linked(inserter->negative->graph, path));
	ENGINE_ASSERT(inserter->harmful.count == 0);
	harmless_fit(&inserter->harmless);
	path_matrix_init(&matrix, inserter->negative->graph, path);
	compare_with(inserter, &matrix, &path, 1);
	finish_row(inserter, &matrix);
}

/* Puts a lost set back in the negative cover, if a new row has met a pair that has it. */
bool
inserter_restore_witness(Inserter *inserter, const FieldWord *lost)
{
	Witness spare;

	if (!harmless_find_spare(&inserter->harmless, lost, &spare))
		return false;
	negative_cover_add(inserter->negative, lost, spare);
	return true;
}

/* Follows a compaction of the graph. */
void
inserter_renumber(Inserter *inserter, const PathId *moved)
{
	harmless_renumber(&inserter->harmless, moved);
	edges_forget_paths(&inserter->edges);
}
