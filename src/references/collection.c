/*
 * collection.c
 *	  Names a collection, and finds its attributes and its keys.
 */
#include "compat.h"

#include "utils/lsyscache.h"

#include "references/collection.h"
#include "schema/field_naming.h"

/* Names the table, its attributes and any keys that it has, in the words of one vocabulary. */
void
collection_set_names(Collection *collection, Vocabulary *vocabulary)
{
	ListCell *cell;

	collection->name = name_table(vocabulary, RelationGetRelationName(collection->source->rel));
	foreach(cell, collection->attributes)
	{
		Attribute *attribute = lfirst(cell);

		attribute->naming =
			name_field(vocabulary, collection->shape, attribute->field, &collection->name);
	}
	foreach(cell, collection->keys)
	{
		Key *key = lfirst(cell);
		ListCell *wider;

		key->name = key->is_of_kind ? name_table(vocabulary, key->label) : collection->name;
		foreach(wider, key->wider)
			((Key *) lfirst(wider))->name = key->name;
	}
}

/* By name. */
int
compare_collections(const ListCell *a, const ListCell *b)
{
	Relation left = ((const Collection *) lfirst(a))->source->rel;
	Relation right = ((const Collection *) lfirst(b))->source->rel;
	int order = strcmp(RelationGetRelationName(left), RelationGetRelationName(right));

	return order != 0 ? order
					  : strcmp(get_namespace_name(RelationGetNamespace(left)),
							   get_namespace_name(RelationGetNamespace(right)));
}

/* The attribute of an ordinary column, or NULL. */
Attribute *
collection_find_column(const Collection *collection, AttrNumber attnum)
{
	ListCell *cell;

	foreach(cell, collection->attributes)
	{
		Attribute *attribute = lfirst(cell);
		const Field *field = attribute->field;

		if (field->base.column->attnum == attnum && field->base.path->parent == NULL &&
			!field_in_document(field))
			return attribute;
	}
	return NULL;
}

/* The parts must be in field order. */
Key *
collection_find_key(const Collection *collection, Attribute *const *parts, int size)
{
	ListCell *cell;

	foreach(cell, collection->keys)
	{
		Key *key = lfirst(cell);

		if (key->size == size && !key->is_of_kind &&
			memcmp(key->parts, parts, size * sizeof(Attribute *)) == 0)
			return key;
	}
	return NULL;
}

Key *
collection_add_key(Collection *collection, Attribute *const *parts, int size)
{
	Key *key = MemoryContextAlloc(collection->budget->context, sizeof(Key));

	*key = (Key){collection, list_length(collection->keys), size, .name = collection->name,
				 .owned = size == 1 && parts[0]->naming.ownership >= MIN_OWN_NAME};
	memcpy(key->parts, parts, size * sizeof(Attribute *));
	collection->keys = lappend(collection->keys, key);
	return key;
}

int
count_shared_fields(Attribute *const *a, int a_size, Attribute *const *b, int b_size)
{
	int count = 0;

	for (int i = 0; i < a_size; i++)
		for (int j = 0; j < b_size; j++)
			count += a[i] == b[j];
	return count;
}

bool
subsets_equal(const Subset *a, const Subset *b)
{
	return a->attribute == b->attribute &&
		   (a->attribute == NULL || (a->test == b->test && strcmp(a->text, b->text) == 0));
}
