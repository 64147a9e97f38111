/*
 * parents.h
 *	  Chooses for each field the one key that it refers to, if any.
 */
#ifndef COD3_PARENTS_H
#define COD3_PARENTS_H

#include "references/reference.h"

extern void find_likely_parents(const List *collections, List *pairs);
extern void choose_parents(const List *collections, const List *references);

/* The field that a field's parents lead to in the end, which is itself if it has none. */
static inline const Attribute *
first_ancestor(const Attribute *attribute)
{
	while (attribute->parent != NULL)
		attribute = attribute->parent->key->parts[0];
	return attribute;
}

#endif
