/*
 * path_tree.c
 *	  Numbers the paths in a document column, and walks documents down to their leaves.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "fields/path_tree.h"

/* A path's image in the dictionary: its parent's number, a mark, and its key if it has one. */
#define KEY_OFFSET (sizeof(PathNumber) + 1)
#define MARK_KEY 'k'
#define MARK_ELEMENTS 'e'

typedef struct PathNode
{
	PathNumber parent;
	uint8 depth;
	uint8 verdict; /* a PathVerdict */

	/* Documents tend to repeat their keys, so the last order seen is tried before hashing. */
	PathNumber first_child;
	PathNumber next_sibling;
} PathNode;

struct PathTree
{
	Budget *budget;
	const ScopeColumn *column;
	Dictionary *paths;
	PathNode *nodes;
	Size capacity;
};

static void
add_node(PathTree *tree, PathNumber path, PathNumber parent)
{
	int depth = path == ROOT_PATH ? 0 : tree->nodes[parent].depth + 1;

	if (depth > MAX_PATH_DEPTH)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("documents in column \"%s\" nest more than %d levels deep",
					   tree->column->name, MAX_PATH_DEPTH),
				hint_ways_out(tree->budget->function, "Leave out",
							  "the deep part with exclude, the deep rows with filter", NULL));
	tree->nodes = budget_reserve(tree->budget, tree->nodes, &tree->capacity, (Size) path + 1,
								 sizeof(PathNode));
	tree->nodes[path] = (PathNode){.parent = parent, .depth = (uint8) depth};
	tree->nodes[path].verdict = column_judge_path(tree->column, path_tree_steps(tree, path));

	/* One document can have many paths under a long key, and each has just copied it. */
	budget_check(tree->budget, 0);
}

/* The column must outlast the tree. */
PathTree *
path_tree_create(Budget *budget, const ScopeColumn *column)
{
	PathTree *tree = budget_resize(budget, NULL, sizeof(PathTree));

	*tree = (PathTree){budget, column, dictionary_create(budget, DICTIONARY_HASHED, NULL, NULL)};
	add_node(tree, ROOT_PATH, ROOT_PATH);
	return tree;
}

void
path_tree_free(PathTree *tree)
{
	dictionary_free(tree->paths);
	pfree(tree->nodes);
	pfree(tree);
}

/* The number of paths, the root included. */
PathNumber
path_tree_size(const PathTree *tree)
{
	return dictionary_size(tree->paths) + 1;
}

/* The path one key below "parent", or with a NULL key its array's elements.  It may be new. */
static PathNumber
path_tree_child(PathTree *tree, PathNumber parent, const char *key, int length)
{
	PathNumber fresh = path_tree_size(tree);
	char *image = palloc(KEY_OFFSET + length);
	PathNumber child;

	memcpy(image, &parent, sizeof(parent));
	image[KEY_OFFSET - 1] = key != NULL ? MARK_KEY : MARK_ELEMENTS;
	if (key != NULL)
		memcpy(image + KEY_OFFSET, key, length);
	child = dictionary_code_bytes(tree->paths, (Image){image, KEY_OFFSET + length});
	pfree(image);
	if (child == fresh)
		add_node(tree, child, parent);
	return child;
}

/* The number of a path that is given as a FieldName's steps.  It may be new. */
PathNumber
path_tree_find(PathTree *tree, const List *steps)
{
	PathNumber path = ROOT_PATH;
	ListCell *cell;

	foreach(cell, steps)
	{
		const char *key = lfirst(cell);

		path = path_tree_child(tree, path, key, key != NULL ? (int) strlen(key) : 0);
	}
	return path;
}

/* A path as a FieldName's steps. */
List *
path_tree_steps(const PathTree *tree, PathNumber path)
{
	List *steps = NIL;

	for (; path != ROOT_PATH; path = tree->nodes[path].parent)
	{
		Image image = dictionary_image(tree->paths, path);

		steps = lcons(image.bytes[KEY_OFFSET - 1] == MARK_KEY
						  ? pnstrdup(image.bytes + KEY_OFFSET, image.length - KEY_OFFSET)
						  : NULL,
					  steps);
	}
	return steps;
}

/* About the length of a path's name, which quoting may add to. */
Size
path_tree_name_length(const PathTree *tree, PathNumber path)
{
	Size length = strlen(tree->column->name);

	for (; path != ROOT_PATH; path = tree->nodes[path].parent)
		length += dictionary_image(tree->paths, path).length - KEY_OFFSET + strlen(".");
	return length;
}

/* Finds the child for a key that follows the child "previous", or ROOT_PATH if it is first. */
static PathNumber
next_child(PathTree *tree, PathNumber parent, PathNumber previous, const JsonbValue *key)
{
	PathNumber child = previous == ROOT_PATH ? tree->nodes[parent].first_child
											 : tree->nodes[previous].next_sibling;

	if (child != ROOT_PATH)
	{
		Image image = dictionary_image(tree->paths, child);

		if (image.length == KEY_OFFSET + key->val.string.len &&
			memcmp(image.bytes + KEY_OFFSET, key->val.string.val, key->val.string.len) == 0)
			return child;
	}

	child = path_tree_child(tree, parent, key->val.string.val, key->val.string.len);
	if (previous == ROOT_PATH)
		tree->nodes[parent].first_child = child;
	else
		tree->nodes[previous].next_sibling = child;
	return child;
}

static void
walk_value(PathTree *tree, PathNumber path, const JsonbValue *value, LeafVisitor visit, void *arg)
{
	PathNumber child = ROOT_PATH;
	JsonbIterator *iterator;
	JsonbIteratorToken token;
	JsonbValue inner;

	if (!is_json_object(value))
	{
		if (value->type != jbvNull && tree->nodes[path].verdict == PATH_KEPT)
			visit(arg, path, value);
		return;
	}

	iterator = JsonbIteratorInit(value->val.binary.data);
	while ((token = JsonbIteratorNext(&iterator, &inner, true)) != WJB_DONE)
	{
		CHECK_FOR_INTERRUPTS();
		if (token == WJB_KEY)
			child = next_child(tree, path, child, &inner);
		else if (token == WJB_VALUE && tree->nodes[child].verdict != PATH_DROPPED)
			walk_value(tree, child, &inner, visit, arg);
	}
}

/* Visits the leaves that the scope keeps.  An array is one leaf. */
void
path_tree_walk(PathTree *tree, Jsonb *document, LeafVisitor visit, void *arg)
{
	JsonbValue value;

	jsonb_as_value(document, &value);
	walk_value(tree, ROOT_PATH, &value, visit, arg);
}
