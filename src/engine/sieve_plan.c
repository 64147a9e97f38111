/*
 * sieve_plan.c
 *	  Copies a whole tree of left sides into one array, for the sieve.
 *
 * A plan holds no pointer, so that helpers can share it, and has its fields as masks of bytes.
 */
#include "sieve_plan.h"

typedef struct Planner
{
	LhsTree *tree;
	const RowLayout *layout;
	SieveNode *nodes;
	size_t nnodes;
	size_t capacity;
} Planner;

/* Returns the subtree's height. */
static int
add_subtree(Planner *planner, LhsNode *source)
{
	const RowLayout *layout = planner->layout;
	size_t number = planner->nnodes++;
	int field = source->field;
	int height = 0;

	planner->nodes = runtime_reserve(planner->tree->runtime, planner->nodes, &planner->capacity,
									 planner->nnodes, sizeof(SieveNode));
	lhs_tree_expand(planner->tree, source);
	for (LhsNode *child = source->first_child; child != NULL; child = child->next_sibling)
	{
		int below = add_subtree(planner, child);

		height = GREATER(height, below + 1);
	}
	planner->nodes[number] = (SieveNode){
		.field = field,
		.nchildren = source->nchildren,
		.height = height,
		.size = planner->nnodes - number,
		.own = *source->rhs,
		.field_bytes = field < 0 ? 0 : layout_bytes_of(layout, (FieldWord) 1 << field),
		.own_bytes = layout_bytes_of(layout, *source->rhs),
		.rhs_bytes = layout_bytes_of(layout, *source->all_rhs),
	};
	return height;
}

/* Returns the root, which the caller frees. */
SieveNode *
sieve_plan(LhsTree *tree, const RowLayout *layout)
{
	Planner planner = {tree, .layout = layout};

	ENGINE_ASSERT(tree->words == 1);
	add_subtree(&planner, lhs_tree_root(tree));
	return planner.nodes;
}
