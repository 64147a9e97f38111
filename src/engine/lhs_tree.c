/*
 * lhs_tree.c
 *	  Dependencies, arranged as a tree in which left sides share their first fields.
 *
 * Rows are split by the field of each node that they reach, so a good tree has few nodes near its
 * root, and those have selective fields.  A node's first child takes the field that scores best on
 * both counts, and all the left sides that have it.  The next child does so with those that are
 * left.  In a join few rows get far from the root, so a node has no children until they are asked
 * for.
 */
#include "lhs_tree.h"

static LhsNode *
create_node(const LhsTree *tree, int field, size_t start, size_t end)
{
	int words = tree->words;
	LhsNode *node =
		runtime_zeroed(tree->runtime, 1, sizeof(LhsNode) + sizeof(FieldWord) * 3 * words);

	node->field = field;
	node->start = start;
	node->end = end;
	node->rhs = node->more + words;
	node->all_rhs = node->rhs + words;
	for (size_t i = start; i < end; i++)
	{
		const FieldWord *dependency = set_list_at(&tree->dependencies, i);

		set_union(words, node->more, node->more, dependency);
		set_add(node->all_rhs, (int) dependency[words]);
		if (set_is_empty(words, dependency))
			set_add(node->rhs, (int) dependency[words]);
		spend(tree->runtime, 4 * (Work) words);
	}
	spend(tree->runtime, 50);
	return node;
}

/* Makes room for "count" dependencies.  The caller adds them, and sets the fields' weights. */
void
lhs_tree_init(LhsTree *tree, Runtime *runtime, int nfields, size_t count)
{
	*tree = (LhsTree){
		.runtime = runtime,
		.words = SET_WORDS(nfields),
		.dependencies = set_list_empty(SET_WORDS(nfields) + 1),
		.weights = runtime_resize(runtime, NULL, nfields, sizeof(float)),
		.holders = runtime_zeroed(runtime, nfields, sizeof(size_t)),
	};
	set_list_reserve(runtime, &tree->dependencies, count);
}

/* Copies the left sides from "first" on, so the list may change while the tree is in use. */
void
lhs_tree_add(LhsTree *tree, const SetList *left_sides, size_t first, int rhs)
{
	ENGINE_ASSERT(tree->root == NULL);
	set_list_reserve(tree->runtime, &tree->dependencies,
					 tree->dependencies.count + left_sides->count - first);
	for (size_t i = first; i < left_sides->count; i++)
	{
		FieldWord *dependency = set_list_at(&tree->dependencies, tree->dependencies.count++);

		set_copy(tree->words, dependency, set_list_at(left_sides, i));
		dependency[tree->words] = (FieldWord) rhs;
		spend(tree->runtime, 4);
	}
}

/* No dependency may be added afterwards. */
LhsNode *
lhs_tree_root(LhsTree *tree)
{
	if (tree->root == NULL)
		tree->root = create_node(tree, -1, 0, tree->dependencies.count);
	return tree->root;
}

/* Returns -1 if no left side has a field left. */
ALWAYS_INLINE int
best_field(int words, const LhsTree *tree, const LhsNode *node)
{
	float best_score = 0;
	int best = -1;

	foreach_field(field, words, node->more)
	{
		float score = (float) tree->holders[field] * tree->weights[field];

		if (tree->holders[field] > 0 && (best < 0 || score > best_score))
		{
			best_score = score;
			best = field;
		}
	}
	return best;
}

/* Moves the dependencies that have a field to the front, less that field.  Returns their end. */
ALWAYS_INLINE size_t
take_holders(int words, LhsTree *tree, int field, size_t start, size_t end)
{
	for (size_t i = start; i < end; i++)
	{
		FieldWord *dependency = set_list_at(&tree->dependencies, i);
		FieldWord *front = set_list_at(&tree->dependencies, start);

		spend(tree->runtime, 2);
		if (!set_has(dependency, field))
			continue;
		foreach_field(held, words, dependency)
			tree->holders[held]--;
		set_remove(dependency, field);
		for (int w = 0; w <= words; w++)
		{
			FieldWord word = front[w];

			front[w] = dependency[w];
			dependency[w] = word;
		}
		start++;
	}
	return start;
}

ALWAYS_INLINE void
add_children(int words, LhsTree *tree, LhsNode *node)
{
	LhsNode **link = &node->first_child;
	size_t start = node->start;
	int field;

	for (size_t i = start; i < node->end; i++)
	{
		foreach_field(held, words, set_list_at(&tree->dependencies, i))
			tree->holders[held]++;
		spend(tree->runtime, 30);
	}
	while ((field = best_field(words, tree, node)) >= 0)
	{
		size_t end = take_holders(words, tree, field, start, node->end);

		*link = create_node(tree, field, start, end);
		link = &(*link)->next_sibling;
		node->nchildren++;
		start = end;
	}
}

/* Gives a node its children, unless it has them. */
void
lhs_tree_expand(LhsTree *tree, LhsNode *node)
{
	if (!node->is_expanded)
		BY_WIDTH(add_children, tree->words, tree, node);
	node->is_expanded = true;
}

static void
free_nodes(Runtime *runtime, LhsNode *node)
{
	while (node != NULL)
	{
		LhsNode *next = node->next_sibling;

		free_nodes(runtime, node->first_child);
		runtime_free(runtime, node);
		spend(runtime, 20);
		node = next;
	}
}

void
lhs_tree_free(LhsTree *tree)
{
	free_nodes(tree->runtime, tree->root);
	set_list_free(tree->runtime, &tree->dependencies);
	runtime_free(tree->runtime, tree->weights);
	runtime_free(tree->runtime, tree->holders);
}
