/*
 * code_tree.h
 *	  A set of codes in the order of their values, for a type that has no hash.
 */
#ifndef COD3_CODE_TREE_H
#define COD3_CODE_TREE_H

#include "engine/validation_graph.h"
#include "support/budget.h"

typedef struct CodeTree CodeTree;

typedef int (*CodeComparator)(void *arg, Code a, Code b);

extern CodeTree *code_tree_create(Budget *budget, CodeComparator compare, void *arg);
extern Code *code_tree_enter(CodeTree *tree, Code code);
extern Code code_tree_find(CodeTree *tree, Code code);
extern Size code_tree_bytes(const CodeTree *tree);
extern void code_tree_clear(CodeTree *tree);
extern void code_tree_free(CodeTree *tree);

#endif
