/*
 * path_column.h
 *	  Describes the column that would hold the scalars at one path.
 */
#ifndef COD3_PATH_COLUMN_H
#define COD3_PATH_COLUMN_H

#include "access/detoast.h"

#include "flatten/flat_relation.h"

/* In a row that is too wide, the server moves out of line every value that is larger than this. */
#define MAX_INLINE_SIZE ((int) MAXALIGN(TOAST_POINTER_SIZE))
#define ANY_VALUE_WIDTH (MAX_INLINE_SIZE + ALIGNOF_INT - 1)

extern Visitor path_column_visitor(FlatPlan *plan);
extern const PathNode *path_outside_wrappers(const PathNode *path);
extern FlatColumn *column_for_path(const Shape *shape, const PathNode *path);

static inline const Field *
field_at(const Shape *shape, const PathNode *path)
{
	return (const Field *) field_table_find(shape->table, path);
}

/* The $id of a DBRef has other keys beside it, and so is an ordinary member here. */
static inline bool
is_wrapper(const PathNode *path)
{
	return path_wrapper(path) <= WRAPPER_SYMBOL;
}

#endif
