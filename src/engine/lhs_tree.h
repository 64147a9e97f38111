/*
 * lhs_tree.h
 *	  Dependencies, arranged as a tree in which left sides share their first fields.
 */
#ifndef COD3_LHS_TREE_H
#define COD3_LHS_TREE_H

#include "set_list.h"

/* Stands for the dependencies whose left sides hold all the fields on the way from the root. */
typedef struct LhsNode
{
	int field;	  /* the last of those; -1 at the root */
	size_t start; /* its dependencies are from here to "end" in the tree's list */
	size_t end;

	bool is_expanded; /* are the children known? */
	struct LhsNode *first_child;
	struct LhsNode *next_sibling;
	int nchildren;

	FieldWord *rhs;		/* of the left sides that end here */
	FieldWord *all_rhs; /* of those, and of the ones below */
	FieldWord more[];	/* all the further fields */
} LhsNode;

typedef struct LhsTree
{
	Runtime *runtime;
	int words;
	SetList dependencies; /* each is the further fields of a left side, and then its right side */
	float *weights;		  /* by field: the more selective, the greater */
	size_t *holders;	  /* scratch space, by field */
	LhsNode *root;
} LhsTree;

extern void lhs_tree_init(LhsTree *tree, Runtime *runtime, int nfields, size_t count);
extern void lhs_tree_add(LhsTree *tree, const SetList *left_sides, size_t first, int rhs);
extern LhsNode *lhs_tree_root(LhsTree *tree);
extern void lhs_tree_expand(LhsTree *tree, LhsNode *node);
extern void lhs_tree_free(LhsTree *tree);

#endif
