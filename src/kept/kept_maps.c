/*
 * kept_maps.c
 *	  Tells when a shape that follows changes has folded other maps than a new one would.
 *
 * Which objects are maps is decided from how often each key occurs, and a shape that has folded
 * some keys no longer knows that.  So a table with maps also keeps an outline, which counts every
 * path as it is.  After changes, a copy of that is folded, and must come out as it did when the
 * table was read.
 *
 * A map can have more keys than any tree has room for.  There is then no outline, and what is a map
 * is decided again from the table once half as many rows as it had have come or gone.
 */
#include "compat.h"

#include "common/hashfn.h"
#include "miscadmin.h"

#include "kept/kept_maps.h"
#include "schema/maps.h"

#define ROWS_PER_PATIENCE 2

static bool
is_present(const FieldTable *table, const PathNode *path)
{
	const TableField *field = path != NULL ? field_table_find(table, path) : NULL;

	return field != NULL && !field_is_absent(field);
}

/* Copies the paths that some row has, with the counts that decide what is a map. */
static void
copy_paths(FieldTable *into, PathNode *copy, const FieldTable *from, const PathNode *path)
{
	const TableField *original = field_table_find(from, path);
	TableField *field = field_table_enter(into, copy);

	CHECK_FOR_INTERRUPTS();
	Assert(original != NULL);
	memcpy(field->kinds, original->kinds, sizeof(field->kinds));
	for (int i = 0; i < path->nmembers; i++)
		if (is_present(from, path->members[i]))
			copy_paths(into, path_member(into->tree, copy, path->members[i]->key), from,
					   path->members[i]);
	if (is_present(from, path->elements))
		copy_paths(into, path_elements(into->tree, copy), from, path->elements);
	if (is_present(from, path->any_key))
		copy_paths(into, path_any_key(into->tree, copy), from, path->any_key);
}

static uint64
hash_path(const PathNode *path)
{
	uint64 above = path->parent != NULL ? hash_path(path->parent) : path->column->position;

	return hash_bytes_extended((const unsigned char *) path->key.bytes, (int) path->key.length,
							   above * NUM_VALUE_KINDS + path->step + 1);
}

/* Of the maps and of the keys that keep their own paths in them.  It is 0 if there is no map. */
static uint64
sum_maps(const FieldTable *table)
{
	uint64 sum = 0;

	for (int number = 0; number < table->nfields; number++)
	{
		const PathNode *path = table->fields[number]->path;

		if (path->parent != NULL && path->parent->any_key != NULL && path->step != STEP_ELEMENTS)
			sum += hash_path(path);
	}
	return sum;
}

static uint64
signature_when_folded(const Shape *shape)
{
	Budget *scratch = budget_within(shape->budget);
	MemoryContext caller = MemoryContextSwitchTo(scratch->context);
	FieldTable *copy = shape_create(shape->source, scratch)->table;
	uint64 signature;

	for (int i = 0; i < copy->tree->ncolumns; i++)
	{
		if (!field_in_document(shape->columns[i]))
			continue;
		copy_paths(copy, copy->tree->roots[i], shape->table, shape->columns[i]->base.path);
		fold_maps(copy, copy->tree->roots[i], false);
	}
	signature = sum_maps(copy);
	MemoryContextSwitchTo(caller);
	budget_release(scratch);
	return signature;
}

static void
drop_outline(KeptMaps *maps)
{
	budget_release(maps->outline->budget);
	maps->outline = NULL;
}

/* For a shape that has just been learned.  If it has maps, this scans the table once more. */
KeptMaps
kept_maps_create(Shape *shape)
{
	KeptMaps maps = {shape, .has_maps = sum_maps(shape->table) != 0,
					 .patience = shape->nrows / ROWS_PER_PATIENCE};

	if (maps.has_maps)
	{
		maps.outline = shape_create(shape->source, budget_within(shape->budget));
		maps.outline_sink = shape_follow(maps.outline, NULL);
		shape->scanner.scan(shape->scanner.arg, maps.outline_sink);
		if (maps.outline->is_overfull)
			drop_outline(&maps);
	}
	maps.signature = signature_when_folded(maps.outline != NULL ? maps.outline : shape);
	return maps;
}

/* Takes each change that the shape takes. */
void
kept_maps_accept(KeptMaps *maps, Row *row, int64 copies)
{
	if (maps->outline != NULL)
		sink_accept(maps->outline_sink, row, copies);
	else
		maps->patience -= Max(copies, -copies);
}

/* After a batch of changes.  If this returns false, the shape must be learned anew. */
bool
kept_maps_still_hold(KeptMaps *maps)
{
	if (maps->shape->is_overfull)
		return false;
	if (maps->outline == NULL)
		return (!maps->has_maps || maps->patience >= 0) &&
			   signature_when_folded(maps->shape) == maps->signature;
	if (maps->outline->is_overfull)
		return false;
	shape_drop_absent(maps->outline);
	return signature_when_folded(maps->outline) == maps->signature;
}
