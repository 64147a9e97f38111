/*
 * leaves.h
 *	  Finds the values of a row's paths, once for all its consumers.
 */
#ifndef COD3_LEAVES_H
#define COD3_LEAVES_H

#include "fields/field_table.h"
#include "fields/path_walk.h"
#include "rows/scope.h"

/*
 * A value at a path that the scope keeps.  An array is one value, and objects and nulls are none.
 */
typedef struct PathLeaf
{
	PathNode *path;
	JsonType type;
	JsonbValue value; /* points into the row */
} PathLeaf;

/* A scope's paths, and the leaves of the row that was read last. */
typedef struct LeafFinder
{
	PathWalk walk;
	List *documents; /* the roots of the json and jsonb columns */
	PathLeaf *leaves;
	int nleaves;
	Size capacity;
	uint64 row_number;

	/* For rows that are elements. */
	PathNode *each;		 /* their path */
	uint64 last_element; /* the number of the one that was read last */
} LeafFinder;

extern void scope_share_paths(Scope *scope, Budget *budget);
extern LeafFinder *leaf_finder_for(const Scope *scope, Budget *budget);
extern void leaf_finder_walk(LeafFinder *finder, Row *row);
extern void leaf_finder_walk_element(LeafFinder *finder, Row *row, const Element *element,
									 PathNode *path);

/* The number of steps to the element that has a path, which is 0 outside arrays. */
static inline int
path_steps_to_element(const PathNode *path)
{
	return path->group != NULL ? path->group->nsteps : 0;
}

/* Makes the finder's leaves those of this row.  They last until it reads another row. */
static inline void
leaf_finder_read(LeafFinder *finder, Row *row)
{
	if (row->element != NULL)
		leaf_finder_walk_element(finder, row, row->element, finder->each);
	else if (finder->documents != NIL &&
			 (row->finder != finder || row->number != finder->row_number))
		leaf_finder_walk(finder, row);
}

#define foreach_leaf(leaf, finder) \
	for (const PathLeaf *leaf = (finder)->leaves, *leaf##_end = leaf + (finder)->nleaves; \
		 leaf < leaf##_end; leaf++)

/* Counts a leaf of the table's current row, and returns its field, which may be new. */
static inline TableField *
count_leaf(FieldTable *table, const PathLeaf *leaf)
{
	TableField *field = field_table_enter(table, leaf->path);

	field_table_count(table, field, kind_of_json_type(leaf->type));
	return field;
}

#endif
