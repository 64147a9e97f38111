/*
 * grouped_list.h
 *	  Dependencies, listed by left side.
 *
 * In a large answer a left side has many right sides, and a search finds them together.  So it is
 * cheapest to keep them together until they are returned.  An entry of a grouped list is two sets:
 * a left side, and some of its right sides.
 */
#ifndef COD3_GROUPED_LIST_H
#define COD3_GROUPED_LIST_H

#include "set_list.h"

static inline SetList
grouped_list_empty(int words)
{
	return set_list_empty(2 * words);
}

static inline FieldWord *
grouped_right_sides(const SetList *list, size_t index)
{
	return set_list_at(list, index) + list->words / 2;
}

/* Neither set may lie within the list. */
ALWAYS_INLINE void
grouped_list_append(int words, Runtime *runtime, SetList *list, const FieldWord *lhs,
					const FieldWord *right_sides)
{
	FieldWord *entry;

	set_list_reserve(runtime, list, list->count + 1);
	entry = list->sets + list->count++ * 2 * words;
	set_copy(words, entry, lhs);
	set_copy(words, entry + words, right_sides);
}

extern void grouped_list_sort(Runtime *runtime, SetList *list);

#endif
