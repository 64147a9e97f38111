/*
 * leaves.c
 *	  Finds the values of a row's paths, once for all its consumers.
 *
 * The consumers of a monitor share one finder.  The first of them to read a row walks its
 * documents, and the row remembers that the finder holds its leaves.  If another row has been read
 * in between, as when a window evicts one, the documents are simply walked again.
 */
#include "compat.h"

#include "rows/leaves.h"

static bool
collect_leaf(PathWalk *walk, PathNode *path, const JsonbValue *value)
{
	LeafFinder *finder = (LeafFinder *) walk;
	PathLeaf *leaf;

	if (!is_json_leaf(value) || path->verdict != PATH_KEPT)
		return true;
	if (unlikely((Size) finder->nleaves == finder->capacity))
		finder->leaves = budget_reserve(walk->tree->budget, finder->leaves, &finder->capacity,
										finder->capacity + 1, sizeof(PathLeaf));
	leaf = &finder->leaves[finder->nleaves++];
	leaf->path = path;
	leaf->type = json_type_of(value);
	leaf->value = *value;
	return false;
}

/* A path that has only nulls is no field, so it would be pruned and added again and again. */
static bool
is_not_null(PathWalk *walk, const PathNode *parent, const JsonbValue *value)
{
	return value->type != jbvNull;
}

/*
 * The finder that the scope's consumers share, or else a new one, which is freed with the budget.
 */
LeafFinder *
leaf_finder_for(const Scope *scope, Budget *budget)
{
	MemoryContext caller;
	LeafFinder *finder;
	PathTree *tree;

	if (scope->finder != NULL)
		return scope->finder;
	caller = MemoryContextSwitchTo(budget->context);
	tree = path_tree_create(budget, scope->columns, scope->ncolumns);
	finder = palloc(sizeof(LeafFinder));
	*finder = (LeafFinder){.walk = {.tree = tree, .visit = collect_leaf, .may_add = is_not_null}};
	finder->leaves = budget_reserve(budget, NULL, &finder->capacity, 1, sizeof(PathLeaf));
	for (int i = 0; i < scope->ncolumns; i++)
		if (scope->columns[i].is_document)
			finder->documents = lappend(finder->documents, tree->roots[i]);
	if (scope->each != NULL)
		finder->each = path_find(tree, scope->each);
	MemoryContextSwitchTo(caller);
	return finder;
}

/*
 * Has all consumers that are made from now on, for this scope or a copy of it, share one finder.
 * Their budgets must lie within this one.
 */
void
scope_share_paths(Scope *scope, Budget *budget)
{
	scope->finder = leaf_finder_for(scope, budget);
}

void
leaf_finder_walk(LeafFinder *finder, Row *row)
{
	ListCell *cell;

	/* With the last row's leaves gone, all pointers to nodes are in tables, which hold them. */
	finder->nleaves = 0;
	finder->row_number++;
	path_tree_prune(finder->walk.tree);

	foreach(cell, finder->documents)
	{
		PathNode *root = lfirst(cell);
		JsonbValue document;

		if (row->nulls[root->column->position])
			continue;
		jsonb_as_value(row_document(row, root->column), &document);
		path_walk(&finder->walk, root, &document);
	}
	row->finder = finder;
	row->number = finder->row_number;
}

/*
 * Walks an element, and before it those around it that are new.  The leaves are in the order of
 * these levels, so those that the last row had in common with this one simply stay.
 */
void
leaf_finder_walk_element(LeafFinder *finder, Row *row, const Element *element, PathNode *path)
{
	if (element->number <= finder->last_element)
		return;
	if (element->outer == NULL)
		leaf_finder_walk(finder, row);
	else
	{
		leaf_finder_walk_element(finder, row, element->outer, path->parent->group);
		while (finder->nleaves > 0 &&
			   path_steps_to_element(finder->leaves[finder->nleaves - 1].path) >= element->nsteps)
			finder->nleaves--;
		path_walk(&finder->walk, path, &element->value);
	}
	finder->last_element = element->number;
}
