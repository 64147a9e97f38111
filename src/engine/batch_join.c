/*
 * batch_join.c
 *	  Validates the dependencies against many new rows at once.
 *
 * A new row can break X -> A only together with a path that agrees with it on X.  Edges find such
 * paths for one row at a time, but there is memory for only a few edge sets.  A join needs no
 * index.  It takes the paths down the tree of the listed left sides (lhs_tree.c), in which each
 * node splits a cluster by its field (join_split.c).  Each part is then one of three kinds:
 *
 * - If it has no new path, it is dropped.
 * - If it is small, each new path is compared with all the older ones.  That settles every left
 *   side below the node at once, which is where a join gains on a search.
 * - If it is large, it goes on to the node's children.  For the left sides that end at the node,
 *   each new path is compared only with the next older one.  A child skips it if it agrees on all
 *   of that child's right sides.
 *
 * The agree sets are tested and applied as those of a single row are (insertion.c).  A left side
 * that replaces a broken one contains it, so a pair that refutes it lies in one part of the broken
 * one's.  That pair has been compared, unless the part was large and had neighbours that conflict.
 * The paths of such parts are doubted, and get another pass with the new left sides.  Every pass
 * that doubts a path has broken a dependency, so the passes end.
 */
#include "batch_join.h"

#include <math.h>

#include "join_split.h"

/* A cluster is copied once it fits in this much, so that all below it runs in the cache. */
#define COPY_BYTES (1 << 20)

/* Copying a path pays if the splits below it meet one new path for this many that are copied. */
#define COPIES_PER_NEW_PATH 4

typedef struct Join
{
	PositiveCover *positive;
	Runtime *runtime;
	Work deadline;
	LhsTree tree;
	JoinSplitter splitter;
	LargeParts *large; /* by depth */
} Join;

static bool
must_give_up(const Join *join)
{
	return join->runtime->work > join->deadline || positive_cover_overflows(join->positive);
}

static bool
copying_pays(const Join *join, const LhsNode *node, JoinCluster cluster)
{
	return join->splitter.originals == NULL && cluster.count <= join->splitter.max_copied &&
		   cluster.count <= (size_t) cluster.nnew * node->nchildren * COPIES_PER_NEW_PATH;
}

static void
visit(Join *join, LhsNode *node, int depth, JoinCluster cluster)
{
	LargeParts *large = &join->large[depth];

	if (join_cluster_agrees(&join->splitter, cluster, node->all_rhs))
		return;
	lhs_tree_expand(&join->tree, node);
	join_split(&join->splitter, node, cluster, large);
	for (size_t i = 0; i < large->count && !must_give_up(join); i++)
	{
		JoinCluster part = large->clusters[i];
		bool copies = copying_pays(join, node, part);

		if (copies)
			part = join_enter_copy(&join->splitter, part);
		for (LhsNode *child = node->first_child; child != NULL; child = child->next_sibling)
			visit(join, child, depth + 1, part);
		if (copies)
			join_leave_copy(&join->splitter);
	}
}

/* A field weighs the more, the more often it halves the number of pairs that agree. */
static void
build_tree(Join *join)
{
	const ValidationGraph *graph = join->splitter.graph;
	const PositiveCover *cover = join->positive;
	double npaths = (double) graph->nlinked + 1;

	lhs_tree_init(&join->tree, join->runtime, graph->store.nfields, cover->count);
	for (int field = 0; field < graph->store.nfields; field++)
		join->tree.weights[field] =
			(float) sqrt(log2(npaths * npaths / ((double) graph->levels[field].pairs + npaths)));
	for (int rhs = 0; rhs < cover->nrhs; rhs++)
		lhs_tree_add(&join->tree, &cover->rhs[rhs].lhs, 0, rhs);
}

/* Takes the doubted paths down the tree, and clears their doubt.  Returns false if none is new. */
static bool
make_pass(Join *join, PathId first_new, PathId *paths)
{
	const ValidationGraph *graph = join->splitter.graph;
	bool *doubted = join->splitter.doubted;
	JoinCluster cluster = {.paths = paths};

	for (PathId end = graph->npaths, start; end > graph->oldest; end = start)
	{
		start = end - LESSER(end - graph->oldest, WORK_PIECE);
		for (PathId path = end; path-- > start;)
		{
			paths[cluster.count] = path;
			cluster.count += doubted[path];
			cluster.nnew += doubted[path] & (path >= first_new);
			doubted[path] = false;
		}
		spend(join->runtime, end - start);
	}
	if (cluster.nnew == 0)
		return false;

	build_tree(join);
	visit(join, lhs_tree_root(&join->tree), 0, cluster);
	join_compare_pairs(&join->splitter);
	inserter_search_upward(join->splitter.inserter);
	lhs_tree_free(&join->tree);
	return true;
}

/* Links the waiting paths, and absorbs their further copies, which a join does not pair. */
static void
link_new_paths(Inserter *inserter)
{
	ValidationGraph *graph = inserter->negative->graph;
	PathId first_new = graph->first_new;

	graph_link_all(graph);
	for (PathId path = first_new; graph->nrepeated > 0 && path < graph->npaths; path++)
	{
		if (graph->copies[path] > 1 && !positive_cover_overflows(inserter->positive))
			inserter_add_repeat(inserter, path);
		spend(graph->runtime, 1);
	}

	/* That spares the edges from following each change of the cover. */
	inserter->edges.recount = true;
}

/*
 * Links and absorbs the waiting paths.  Returns false if it gave up on absorbing them, because the
 * cover overflowed or the count of work passed the deadline.
 */
bool
join_new_paths(Inserter *inserter, Work deadline)
{
	const ValidationGraph *graph = inserter->negative->graph;
	PathId first_new = graph->first_new;
	Runtime *runtime = graph->runtime;
	int nfields = graph->store.nfields;
	PathId *paths = runtime_resize(runtime, NULL, (size_t) graph->npaths + 1, sizeof(PathId));
	Join join = {.positive = inserter->positive, .runtime = runtime, .deadline = deadline};
	bool finished = false;

	link_new_paths(inserter);
	join.large = runtime_zeroed(runtime, nfields + 1, sizeof(LargeParts));
	join_splitter_init(&join.splitter, inserter, COPY_BYTES / ((nfields + 1) * sizeof(Code)));
	for (PathId path = graph->oldest; path < graph->npaths; path++)
	{
		join.splitter.doubted[path] = graph_is_linked(graph, path);
		spend(runtime, 1);
	}
	while (!finished && !must_give_up(&join))
		finished = !make_pass(&join, first_new, paths);

	join_splitter_free(&join.splitter);
	for (int depth = 0; depth <= nfields; depth++)
	{
		runtime_free(runtime, join.large[depth].clusters);
		runtime_free(runtime, join.large[depth].paths);
	}
	runtime_free(runtime, join.large);
	runtime_free(runtime, paths);
	return finished;
}
