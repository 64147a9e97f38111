/*
 * path_tree.c
 *	  The paths that have been met in a scope's columns.
 *
 * Every column has a root.  The paths that the scope names are pinned into the tree when it is
 * made, each with its own verdict, so any other path simply takes its verdict from its parent.
 *
 * Keys may be data, so an object can have millions of members over time.  One hash table finds a
 * member by its parent and key, and path_tree_prune removes the nodes that no table holds.
 *
 * An error leaves the tree whole, since it may be shared with consumers that live on.
 */
#include "compat.h"

#include "common/hashfn.h"
#include "miscadmin.h"

#include "fields/path_tree.h"
#include "support/names.h"

/* A tree is pruned when it has this many more nodes than twice what the last pruning left. */
#define MIN_STALE_PATHS 256

typedef struct MemberSlot
{
	PathNode *member;
	uint32 hash;
	char status;
} MemberSlot;

static inline uint32
hash_member(const PathNode *member)
{
	return hash_combine(
		murmurhash32(member->parent->number),
		hash_bytes((const unsigned char *) member->key.bytes, (int) member->key.length));
}

#define SH_PREFIX members
#define SH_ELEMENT_TYPE MemberSlot
#define SH_KEY_TYPE PathNode *
#define SH_KEY member
#define SH_HASH_KEY(table, member) hash_member(member)
#define SH_EQUAL(table, a, b) ((a)->parent == (b)->parent && path_has_key(a, (b)->key))
#define SH_STORE_HASH
#define SH_GET_HASH(table, slot) ((slot)->hash)
#define SH_SCOPE static inline
#define SH_USE_NONDEFAULT_ALLOCATOR
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

static inline void *
members_allocate(members_hash *table, Size size)
{
	return budget_zeroed(table->private_data, size);
}

static inline void
members_free(members_hash *table, void *pointer)
{
	pfree(pointer);
}

static Size
tree_size(const PathTree *tree)
{
	return tree->nnumbers - tree->nfree;
}

static PathNode *
add_node(PathTree *tree, const ScopeColumn *column, PathStep step, Image key)
{
	PathNode *node;
	char *copy;

	/* Removing a node must not fail, so there is always room to free every number. */
	tree->free_numbers = budget_reserve(tree->budget, tree->free_numbers, &tree->free_capacity,
										(Size) tree->nnumbers + 1, sizeof(uint32));
	node = budget_resize(tree->budget, NULL, sizeof(PathNode) + key.length + 1);
	copy = memcpy(node + 1, key.bytes, key.length);
	copy[key.length] = '\0';
	*node = (PathNode){
		.column = column,
		.key = {copy, key.length},
		.number = tree->nfree > 0 ? tree->free_numbers[--tree->nfree] : tree->nnumbers++,
		.step = step,
	};
	tree->sizes[column->position]++;
	return node;
}

/* Raises an error unless a path may have children. */
void
path_check_depth(const PathTree *tree, const PathNode *parent)
{
	if (parent->nsteps == MAX_PATH_DEPTH)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("documents in column \"%s\" nest more than %d levels deep",
					   parent->column->name, MAX_PATH_DEPTH),
				hint_ways_out(tree->budget->function, "Leave out",
							  "the deep part with exclude, the deep rows with filter", NULL));
}

static PathNode *
add_child(PathTree *tree, PathNode *parent, PathStep step, Image key)
{
	PathNode *child;

	path_check_depth(tree, parent);
	child = add_node(tree, parent->column, step, key);
	child->parent = parent;
	child->group = step == STEP_KEY ? parent->group : child;
	child->nsteps = parent->nsteps + 1;
	child->verdict = parent->verdict == PATH_KEPT ? PATH_KEPT : PATH_DROPPED;
	return child;
}

PathNode *
path_find_member(const PathTree *tree, const PathNode *parent, Image key)
{
	PathNode probe;
	const MemberSlot *slot;

	if (parent->nmembers == 0)
		return NULL;
	probe.parent = unconstify(PathNode *, parent);
	probe.key = key;
	slot = members_lookup(tree->members, &probe);
	return slot != NULL ? slot->member : NULL;
}

PathNode *
path_member(PathTree *tree, PathNode *parent, Image key)
{
	PathNode *member = path_find_member(tree, parent, key);
	Size count = parent->nmembers;
	bool found;

	if (member != NULL)
		return member;

	/* The array doubles whenever its length reaches a power of two, so it needs no capacity. */
	if ((count & (count - 1)) == 0)
		parent->members =
			budget_resize(tree->budget, parent->members, Max(count * 2, 1) * sizeof(PathNode *));
	member = add_child(tree, parent, STEP_KEY, key);
	members_insert(tree->members, member, &found);
	Assert(!found);
	return parent->members[parent->nmembers++] = member;
}

PathNode *
path_elements(PathTree *tree, PathNode *parent)
{
	if (parent->elements == NULL)
		parent->elements = add_child(tree, parent, STEP_ELEMENTS, (Image){""});
	return parent->elements;
}

/* This makes the object a map. */
PathNode *
path_any_key(PathTree *tree, PathNode *parent)
{
	if (parent->any_key == NULL)
		parent->any_key = add_child(tree, parent, STEP_ANY_KEY, (Image){""});
	return parent->any_key;
}

static Image
key_image(const char *key)
{
	Assert(key != NULL);
	return cstring_image(key);
}

static PathNode *
enter_step(PathTree *tree, PathNode *parent, const char *key)
{
	return key != NULL ? path_member(tree, parent, key_image(key)) : path_elements(tree, parent);
}

PathNode *
path_enter(PathTree *tree, const ScopeColumn *column, const List *steps)
{
	PathNode *path = tree->roots[column->position];
	ListCell *cell;

	foreach(cell, steps)
		path = enter_step(tree, path, lfirst(cell));
	return path;
}

PathNode *
path_find(const PathTree *tree, const FieldName *name)
{
	PathNode *path = NULL;
	ListCell *cell;

	for (int i = 0; i < tree->ncolumns && path == NULL; i++)
		if (strcmp(tree->roots[i]->column->name, name->column) == 0)
			path = tree->roots[i];
	foreach(cell, name->steps)
		if (path != NULL)
			path = lfirst(cell) != NULL ? path_find_member(tree, path, key_image(lfirst(cell)))
										: path->elements;
	return path;
}

/* A name may be too deep without harm, since only a document that deep is refused. */
static void
pin_paths(PathTree *tree, PathNode *root, const List *paths)
{
	ListCell *cell;

	foreach(cell, paths)
	{
		const List *keys = lfirst(cell);
		PathNode *path = root;
		List *steps = NIL;

		for (int i = 0; i < Min(list_length(keys), MAX_PATH_DEPTH); i++)
		{
			steps = lappend(steps, list_nth(keys, i));
			path = enter_step(tree, path, llast(steps));
			path->verdict = column_judge_path(root->column, steps);
			path->pinned = true;
		}
		list_free(steps);
	}
}

/* The columns must outlast the tree, which is freed with the budget. */
PathTree *
path_tree_create(Budget *budget, const ScopeColumn *columns, int ncolumns)
{
	PathTree *tree = budget_resize(budget, NULL, sizeof(PathTree));

	*tree = (PathTree){
		.budget = budget,
		.ncolumns = ncolumns,
		.roots = budget_resize(budget, NULL, ncolumns * sizeof(PathNode *)),
		.sizes = MemoryContextAllocZero(budget->context, ncolumns * sizeof(int)),
		.members = members_create(budget->context, 8, budget),
		.prune_at = MIN_STALE_PATHS,
	};
	for (int i = 0; i < ncolumns; i++)
	{
		PathNode *root = tree->roots[i] = add_node(tree, &columns[i], STEP_COLUMN, (Image){""});

		Assert(columns[i].position == i);
		root->verdict = column_judge_path(&columns[i], NIL);
		root->pinned = true;
		pin_paths(tree, root, columns[i].kept);
		pin_paths(tree, root, columns[i].dropped);
		pin_paths(tree, root, list_make1(columns[i].each));
	}
	return tree;
}

/* Frees a node, if there is one, and all below it.  The caller takes it out of its parent. */
static void
remove_subtree(PathTree *tree, PathNode *node)
{
	if (node == NULL)
		return;
	Assert(node->holders == 0 && !node->pinned);
	for (int i = 0; i < node->nmembers; i++)
		remove_subtree(tree, node->members[i]);
	remove_subtree(tree, node->elements);
	remove_subtree(tree, node->any_key);

	tree->free_numbers[tree->nfree++] = node->number;
	tree->sizes[node->column->position]--;
	if (node->step == STEP_KEY)
		members_delete(tree->members, node);
	budget_resize(tree->budget, node->members, 0);
	pfree(node);
}

/* Removes the members that the filter rejects, in which no table may have a field any more. */
void
path_filter_members(PathTree *tree, PathNode *parent, MemberFilter keep, void *arg)
{
	parent->likely_first = NULL;
	for (int i = 0; i < parent->nmembers; i++)
		parent->members[i]->likely_next = NULL;
	for (int i = parent->nmembers - 1; i >= 0; i--)
	{
		PathNode *member = parent->members[i];

		if (keep(arg, member))
			continue;
		parent->members[i] = parent->members[--parent->nmembers];
		remove_subtree(tree, member);
	}
}

/*
 * Prunes below a node, and returns whether the node is still in use.  A map keeps its .* and its
 * members for as long as it stays itself, so that each of its keys goes on leading to one path.
 */
static bool
prune_below(void *tree, PathNode *node)
{
	bool in_use = node->holders > 0 || node->pinned;

	CHECK_FOR_INTERRUPTS();
	if (node->elements != NULL && !prune_below(tree, node->elements))
	{
		remove_subtree(tree, node->elements);
		node->elements = NULL;
	}
	if (node->any_key == NULL)
	{
		path_filter_members(tree, node, prune_below, tree);
		in_use |= node->nmembers > 0;
	}
	else
	{
		in_use |= prune_below(tree, node->any_key);
		for (int i = 0; i < node->nmembers; i++)
			in_use |= prune_below(tree, node->members[i]);
	}
	return in_use || node->elements != NULL;
}

/*
 * Forgets the paths at and below which no table has a field.  So keys that come and go leave
 * nothing behind.  The caller must have no pointer to such a node.
 */
void
path_tree_prune_now(PathTree *tree)
{
	for (int i = 0; i < tree->ncolumns; i++)
		prune_below(tree, tree->roots[i]);
	tree->prune_at = tree_size(tree) * 2 + MIN_STALE_PATHS;
}

/* The same, if there may be many of them. */
void
path_tree_prune(PathTree *tree)
{
	if (tree_size(tree) > tree->prune_at)
		path_tree_prune_now(tree);
}

static int
compare_members(const void *a, const void *b)
{
	Image left = (*(PathNode *const *) a)->key;
	Image right = (*(PathNode *const *) b)->key;

	if (left.length != right.length)
		return left.length < right.length ? -1 : 1;
	return memcmp(left.bytes, right.bytes, left.length);
}

/* Puts them in jsonb's order of keys, which does not depend on the order of the rows. */
void
path_sort_members(PathNode *parent)
{
	if (parent->nmembers > 1)
		qsort(parent->members, parent->nmembers, sizeof(PathNode *), compare_members);
}

/* Is "inner" the same path as "outer", or below it? */
bool
path_contains(const PathNode *outer, const PathNode *inner)
{
	while (inner->nsteps > outer->nsteps)
		inner = inner->parent;
	return inner == outer;
}

/* For a path that passes through no map.  The name points into the tree. */
FieldName
path_field_name(const PathNode *path)
{
	FieldName name = {path->column->name, NIL};

	for (; path->parent != NULL; path = path->parent)
	{
		Assert(path->step != STEP_ANY_KEY);
		name.steps = lcons(unconstify(char *, path_step_name(path)), name.steps);
	}
	return name;
}

/* The same, to outlast the node. */
FieldName *
path_copy_name(const PathNode *path)
{
	FieldName *name = palloc(sizeof(FieldName));
	ListCell *cell;

	*name = path_field_name(path);
	foreach(cell, name->steps)
		lfirst(cell) = lfirst(cell) != NULL ? pstrdup(lfirst(cell)) : NULL;
	return name;
}

static void
append_steps(StringInfo name, const PathNode *path)
{
	if (path->parent != NULL)
		append_steps(name, path->parent);
	if (path->step == STEP_ANY_KEY)
		appendStringInfoString(name, ".*");
	else
		field_name_append_step(name, path_step_name(path));
}

char *
path_format(const PathNode *path)
{
	StringInfoData name;

	initStringInfo(&name);
	append_steps(&name, path);
	return finish_name(&name);
}

/* About the length of what path_format returns, which quoting may add to. */
Size
path_name_length(const PathNode *path)
{
	Size length = strlen(path->column->name);

	for (; path->parent != NULL; path = path->parent)
		length += path->key.length + strlen(".");
	return length;
}

/* Counts the paths at and below one, and finds the lowest of them that has more than so many. */
static int
find_larger(const PathNode *path, int size, const PathNode **found)
{
	int count = 1;

	for (int i = 0; i < path->nmembers; i++)
		count += find_larger(path->members[i], size, found);
	if (path->elements != NULL)
		count += find_larger(path->elements, size, found);
	if (count > size && *found == NULL)
		*found = path;
	return count;
}

/*
 * The innermost object that has most of the paths of the column that has the most.  Where there are
 * too many paths, its keys are likely to be data.  The tree must not enter maps.
 */
const PathNode *
path_tree_widest(const PathTree *tree)
{
	const PathNode *found = NULL;
	int column = 0;

	for (int i = 1; i < tree->ncolumns; i++)
		if (tree->sizes[i] > tree->sizes[column])
			column = i;
	find_larger(tree->roots[column], tree->sizes[column] / 2, &found);
	return found != NULL ? found : tree->roots[column];
}
