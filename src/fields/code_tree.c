/*
 * code_tree.c
 *	  A set of codes in the order of their values, for a type that has no hash.
 */
#include "compat.h"

#include "lib/rbtree.h"
#include "utils/memutils.h"

#include "fields/code_tree.h"

typedef struct TreeNode
{
	RBTNode node;
	Code code;
} TreeNode;

struct CodeTree
{
	CodeComparator compare;
	void *compare_arg;
	MemoryContext context;
	RBTree *nodes;
};

static int
compare_nodes(const RBTNode *a, const RBTNode *b, void *arg)
{
	const CodeTree *tree = arg;

	return tree->compare(tree->compare_arg, ((const TreeNode *) a)->code,
						 ((const TreeNode *) b)->code);
}

static void
keep_existing_node(RBTNode *existing, const RBTNode *newdata, void *arg)
{
}

static RBTNode *
allocate_node(void *arg)
{
	return MemoryContextAlloc(((CodeTree *) arg)->context, sizeof(TreeNode));
}

void
code_tree_clear(CodeTree *tree)
{
	MemoryContext caller = MemoryContextSwitchTo(tree->context);

	MemoryContextReset(tree->context);
	tree->nodes =
		rbt_create(sizeof(TreeNode), compare_nodes, keep_existing_node, allocate_node, NULL, tree);
	MemoryContextSwitchTo(caller);
}

CodeTree *
code_tree_create(Budget *budget, CodeComparator compare, void *arg)
{
	CodeTree *tree = budget_resize(budget, NULL, sizeof(CodeTree));

	*tree = (CodeTree){
		compare, arg,
		AllocSetContextCreate(budget->context, "cod3 sorted values", ALLOCSET_START_SMALL_SIZES)};
	code_tree_clear(tree);
	return tree;
}

/* Adds a code unless an equal one is there.  The caller may replace the result by an equal one. */
Code *
code_tree_enter(CodeTree *tree, Code code)
{
	bool is_new;

	return &((TreeNode *) rbt_insert(tree->nodes, &(TreeNode){.code = code}.node, &is_new))->code;
}

/* Returns the code that is equal, or NULL_CODE. */
Code
code_tree_find(CodeTree *tree, Code code)
{
	const TreeNode *node = (TreeNode *) rbt_find(tree->nodes, &(TreeNode){.code = code}.node);

	return node != NULL ? node->code : NULL_CODE;
}

Size
code_tree_bytes(const CodeTree *tree)
{
	return MemoryContextMemAllocated(tree->context, false);
}

void
code_tree_free(CodeTree *tree)
{
	MemoryContextDelete(tree->context);
	pfree(tree);
}
