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
