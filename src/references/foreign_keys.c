/*
 * foreign_keys.c
 *	  Finds the pairs that foreign key constraints declare.
 */
#include "compat.h"

#include "utils/rel.h"

#include "references/comparison.h"
#include "references/foreign_keys.h"
#include "support/flat_copy.h"

static Collection *
find_collection(const List *collections, Oid relid)
{
	ListCell *cell;

	foreach(cell, collections)
		if (((Collection *) lfirst(cell))->source->scope->relid == relid)
			return lfirst(cell);
	return NULL;
}

/* Returns false if the constraint's columns cannot all be read. */
static bool
resolve_constraint(const List *collections, const Collection *collection,
				   const ForeignKeyCacheInfo *constraint, Reference *reference)
{
	const Collection *target = find_collection(collections, constraint->confrelid);
	Attribute *parts[INDEX_MAX_KEYS];
	Oid *operators = palloc(constraint->nkeys * sizeof(Oid));

	if (target == NULL)
		return false;
	for (int i = 0; i < constraint->nkeys; i++)
	{
		Attribute *from = collection_find_column(collection, constraint->conkey[i]);
		Attribute *to = collection_find_column(target, constraint->confkey[i]);
		int place = 0;

		if (from == NULL || to == NULL)
			return false;
		for (int j = 0; j < constraint->nkeys; j++)
			place += constraint->confkey[j] < constraint->confkey[i];
		reference->from[place] = from;
		parts[place] = to;
		operators[place] = constraint->conpfeqop[i];
	}
	reference->key = collection_find_key(target, parts, constraint->nkeys);
	reference->evidence.spread = attribute_spread(reference->from[0]);
	for (int i = 0; reference->key != NULL && i < constraint->nkeys; i++)
		if (compare_part(reference, i).to.comparison == COMPARE_NEVER)
			reference->operators = operators;
	return reference->key != NULL;
}

static List *
add_declared(List *references, Reference declared, bool add_missing)
{
	ListCell *cell;

	foreach(cell, references)
	{
		Reference *reference = lfirst(cell);

		if (reference->key == declared.key && reference_suits_constraint(reference) &&
			memcmp(reference->from, declared.from, sizeof(declared.from)) == 0)
		{
			reference->declared = true;
			reference->operators = declared.operators;
			return references;
		}
	}
	if (!add_missing)
		return references;
	return lappend(references, flat_copy(&declared));
}

/* Marks as declared those of a collection's references that its constraints make. */
List *
mark_foreign_keys(List *references, const Collection *collection, const List *collections,
				  bool add_missing)
{
	ListCell *cell;

	foreach(cell, copyObjectImpl(RelationGetFKeyList(collection->source->rel)))
	{
		Reference declared = {.declared = true};

		if (resolve_constraint(collections, collection, lfirst(cell), &declared))
			references = add_declared(references, declared, add_missing);
	}
	return references;
}
