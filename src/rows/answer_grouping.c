/*
 * answer_grouping.c
 *	  Lists by left side an answer that is kept by right side.
 */
#include "compat.h"

#include "lib/binaryheap.h"

#include "engine/grouped_list.h"
#include "rows/answer_grouping.h"
#include "rows/engine_host.h"

/* A place in one right side's sorted list. */
typedef struct ListCursor
{
	const FieldWord *lhs;
	const FieldWord *end;
	int size;
	int rhs;
	struct ListCursor *same; /* the next of a chain of cursors that are at the same left side */
} ListCursor;

/*
 * Merges the right sides' lists.  In a large answer a left side has many right sides, and most of
 * those go on to the same next one.  They enter the heap as one chain.
 */
typedef struct ListMerge
{
	int words;
	ListCursor *cursors; /* by right side */
	binaryheap *heap;
} ListMerge;

/* For a max-heap, so the cursor that comes first is the greater. */
static inline int
compare_cursors(Datum a, Datum b, void *arg)
{
	const ListCursor *left = (const ListCursor *) DatumGetPointer(a);
	const ListCursor *right = (const ListCursor *) DatumGetPointer(b);
	int words = ((const ListMerge *) arg)->words;

	if (left->size != right->size)
		return right->size - left->size;
	for (int i = 0; i < words; i++)
		if (left->lhs[i] != right->lhs[i])
			return set_precedes(1, &left->lhs[i], &right->lhs[i]) ? 1 : -1;
	return 0;
}

/* Puts the cursors of some right sides into the heap, but for those at their list's end. */
static void
merge_enter(ListMerge *merge, const FieldWord *right_sides)
{
	ListCursor *first = NULL;

	foreach_field(rhs, merge->words, right_sides)
	{
		ListCursor *cursor = &merge->cursors[rhs];
		int order;

		if (cursor->lhs == cursor->end)
			continue;
		if (first != NULL && set_equals(merge->words, cursor->lhs, first->lhs))
		{
			cursor->same = first->same;
			first->same = cursor;
			continue;
		}
		cursor->size = set_size(merge->words, cursor->lhs);
		cursor->same = NULL;
		order = first != NULL
					? compare_cursors(PointerGetDatum(cursor), PointerGetDatum(first), merge)
					: 1;
		if (first != NULL)
			binaryheap_add(merge->heap, PointerGetDatum(order > 0 ? first : cursor));
		first = order > 0 ? cursor : first;
	}
	if (first != NULL)
		binaryheap_add(merge->heap, PointerGetDatum(first));
}

/* Takes the next left side and its right sides, whose cursors leave the heap and move on. */
static const FieldWord *
merge_take(ListMerge *merge, FieldWord *right_sides)
{
	ListCursor next = *(ListCursor *) DatumGetPointer(binaryheap_first(merge->heap));

	set_clear(merge->words, right_sides);
	while (!binaryheap_empty(merge->heap) &&
		   compare_cursors(binaryheap_first(merge->heap), PointerGetDatum(&next), merge) == 0)
	{
		ListCursor *cursor = (ListCursor *) DatumGetPointer(binaryheap_remove_first(merge->heap));

		for (; cursor != NULL; cursor = cursor->same)
		{
			set_add(right_sides, cursor->rhs);
			cursor->lhs += merge->words;
		}
	}
	return next.lhs;
}

/* The dependencies as a sorted grouped list, which lasts as long as the budget and the answer. */
SetList
answer_group(Budget *budget, const Answer *answer)
{
	Runtime runtime = {.host = budget_engine_host(budget)};
	ListMerge merge = {SET_WORDS(answer->nfields)};
	SetList grouped = grouped_list_empty(merge.words);
	FieldSet right_sides = {0};

	if (answer->grouped != NULL)
		return *answer->grouped;
	merge.cursors = palloc((answer->nfields + 1) * sizeof(ListCursor));
	merge.heap = binaryheap_allocate(answer->nfields + 1, compare_cursors, &merge);
	for (int rhs = 0; rhs < answer->nfields; rhs++)
	{
		const SetList *list = &answer->left_sides[rhs];

		if (list->count == 0)
			continue;
		merge.cursors[rhs] = (ListCursor){list->sets, set_list_at(list, list->count), .rhs = rhs};
		set_add(right_sides, rhs);
	}

	for (merge_enter(&merge, right_sides); !binaryheap_empty(merge.heap);
		 merge_enter(&merge, right_sides))
	{
		const FieldWord *lhs = merge_take(&merge, right_sides);

		grouped_list_append(merge.words, &runtime, &grouped, lhs, right_sides);
		spend(&runtime, 200);
	}
	return grouped;
}
