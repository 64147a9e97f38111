/*
 * grouped_list.c
 *	  Dependencies, listed by left side.
 */
#include "grouped_list.h"

ALWAYS_INLINE void
join_neighbours(int words, Runtime *runtime, SetList *list)
{
	FieldWord *last = list->sets;

	for (size_t i = 1; i < list->count; i++)
	{
		const FieldWord *entry = list->sets + i * 2 * words;

		if (set_equals(words, entry, last))
			set_union(words, last + words, last + words, entry + words);
		else
		{
			last += 2 * words;
			set_copy(2 * words, last, entry);
		}
		spend(runtime, 2);
	}
	list->count = (size_t) (last - list->sets) / (2 * (size_t) words) + 1;
}

/* Sorts by left side, as set_list_sort does, and leaves one entry for each. */
void
grouped_list_sort(Runtime *runtime, SetList *list)
{
	set_list_sort_pairs(runtime, list);
	if (list->count > 1)
		BY_WIDTH(join_neighbours, list->words / 2, runtime, list);
}
