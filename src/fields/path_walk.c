/*
 * path_walk.c
 *	  Walks a document, and tells a visitor the path of each value in it.
 *
 * Recursion is bounded by MAX_PATH_DEPTH.
 */
#include "compat.h"

#include "miscadmin.h"

#include "fields/child_cursor.h"
#include "fields/path_walk.h"

static void walk_object(PathWalk *walk, PathNode *path, JsonbContainer *object);
static void walk_array(PathWalk *walk, PathNode *path, JsonbContainer *array);

static inline void
walk_value(PathWalk *walk, PathNode *path, const JsonbValue *value)
{
	if (path->verdict == PATH_DROPPED || !walk->visit(walk, path, value) ||
		value->type != jbvBinary)
		return;
	if (is_json_object(value))
		walk_object(walk, path, value->val.binary.data);
	else if (walk->enters_arrays ||
			 (walk->enters_each && path->elements != NULL && path->elements->pinned))
		walk_array(walk, path, value->val.binary.data);
}

/* Below a path that is not kept, the scope keeps only what it has pinned into the tree. */
static bool
may_add_child(PathWalk *walk, const PathNode *parent, const JsonbValue *value)
{
	path_check_depth(walk->tree, parent);
	return parent->verdict == PATH_KEPT && walk->may_add != NULL &&
		   walk->may_add(walk, parent, value);
}

/* Returns NULL if the key has no path of its own. */
static PathNode *
look_up_member(PathWalk *walk, PathNode *object, Image key, const JsonbValue *value)
{
	PathNode *member = path_find_member(walk->tree, object, key);

	if (member == NULL && object->any_key == NULL && may_add_child(walk, object, value))
		return path_member(walk->tree, object, key);
	return member;
}

/* Documents tend to repeat their keys, so the order that was last seen is tried before hashing. */
static void
walk_object(PathWalk *walk, PathNode *path, JsonbContainer *object)
{
	int count = JsonContainerSize(object);
	char *data = (char *) (object->children + (Size) count * 2);
	ChildCursor keys = {object->children, data, 0};
	ChildCursor values = {object->children + count, data, getJsonbOffset(object, count)};
	PathNode **likely = &path->likely_first;

	for (int i = 0; i < count && !walk->stopped; i++)
	{
		Image key = next_bytes(&keys);
		PathNode *member = *likely;
		JsonbValue value;

		CHECK_FOR_INTERRUPTS();
		next_value(&values, &value);
		if (member == NULL || !path_has_key(member, key))
			member = look_up_member(walk, path, key, &value);
		if (member != NULL)
		{
			*likely = member;
			likely = &member->likely_next;
			walk_value(walk, member, &value);
		}
		else if (path->any_key != NULL)
		{
			path->any_key->longest_key = Max(path->any_key->longest_key, (uint32) key.length);
			walk_value(walk, path->any_key, &value);
		}
	}
}

static void
walk_array(PathWalk *walk, PathNode *path, JsonbContainer *array)
{
	int count = JsonContainerSize(array);
	ChildCursor elements = {array->children, (char *) (array->children + count), 0};

	for (int i = 0; i < count && !walk->stopped; i++)
	{
		JsonbValue value;

		CHECK_FOR_INTERRUPTS();
		next_value(&elements, &value);
		if (path->elements != NULL || may_add_child(walk, path, &value))
			walk_value(walk, path_elements(walk->tree, path), &value);
	}
}

/* Takes a document and the node of its column, or any value inside it and the node of that. */
void
path_walk(PathWalk *walk, PathNode *path, const JsonbValue *value)
{
	walk_value(walk, path, value);
}
