/*
 * set_list.h
 *	  Growable arrays of field sets.
 */
#ifndef COD3_SET_LIST_H
#define COD3_SET_LIST_H

#include "fieldset.h"

typedef struct SetList
{
	FieldWord *sets;
	size_t count;
	size_t capacity;
	int words;
} SetList;

static inline SetList
set_list_empty(int words)
{
	return (SetList){.words = words};
}

static inline FieldWord *
set_list_at(const SetList *list, size_t index)
{
	return list->sets + index * list->words;
}

/* Afterwards list->sets is never NULL. */
static inline void
set_list_reserve(Runtime *runtime, SetList *list, size_t count)
{
	list->sets = runtime_reserve(runtime, list->sets, &list->capacity, count + 1,
								 list->words * sizeof(FieldWord));
}

static inline void
set_list_append(Runtime *runtime, SetList *list, const FieldWord *set)
{
	set_list_reserve(runtime, list, list->count + 1);
	set_copy(list->words, set_list_at(list, list->count++), set);
}

/* Two sorted lists, being walked side by side. */
typedef struct SetListMerge
{
	const SetList *first;
	const SetList *second;
	size_t in_first;
	size_t in_second;
} SetListMerge;

extern const FieldWord *set_list_next_difference(SetListMerge *merge, bool *from_first);
extern void set_list_free(Runtime *runtime, SetList *list);
extern size_t *set_list_order_by_size(Runtime *runtime, const SetList *list);
extern void set_list_sort(Runtime *runtime, SetList *list);
extern void set_list_sort_pairs(Runtime *runtime, SetList *list);
extern void set_list_sort_rest(Runtime *runtime, SetList *list, size_t nsorted);
extern bool set_list_closure(Runtime *runtime, const SetList *list, const FieldWord *set,
							 FieldWord *fields);

#endif
