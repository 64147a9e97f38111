/*
 * map_guard.c
 *	  Keeps the keys of maps out of an encoder whose rows cannot be read twice.
 *
 * The guard outlines every row that arrives, and looks for maps when the encoder is about to gain
 * a field.  A row must get the same codes when it leaves as when it came.  That holds because the
 * keys that became fields before their map showed stay fields, and a map is never unfolded.
 */
#include "compat.h"

#include "repairs/map_guard.h"
#include "rules/rule.h"
#include "schema/maps.h"
#include "schema/shape.h"

/* Until so many rows have come, the keys of a record's kinds are as rare as those of a map. */
#define ENOUGH_ROWS 100

struct MapGuard
{
	const Encoder *encoder;
	Source source; /* has only the scope */
	Shape *shape;
};

/* The outline's node for a path.  Below a map's loose key it is the .* of that map. */
static const PathNode *
find_in_outline(const PathTree *outline, const PathNode *path)
{
	const PathNode *parent;
	const PathNode *member;

	if (path->parent == NULL)
		return outline->roots[path->column->position];
	parent = find_in_outline(outline, path->parent);
	if (parent == NULL || parent->step == STEP_ANY_KEY)
		return parent;
	member = path_find_member(outline, parent, path->key);
	return member != NULL ? member : parent->any_key;
}

static bool
is_in_map(const PathTree *outline, const PathNode *path)
{
	const PathNode *found = find_in_outline(outline, path);

	return found != NULL && found->step == STEP_ANY_KEY;
}

static bool
admits_path(void *arg, const PathNode *path)
{
	const MapGuard *guard = arg;
	FieldTable *table = guard->shape->table;
	int width = encoder_width(guard->encoder);

	if (is_in_map(table->tree, path))
		return false;
	if (width < MAX_FIELDS / 2 &&
		(width - guard->encoder->ncolumns < FEW_PATHS || guard->shape->nrows < ENOUGH_ROWS))
		return true;
	return !fold_maps(table, table->tree->roots[path->column->position], false) ||
		   !is_in_map(table->tree, path);
}

static void
pin_field(PathTree *outline, const Scope *scope, const FieldName *name)
{
	const ScopeColumn *column = scope_find_field(scope, name);

	if (column == NULL)
		return;
	for (PathNode *path = path_enter(outline, column, name->steps); path != NULL;
		 path = path->parent)
		path->pinned = true;
}

/*
 * Takes a new encoder and its scope, and lasts as long as those.  A path that one of the Rules
 * names is always admitted.  Returns NULL if the scope has no documents.
 */
MapGuard *
map_guard_create(Encoder *encoder, Scope *scope, const List *rules)
{
	MapGuard *guard;
	ListCell *rule;
	ListCell *cell;

	if (encoder->finder->documents == NIL)
		return NULL;
	guard = budget_resize(encoder->budget, NULL, sizeof(MapGuard));
	*guard = (MapGuard){encoder, {.scope = scope}};
	guard->shape = shape_create(&guard->source, encoder->budget);
	foreach(rule, rules)
		foreach(cell, rule_fields(lfirst(rule)))
			pin_field(guard->shape->table->tree, scope, lfirst(cell));
	encoder->admits_path = admits_path;
	encoder->admits_arg = guard;
	return guard;
}

/* Takes each row that arrives, before the encoder does. */
void
map_guard_learn(MapGuard *guard, Row *row)
{
	shape_outline_row(guard->shape, row);
}
