/*
 * path_walk.h
 *	  Walks a document, and tells a visitor the path of each value in it.
 */
#ifndef COD3_PATH_WALK_H
#define COD3_PATH_WALK_H

#include "fields/document.h"
#include "fields/path_tree.h"

/* The first member of its caller's struct. */
typedef struct PathWalk PathWalk;
struct PathWalk
{
	PathTree *tree;
	bool enters_arrays; /* if not, an array is one value with nothing below it */

	/*
	 * Gets each value whose path the scope does not drop, objects and nulls included, and before
	 * the values inside it.  Returns false to have those passed over.
	 */
	bool (*visit)(PathWalk *walk, PathNode *path, const JsonbValue *value);

	/*
	 * Decides whether a value gets a path that the tree lacks, or is passed over.  NULL adds none.
	 */
	bool (*may_add)(PathWalk *walk, const PathNode *parent, const JsonbValue *value);

	bool stopped; /* either function may set this, to give up the rest of the document */

	/* Without "enters_arrays", does it still enter those on the way to the column's "each"? */
	bool enters_each;
};

extern void path_walk(PathWalk *walk, PathNode *path, const JsonbValue *value);

#endif
