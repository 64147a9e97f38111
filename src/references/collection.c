/*
 * collection.c
 *	  Finds the attributes and the keys of a collection.
 */
#include "compat.h"

#include "references/collection.h"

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

		if (key->size == size && memcmp(key->parts, parts, size * sizeof(Attribute *)) == 0)
			return key;
	}
	return NULL;
}

Key *
collection_add_key(Collection *collection, Attribute *const *parts, int size)
{
	Key *key = MemoryContextAlloc(collection->budget->context, sizeof(Key));

	*key = (Key){collection, list_length(collection->keys), size};
	memcpy(key->parts, parts, size * sizeof(Attribute *));
	if (size == 1)
		parts[0]->key = key;
	collection->keys = lappend(collection->keys, key);
	return key;
}
