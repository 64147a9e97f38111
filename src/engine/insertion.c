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
#define MIN_HARMLESS_BITS 6
#define MAX_HARMLESS_BITS 15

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
		.harmless = set_list_empty(words),
		.batch = set_list_empty(words),
		.harmful = set_list_empty(words),
	};
	set_list_reserve(positive->runtime, &inserter->batch, BATCH);
	edges_init(&inserter->edges, negative->graph, positive);
}

void
inserter_free(Inserter *inserter)
{
	Runtime *runtime = inserter->positive->runtime;

	edges_free(&inserter->edges);
	set_list_free(runtime, &inserter->harmless);
	set_list_free(runtime, &inserter->batch);
	set_list_free(runtime, &inserter->harmful);
	runtime_free(runtime, inserter->partners);
}

/* No agree set holds the row's identity, so that marks a free entry. */
static void
evict(const Inserter *inserter, FieldWord *entry)
{
	set_add(entry, inserter->positive->nrhs - 1);
}

ALWAYS_INLINE void
evict_subsets(int words, Inserter *inserter, const FieldWord *fields)
{
	for (size_t i = 0; i < inserter->harmless.count; i++)
		if (set_is_subset(words, inserter->harmless.sets + i * words, fields))
			evict(inserter, inserter->harmless.sets + i * words);
}

/* To be called when dependencies that only an agree set of "fields" refuted have begun to hold. */
void
inserter_invalidate_cache(Inserter *inserter, const FieldWord *fields)
{
	const ValidationGraph *graph = inserter->negative->graph;

	/* A harmless set larger than max_lhs need not lie within any known agree set. */
	if (inserter->positive->max_lhs < graph->store.nfields)
		fields = graph->all_fields;
	BY_WIDTH(evict_subsets, inserter->harmless.words, inserter, fields);
	spend(inserter->positive->runtime, inserter->harmless.count / 2);
}

/* The cache grows with the graph, so that a small monitor stays small. */
static void
size_harmless(Inserter *inserter)
{
	const ValidationGraph *graph = inserter->negative->graph;
	SetList *harmless = &inserter->harmless;
	int bits = GREATER(inserter->harmless_bits, MIN_HARMLESS_BITS);

	while (bits < MAX_HARMLESS_BITS && bits < graph->store.nfields + 2 &&
		   ((size_t) 1 << bits) < graph->nlinked)
		bits++;
	if (bits == inserter->harmless_bits)
		return;

	inserter->harmless_bits = bits;
	harmless->count = (size_t) 1 << bits;
	set_list_reserve(graph->runtime, harmless, harmless->count);
	for (size_t i = 0; i < harmless->count; i++)
	{
		set_clear(harmless->words, set_list_at(harmless, i));
		evict(inserter, set_list_at(harmless, i));
	}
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
check_agree_set(Inserter *inserter, const FieldWord *set, PathId partner, FieldWord *entry)
{
	Runtime *runtime = inserter->positive->runtime;
	FieldSet broken;

	set_copy(inserter->harmless.words, entry, set);
	if (!find_broken(inserter, set, broken))
		return;
	inserter->partners = runtime_reserve(runtime, inserter->partners, &inserter->partners_capacity,
										 inserter->harmful.count + 1, sizeof(PathId));
	inserter->partners[inserter->harmful.count] = partner;
	set_list_append(runtime, &inserter->harmful, set);
}

ALWAYS_INLINE void
check_batch(int words, Inserter *inserter, const PathId *paths, size_t count)
{
	const FieldWord *sets = inserter->batch.sets;
	FieldWord *harmless = inserter->harmless.sets;
	int shift = 64 - inserter->harmless_bits;

	for (size_t i = 0; i < count; i++)
	{
		const FieldWord *set = sets + i * words;
		FieldWord *entry = harmless + (set_hash(words, set) >> shift) * words;

		if (!set_equals(words, entry, set))
			check_agree_set(inserter, set, paths[i], entry);
	}
}

/* Compares the new row with some paths, leaving the agree sets in inserter->batch. */
static void
compare_with(Inserter *inserter, const PathMatrix *matrix, const PathId *paths, size_t count)
{
	const ValidationGraph *graph = inserter->negative->graph;

	graph->kernels->compare(&graph->store, graph_row(graph, matrix->path), matrix->comparable,
							paths, count, inserter->batch.sets);
	BY_WIDTH(check_batch, graph->store.words, inserter, paths, count);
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
static size_t
follow_chain(const ValidationGraph *graph, const EdgeSet *set, uint32_t **link, PathId *paths,
			 size_t limit)
{
	size_t count = 0;

	while (**link > graph->oldest && count < limit)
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
	spend(graph->runtime, count * graph_jump_work(graph));
	return count;
}

/* Compares the new row with the paths on its edge of one set.  False if the edge is new. */
static bool
compare_along_edge(Inserter *inserter, const PathMatrix *matrix, const EdgeSet *set,
				   uint32_t *chain)
{
	const ValidationGraph *graph = inserter->negative->graph;
	size_t limit = set->group.exact ? 1 : BATCH;
	PathId paths[BATCH];
	bool met = false;
	size_t count;

	while ((count = follow_chain(graph, set, &chain, paths, limit)) > 0)
	{
		compare_with(inserter, matrix, paths, count);
		for (size_t i = 0; i < count && !met; i++)
			met = set_is_subset(graph->store.words, set->group.fields,
								set_list_at(&inserter->batch, i));

		/*
		 * One path stands for all on an exact edge, unless a dependency has broken: then the left
		 * sides that replace it must be tried on all of them.
		 */
		if (met && set->group.exact && inserter->harmful.count == 0)
			break;
		if (met)
			limit = BATCH;
	}
	return met;
}

static void
compare_along_edges(Inserter *inserter, PathMatrix *matrix)
{
	Edges *edges = &inserter->edges;
	int words = inserter->positive->words;
	int count = edges->count;
	uint32_t *chains[MAX_EDGE_SETS];

	/* Finding all chains before reading any lets their cache misses overlap. */
	for (int i = 0; i < count; i++)
		chains[i] = edge_set_chain(edges, &edges->sets[i], matrix->path);
	for (int i = 0; i < count; i++)
		if (*chains[i] != 0)
		{
			__builtin_prefetch(&edges->sets[i].older[*chains[i] - 1]);
			__builtin_prefetch(graph_row(edges->graph, *chains[i] - 1));
		}
	spend(edges->graph->runtime, 20 * (Work) count);

	for (int i = 0; i < count; i++)
	{
		EdgeSet *set = &edges->sets[i];

		if (set->served == 0 || set_overlaps(words, set->group.fields, matrix->new_nodes) ||
			!compare_along_edge(inserter, matrix, set, chains[i]))
			matrix->cleared += set->served;
		edge_set_push(edges, set, chains[i], matrix->path);
	}
}

/*
 * Applies the harmful agree sets to both covers, the largest first, which makes most of the
 * others needless.
 */
static void
search_upward(Inserter *inserter, PathId path)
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
		negative_cover_add(inserter->negative, set,
						   (Witness){path, inserter->partners[order[end - 1]]});
	}
	runtime_free(positive->runtime, order);
	inserter->harmful.count = 0;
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
		search_upward(inserter, matrix->path);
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
	for (int field = 0; field < graph->store.nfields; field++)
	{
		const Level *level = &graph->levels[field];

		if (row[field] >= level->ncodes || level->nodes[row[field]] == 0)
			set_add(matrix->new_nodes, field);
	}
	set_add(matrix->new_nodes, graph->store.nfields);
}

/* Absorbs the next path to be linked.  With use_edges, the caller has prepared them. */
void
inserter_add_path(Inserter *inserter, PathId path, bool use_edges)
{
	const ValidationGraph *graph = inserter->negative->graph;
	Work before = graph->runtime->work;
	PathMatrix matrix;

	ENGINE_ASSERT(path == graph->first_new && graph->copies[path] > 0);
	ENGINE_ASSERT(inserter->harmful.count == 0);
	ENGINE_ASSERT(!use_edges || (inserter->edges.usable && !inserter->edges.recount));
	size_harmless(inserter);
	path_matrix_init(&matrix, graph, path);
	if (use_edges)
		compare_along_edges(inserter, &matrix);
	else
		compare_with_all(inserter, &matrix);
	inserter->edges.spent += graph->runtime->work - before;
	finish_row(inserter, &matrix);
}

/* Absorbs a further copy of a linked path. */
void
inserter_add_repeat(Inserter *inserter, PathId path)
{
	PathMatrix matrix;

	ENGINE_ASSERT(graph_is_linked(inserter->negative->graph, path));
	ENGINE_ASSERT(inserter->harmful.count == 0);
	size_harmless(inserter);
	path_matrix_init(&matrix, inserter->negative->graph, path);
	compare_with(inserter, &matrix, &path, 1);
	finish_row(inserter, &matrix);
}
