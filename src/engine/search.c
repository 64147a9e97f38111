/*
 * search.c
 *	  Finds minimal dependencies as the minimal hitting sets of the rows' difference sets.
 *
 * X -> A holds when no agree set contains X and lacks A.  The search grows X depth first, as MMCS
 * does.  It starts from the few agree sets that are known, and learns others from the rows as it
 * needs them.  Each node of the search goes through three phases:
 *
 * 1. It takes over from its parent the known agree sets that contain X, and drops each right side
 *    for which X cannot be minimal (enter_node).
 * 2. If no known set refutes a right side, the paths are partitioned by X (search_validation.c).
 *    Either the dependency holds and is reported, or conflicting pairs yield agree sets against it.
 * 3. For the remaining right sides it picks a refuting set, and branches on the fields outside that
 *    set, since every left side that holds must have one of them (explore).
 *
 * One search serves all right sides.  They stay in one node for as long as the same agree sets
 * refute them, and share its partition.
 *
 * Every node that is explored keeps these invariants:
 *
 * - X has as many fields as the node has depth, and none of the node's right sides.
 * - Each of its right sides is refuted by a set in node->refuting, all of which contain X.  A set
 *   that is learnt is added to the node's ancestors too.
 * - For each right side, each field of X has a critical set, which is one that would refute X
 *   without that field.  So what is reported is minimal.
 * - A branch may add the fields of the branches before it, and never those of the branches after
 *   it.  So no left side is reached twice.
 *
 * A branch is cut when some field of X has no critical set among the known ones.  No set that is
 * learnt later could have been critical: by the last invariant, the branch for X without that field
 * is finished already, and has found every agree set that it needed.  In a shared search that is
 * not so for a few fields, which are exempt from needing a critical set; see shared_search.c.
 */
#include "search.h"

#include "search_validation.h"

static SearchNode *
node_at(ExactSearch *search, int depth)
{
	int words = search->words;
	SearchNode *node = search->nodes[depth];

	if (node != NULL)
		return node;
	node = runtime_zeroed(search->runtime, 1, sizeof(SearchNode));
	node->rhs = runtime_resize(search->runtime, NULL, 5, words * sizeof(FieldWord));
	node->allowed = node->rhs + words;
	node->branches = node->allowed + words;
	node->group = node->branches + words;
	node->below = node->group + words;
	node->refuting = node->critical = set_list_empty(words);
	node->critical_ends = runtime_resize(search->runtime, NULL, depth, sizeof(size_t));
	return search->nodes[depth] = node;
}

/*
 * Appends the sets from "start" to "end" that lack one of "rhs" and have, or else lack, "field".
 * The caller has made room.
 */
ALWAYS_INLINE void
select_sets(int words, const SetList *from, size_t start, size_t end, int field, bool present,
			const FieldWord *restrict rhs, SetList *to)
{
	const FieldWord *restrict sets = from->sets;
	FieldWord *restrict selected = to->sets;
	size_t count = to->count;

	for (size_t i = start; i < end; i++)
	{
		const FieldWord *set = sets + i * words;

		set_copy(words, selected + count * words, set);
		count += (int) (set_has(set, words == 1 ? field & 63 : field) == present) &
				 !set_is_subset(words, rhs, set);
	}
	to->count = count;
}

/*
 * Keeps those of the node's right sides for which each field of the parent's left side still has
 * a critical set.  The node's own field has one: the set on which the parent branched.
 */
ALWAYS_INLINE void
keep_minimal_rhs(int words, const ExactSearch *search, const SearchNode *parent, int depth,
				 SearchNode *node)
{
	size_t start = 0;

	for (int i = 0; i < depth - 1 && !set_is_empty(words, node->rhs); i++)
	{
		FieldSet uncritical;

		if (set_has(search->exempt, search->nodes[i + 1]->field))
		{
			start = parent->critical_ends[i];
			continue;
		}
		set_copy(words, uncritical, node->rhs);
		for (size_t at = start; at < parent->critical_ends[i]; at++)
		{
			const FieldWord *set = parent->critical.sets + at * words;

			if (!set_has(set, node->field))
				continue;
			set_intersect(words, uncritical, uncritical, set);
			if (set_is_empty(words, uncritical))
				break;
		}
		set_subtract(words, node->rhs, node->rhs, uncritical);
		start = parent->critical_ends[i];
	}
}

/*
 * The node's critical sets from "first" on are those of one field on the left.  Forbids each field
 * that lies in none of them, since adding it would make that one needless.  A set that stays
 * critical throughout the subtree takes the place of all the others.
 */
ALWAYS_INLINE void
forbid_harmful_fields(int words, SearchNode *node, size_t first)
{
	SetList *critical = &node->critical;
	FieldSet harmless;

	ENGINE_ASSERT(critical->count > first);
	set_clear(words, harmless);
	for (size_t at = first; at < critical->count; at++)
	{
		const FieldWord *set = critical->sets + at * words;

		if (set_is_subset(words, node->allowed, set) && !set_overlaps(words, set, node->rhs))
		{
			set_copy(words, critical->sets + first * words, set);
			critical->count = first + 1;
			return;
		}
		set_union(words, harmless, harmless, set);
	}
	set_intersect(words, node->allowed, node->allowed, harmless);
}

/* Derives the node's critical sets from its parent's. */
ALWAYS_INLINE void
derive_critical(int words, ExactSearch *search, const SearchNode *parent, int depth,
				SearchNode *node)
{
	SetList *critical = &node->critical;
	size_t start = 0;

	set_list_reserve(search->runtime, critical, parent->critical.count + parent->refuting.count);
	critical->count = 0;
	for (int i = 0; i < depth; i++)
	{
		size_t first = critical->count;

		if (i < depth - 1)
		{
			select_sets(words, &parent->critical, start, parent->critical_ends[i], node->field,
						true, node->rhs, critical);
			start = parent->critical_ends[i];
		}
		else
			select_sets(words, &parent->refuting, 0, parent->refuting.count, node->field, false,
						node->rhs, critical);
		if (!set_has(search->exempt, search->nodes[i + 1]->field))
			forbid_harmful_fields(words, node, first);
		node->critical_ends[i] = critical->count;
	}
	spend(search->runtime, parent->critical.count + parent->refuting.count + critical->count / 2);
}

/*
 * Sets up the node for the parent's left side plus one field, and settles the right sides that
 * it determines.  Returns whether some are left for its subtree.
 */
ALWAYS_INLINE bool
enter_node(int words, ExactSearch *search, int depth, int field)
{
	const SearchNode *parent = search->nodes[depth - 1];
	SearchNode *node = node_at(search, depth);
	FieldSet unrefuted;

	ENGINE_ASSERT(set_has(search->lhs, field) && set_size(words, search->lhs) == depth);
	spend(search->runtime, 20 + parent->refuting.count);
	node->field = field;
	set_copy(words, node->rhs, parent->group);
	set_remove(node->rhs, field);

	/* For a single right side, the parent allowed no field that could fail this test. */
	if (!parent->single)
		keep_minimal_rhs(words, search, parent, depth, node);
	if (set_is_empty(words, node->rhs))
		return false;

	set_list_reserve(search->runtime, &node->refuting, parent->refuting.count);
	node->refuting.count = 0;
	select_sets(words, &parent->refuting, 0, parent->refuting.count, field, true, node->rhs,
				&node->refuting);

	node->partitioned = false;
	node->only_rhs = set_only_field(words, node->rhs);
	set_copy(words, unrefuted, node->rhs);
	for (size_t i = 0; i < node->refuting.count && !set_is_empty(words, unrefuted); i++)
		set_intersect(words, unrefuted, unrefuted, node->refuting.sets + i * words);
	if (!set_is_empty(words, unrefuted))
		search_validate(search, depth, unrefuted);
	if (set_is_empty(words, node->rhs) || depth >= search->positive->max_lhs)
		return false;

	node->single = set_only_field(words, node->rhs) >= 0;
	set_copy(words, node->allowed, parent->below);
	if (node->single)
		set_subtract(words, node->allowed, node->allowed, node->rhs);
	derive_critical(words, search, parent, depth, node);
	return true;
}

/*
 * Picks the agree set that leaves the fewest branches, and takes the right sides that it refutes
 * out of node->rhs.
 */
static void
choose_branches(ExactSearch *search, SearchNode *node)
{
	int words = search->words;
	const FieldWord *set = search->kernels->tightest(&node->refuting, node->rhs, node->allowed);
	int only;

	ENGINE_ASSERT(set != NULL && set_is_subset(words, search->lhs, set));
	ENGINE_ASSERT(!set_is_subset(words, node->rhs, set));
	spend(search->runtime, 20 + node->refuting.count);
	set_subtract(words, node->group, node->rhs, set);
	set_intersect(words, node->rhs, node->rhs, set);
	set_subtract(words, node->branches, node->allowed, set);
	set_intersect(words, node->below, node->allowed, set);
	only = set_only_field(words, node->group);
	if (only >= 0)
		set_remove(node->branches, only);
}

/* Searches the subtree of a node, every one of whose right sides some agree set refutes. */
static void
explore(ExactSearch *search, int depth)
{
	int words = search->words;
	SearchNode *node = search->nodes[depth];

	while (!set_is_empty(words, node->rhs))
	{
		double branch_share = 0;

		choose_branches(search, node);
		if (depth == 0)
			branch_share = search->root_share * set_size(words, node->group) /
						   GREATER(1, set_size(words, node->branches));

		/*
		 * The last branch has the largest subtree, so it gets the field with the smallest
		 * partition.
		 */
		for (const int *field = search->branch_order; !set_is_empty(words, node->branches); field++)
		{
			if (!set_has(node->branches, *field))
				continue;
			if (positive_cover_overflows(search->positive))
				return;
			if (search->check_in != NULL && search->runtime->work >= search->next_check_in)
				search->check_in(search, depth);
			ENGINE_ASSERT(!set_overlaps(words, node->below, node->branches));
			set_add(search->lhs, *field);
			if (BY_WIDTH(enter_node, words, search, depth + 1, *field))
				explore(search, depth + 1);
			set_remove(search->lhs, *field);
			set_remove(node->branches, *field);
			set_add(node->below, *field);
			*search->progress += branch_share;
		}
	}
}

/* Gives the root those known agree sets that bear on "rhs", reduced to what the search sees. */
static void
load_root(ExactSearch *search, SearchNode *root)
{
	int words = search->words;
	const SetList *known = &search->negative->sets;
	SetList *relevant = &search->sample;
	FieldSet visible;
	size_t *order;

	set_union(words, visible, root->allowed, root->rhs);
	for (size_t i = 0; i < known->count; i++)
	{
		FieldSet set;

		set_intersect(words, set, set_list_at(known, i), visible);
		if (!set_is_subset(words, root->rhs, set))
			set_list_append(search->runtime, relevant, set);
		spend(search->runtime, 2);
	}

	order = set_list_order_by_size(search->runtime, relevant);
	for (size_t end = relevant->count; end > 0; end--)
	{
		const FieldWord *set = set_list_at(relevant, order[end - 1]);
		FieldSet refuted;

		set_copy(words, refuted, root->rhs);
		if (set_list_closure(search->runtime, &root->refuting, set, refuted))
			set_list_append(search->runtime, &root->refuting, set);
	}
	runtime_free(search->runtime, order);
}

/* Finds the minimal left sides within "fields" for all of "rhs" together. */
void
search_from_root(ExactSearch *search, const FieldWord *fields, const FieldWord *rhs)
{
	SearchNode *root = search->nodes[0];
	FieldSet unrefuted;

	set_copy(search->words, root->rhs, rhs);
	set_copy(search->words, root->allowed, fields);
	load_root(search, root);

	set_copy(search->words, unrefuted, rhs);
	if (set_list_closure(search->runtime, &root->refuting, search->lhs, unrefuted))
		search_validate(search, 0, unrefuted);
	if (search->positive->max_lhs > 0)
		explore(search, 0);
}

/*
 * Searches a part of the tree.  The root must know the agree sets that led there, so that the nodes
 * on the way have nothing to validate.
 */
void
search_subtree(ExactSearch *search, const Subtree *subtree)
{
	int words = search->words;
	SearchNode *node = search->nodes[0];
	FieldSet way;
	int depth = 0;

	set_copy(words, node->rhs, subtree->rhs);
	set_copy(words, node->allowed, subtree->allowed);
	set_copy(words, search->exempt, subtree->exempt);
	set_copy(words, way, subtree->above);
	while (subtree->field >= 0 && !set_has(search->lhs, subtree->field))
	{
		int field = set_is_empty(words, way) ? subtree->field : set_next(words, way, 0);

		set_remove(way, field);
		set_clear(words, node->rhs);
		set_clear(words, node->branches);
		set_add(node->branches, field);
		set_copy(words, node->group, subtree->rhs);
		set_union(words, node->below, subtree->allowed, way);
		if (field != subtree->field)
			set_add(node->below, subtree->field);
		node->single = false;
		set_add(search->lhs, field);
		if (!BY_WIDTH(enter_node, words, search, ++depth, field))
		{
			ENGINE_ASSERT(field == subtree->field);
			set_clear(words, search->nodes[depth]->rhs);
		}
		node = search->nodes[depth];
	}
	explore(search, depth);
	set_clear(words, search->lhs);
}

/* Orders the fields by how many pairs of paths they fail to tell apart, most first. */
static int *
order_by_selectivity(const ValidationGraph *graph)
{
	int *order = runtime_resize(graph->runtime, NULL, graph->store.nfields, sizeof(int));

	for (int field = 0; field < graph->store.nfields; field++)
	{
		int at = field;

		for (; at > 0 && graph->levels[order[at - 1]].pairs < graph->levels[field].pairs; at--)
			order[at] = order[at - 1];
		order[at] = field;
	}
	return order;
}

/* The search takes over the refiner.  The caller goes on to set the order of branches. */
void
search_init(ExactSearch *search, const Refiner *refiner, const Kernels *kernels,
			PositiveCover *positive, double *progress)
{
	Runtime *runtime = refiner->runtime;

	*search = (ExactSearch){
		.runtime = runtime,
		.kernels = kernels,
		.positive = positive,
		.words = positive->words,
		.refiner = *refiner,
		.nodes = runtime_zeroed(runtime, refiner->nfields + 2, sizeof(SearchNode *)),
		.table_depth = NO_TABLE,
		.pairs = runtime_resize(runtime, NULL, MAX_SAMPLE, sizeof(Witness)),
		.sample = set_list_empty(positive->words),
		.progress = progress,
	};
	node_at(search, 0)->field = -1;
}

/* The negative cover must already refute whatever pairs of paths before "first_unproven" do. */
void
search_begin(ExactSearch *search, NegativeCover *negative, PositiveCover *positive,
			 PathId first_unproven, double *progress)
{
	ValidationGraph *graph = negative->graph;
	Refiner refiner;

	ENGINE_ASSERT(graph->first_new == graph->npaths);
	refiner_init(&refiner, graph, first_unproven);
	search_init(search, &refiner, graph->kernels, positive, progress);
	search->negative = negative;
	search->branch_order = order_by_selectivity(graph);
	negative_cover_add_repeats(negative, positive->targets);
}

void
search_end(ExactSearch *search)
{
	for (SearchNode **node = search->nodes; *node != NULL; node++)
	{
		clusters_free(&search->refiner.splitter, &(*node)->partition);
		runtime_free(search->runtime, (*node)->pairs.words);
		set_list_free(search->runtime, &(*node)->refuting);
		set_list_free(search->runtime, &(*node)->critical);
		runtime_free(search->runtime, (*node)->critical_ends);
		runtime_free(search->runtime, (*node)->rhs);
		runtime_free(search->runtime, *node);
	}
	pair_table_free(&search->table);
	refiner_free(&search->refiner);
	set_list_free(search->runtime, &search->sample);
	runtime_free(search->runtime, search->pairs);
	runtime_free(search->runtime, search->branch_order);
	runtime_free(search->runtime, search->nodes);
}

/*
 * The downward search.  Adds the minimal left sides within "fields" for each of "rhs", of which
 * the positive cover has none yet.  It reads only "paths", among which must be every pair that
 * refutes more of those than the negative cover does.
 */
void
search_within(NegativeCover *negative, PositiveCover *positive, const FieldWord *fields,
			  const FieldWord *rhs, PathList paths)
{
	ExactSearch search;
	double progress = 0;

	search_begin(&search, negative, positive, 0, &progress);
	search.proven = fields;
	partition_of_paths(&search.refiner, paths.paths, paths.count, &search.nodes[0]->partition);
	search.nodes[0]->partitioned = true;
	search_from_root(&search, fields, rhs);
	search_end(&search);
}
