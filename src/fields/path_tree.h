/*
 * path_tree.h
 *	  Numbers the paths in a document column, and walks documents down to their leaves.
 */
#ifndef COD3_PATH_TREE_H
#define COD3_PATH_TREE_H

#include "utils/jsonb.h"

#include "fields/dictionary.h"
#include "fields/document.h"

/* The most steps that a path may have. */
#define MAX_PATH_DEPTH 100

/* A path's number.  The column itself is 0, and the others count up in order of appearance. */
typedef uint32 PathNumber;

#define ROOT_PATH 0

typedef struct PathTree PathTree;

/* Gets a value that is neither null nor an object. */
typedef void (*LeafVisitor)(void *arg, PathNumber path, const JsonbValue *value);

extern PathTree *path_tree_create(Budget *budget, const ScopeColumn *column);
extern void path_tree_free(PathTree *tree);
extern PathNumber path_tree_size(const PathTree *tree);
extern PathNumber path_tree_find(PathTree *tree, const List *steps);
extern Size path_tree_name_length(const PathTree *tree, PathNumber path);
extern List *path_tree_steps(const PathTree *tree, PathNumber path);
extern void path_tree_walk(PathTree *tree, Jsonb *document, LeafVisitor visit, void *arg);

#endif
