/*
 * set_list.c
 *	  Sorting and searching arrays of field sets.
 */
#include "set_list.h"

#include <string.h>

void
set_list_free(Runtime *runtime, SetList *list)
{
	runtime_free(runtime, list->sets);
	*list = set_list_empty(list->words);
}

/*
 * Returns the list's indexes, the smallest set's first, and equal sizes in list order.  The
 * caller frees the array.
 */
size_t *
set_list_order_by_size(Runtime *runtime, const SetList *list)
{
	int nsizes = list->words * 64 + 1;
	size_t *order = runtime_resize(runtime, NULL, list->count + nsizes + 1, sizeof(size_t));
	size_t *next = order + list->count;

	memset(next, 0, (nsizes + 1) * sizeof(size_t));
	for (size_t i = 0; i < list->count; i++)
		next[set_size(list->words, set_list_at(list, i)) + 1]++;
	for (int size = 1; size < nsizes; size++)
		next[size] += next[size - 1];
	for (size_t i = 0; i < list->count; i++)
	{
		order[next[set_size(list->words, set_list_at(list, i))]++] = i;
		spend(runtime, 8);
	}
	return order;
}

ALWAYS_INLINE void
merge_runs(int words, const FieldWord *from, size_t middle, size_t end, FieldWord *to)
{
	size_t left = 0;
	size_t right = middle;

	while (left < middle && right < end)
	{
		bool take_right = set_precedes(words, from + right * words, from + left * words);

		set_copy(words, to, from + (take_right ? right : left) * words);
		to += words;
		right += take_right;
		left += !take_right;
	}
	if (left < middle)
		memcpy(to, from + left * words, (middle - left) * words * sizeof(FieldWord));
	else
		memcpy(to, from + right * words, (end - right) * words * sizeof(FieldWord));
}

/* Sorts sets of one size from "scratch" into "sets".  Unlike qsort, this can be cancelled. */
static void
merge_sort(Runtime *runtime, int words, FieldWord *scratch, size_t count, FieldWord *sets)
{
	FieldWord *from = scratch;
	FieldWord *to = sets;

	for (size_t run = 1; run < count; run *= 2)
	{
		FieldWord *merged = to;

		for (size_t start = 0; start < count; start += 2 * run)
		{
			size_t end = LESSER(2 * run, count - start);

			BY_WIDTH(merge_runs, words, from + start * words, LESSER(run, end), end,
					 to + start * words);
			spend(runtime, end * 4);
		}
		to = from;
		from = merged;
	}
	if (from != sets)
		memcpy(sets, from, count * words * sizeof(FieldWord));
}

/* Sorts by size, and sets of one size by their fields. */
void
set_list_sort(Runtime *runtime, SetList *list)
{
	int words = list->words;
	SetList by_size = set_list_empty(words);
	size_t *order;

	if (list->count < 2)
		return;

	order = set_list_order_by_size(runtime, list);
	set_list_reserve(runtime, &by_size, list->count);
	for (size_t i = 0; i < list->count; i++)
		set_copy(words, set_list_at(&by_size, i), set_list_at(list, order[i]));
	runtime_free(runtime, order);

	for (size_t start = 0, end; start < list->count; start = end)
	{
		int size = set_size(words, set_list_at(&by_size, start));

		end = start + 1;
		while (end < list->count && set_size(words, set_list_at(&by_size, end)) == size)
			end++;
		merge_sort(runtime, words, set_list_at(&by_size, start), end - start,
				   set_list_at(list, start));
	}
	set_list_free(runtime, &by_size);
}

/* Returns the next set that only one of the lists has, and tells which; NULL at their end. */
const FieldWord *
set_list_next_difference(SetListMerge *merge, bool *from_first)
{
	int words = merge->first->words;

	for (;; merge->in_first++, merge->in_second++)
	{
		const FieldWord *a = merge->in_first < merge->first->count
								 ? set_list_at(merge->first, merge->in_first)
								 : NULL;
		const FieldWord *b = merge->in_second < merge->second->count
								 ? set_list_at(merge->second, merge->in_second)
								 : NULL;

		if (a == NULL && b == NULL)
			return NULL;
		if (a == NULL || b == NULL)
			*from_first = b == NULL;
		else if (set_equals(words, a, b))
			continue;
		else if (set_size(words, a) != set_size(words, b))
			*from_first = set_size(words, a) < set_size(words, b);
		else
			*from_first = set_precedes(words, a, b);
		merge->in_first += *from_first;
		merge->in_second += !*from_first;
		return *from_first ? a : b;
	}
}

/* Returns how many sets it had to read. */
ALWAYS_INLINE size_t
intersect_supersets(int words, const SetList *list, const FieldWord *set, FieldWord *fields)
{
	for (size_t i = 0; i < list->count; i++)
	{
		const FieldWord *other = list->sets + i * words;

		if (!set_is_subset(words, set, other))
			continue;
		set_intersect(words, fields, fields, other);
		if (set_is_empty(words, fields))
			return i + 1;
	}
	return list->count;
}

/*
 * Keeps those of "fields" that lie outside "set" and inside each of its supersets in the list,
 * and returns whether any is left.  Over a list of agree sets, they are the fields that "set"
 * determines as far as the list knows.
 */
bool
set_list_closure(Runtime *runtime, const SetList *list, const FieldWord *set, FieldWord *fields)
{
	set_subtract(list->words, fields, fields, set);
	if (set_is_empty(list->words, fields))
		return false;
	spend(runtime, BY_WIDTH(intersect_supersets, list->words, list, set, fields) / 2 + 4);
	return !set_is_empty(list->words, fields);
}
