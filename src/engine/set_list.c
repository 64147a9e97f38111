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

/* So many sets are sorted faster by insertion than by counting. */
#define FEW_SETS 12

/* Finding a set's place in a sorted list costs about as much as sorting this many. */
#define MERGED_SHARE 3

/* A closure reads this many sets before it asks whether any field is left. */
#define SETS_PER_BLOCK 16

/* As the field from which a pass goes, this has it go by size. */
#define BY_SIZE (-1)

typedef struct SetSorter
{
	Runtime *runtime;
	int words;			/* of a set */
	bool in_pairs;		/* does each set that is sorted take a second one along? */
	FieldWord *scratch; /* as long as the list */
	size_t *places;		/* by digit; all zero between passes */
} SetSorter;

static void sort_sets(const SetSorter *sorter, FieldWord *sets, size_t count, int from);

/* What a pass sorts by: the size, or else one more than the first field that is "from" or later. */
ALWAYS_INLINE int
digit_of(int words, const FieldWord *set, int from)
{
	return from == BY_SIZE ? set_size(words, set) : set_next(words, set, from) + 1;
}

ALWAYS_INLINE void
insertion_sort(int words, int stride, FieldWord *sets, size_t count)
{
	for (size_t i = 1; i < count; i++)
	{
		FieldWord *place = sets + i * stride;
		FieldWord set[2 * SET_WORDS(MAX_FIELDS)];

		set_copy(stride, set, place);
		for (; place > sets && set_precedes(words, set, place - stride); place -= stride)
			set_copy(stride, place, place - stride);
		set_copy(stride, place, set);
	}
}

ALWAYS_INLINE void
sort_by_digit(int words, int stride, const SetSorter *sorter, FieldWord *sets, size_t count,
			  int from)
{
	size_t *places = sorter->places;
	int least = words * 64;
	int most = 0;
	size_t total = 0;

	for (size_t i = 0; i < count; i++)
	{
		int digit = digit_of(words, sets + i * stride, from);

		places[digit]++;
		least = LESSER(least, digit);
		most = GREATER(most, digit);
		if (i % WORK_PIECE == 0)
			spend(sorter->runtime, LESSER(WORK_PIECE, count - i) * 6);
	}
	for (int digit = least; digit <= most; digit++)
	{
		total += places[digit];
		places[digit] = total - places[digit];
	}
	for (size_t i = 0; i < count; i++)
		set_copy(stride,
				 sorter->scratch + places[digit_of(words, sets + i * stride, from)]++ * stride,
				 sets + i * stride);
	memcpy(sets, sorter->scratch, count * stride * sizeof(FieldWord));
	while (most >= least)
		places[most--] = 0;
}

ALWAYS_INLINE void
sort_sets_of_width(int words, int stride, const SetSorter *sorter, FieldWord *sets, size_t count,
				   int from)
{
	sort_by_digit(words, stride, sorter, sets, count, from);
	for (size_t start = 0, end; start < count; start = end)
	{
		int digit = digit_of(words, sets + start * stride, from);

		end = start + 1;
		while (end < count && digit_of(words, sets + end * stride, from) == digit)
			end++;
		if (end - start <= FEW_SETS)
			insertion_sort(words, stride, sets + start * stride, end - start);
		else if (digit > 0)
			sort_sets(sorter, sets + start * stride, end - start, from == BY_SIZE ? 0 : digit);
	}
}

ALWAYS_INLINE void
sort_entries(int words, const SetSorter *sorter, FieldWord *sets, size_t count, int from)
{
	if (sorter->in_pairs)
		sort_sets_of_width(words, 2 * words, sorter, sets, count, from);
	else
		sort_sets_of_width(words, words, sorter, sets, count, from);
}

/* Unless it is by size, the sets have one size and the same fields before "from". */
static void
sort_sets(const SetSorter *sorter, FieldWord *sets, size_t count, int from)
{
	BY_WIDTH(sort_entries, sorter->words, sorter, sets, count, from);
}

static void
sort_list(Runtime *runtime, SetList *list, bool in_pairs)
{
	SetSorter sorter = {runtime, in_pairs ? list->words / 2 : list->words, .in_pairs = in_pairs};

	if (list->count < 2)
		return;
	sorter.scratch = runtime_resize(runtime, NULL, list->count, list->words * sizeof(FieldWord));
	sorter.places = runtime_zeroed(runtime, sorter.words * 64 + 1, sizeof(size_t));
	sort_sets(&sorter, list->sets, list->count, BY_SIZE);
	runtime_free(runtime, sorter.places);
	runtime_free(runtime, sorter.scratch);
}

/* Sorts by size, and sets of one size by their fields.  Unlike qsort, this can be cancelled. */
void
set_list_sort(Runtime *runtime, SetList *list)
{
	sort_list(runtime, list, false);
}

/* The same for entries of two sets, by the first. */
void
set_list_sort_pairs(Runtime *runtime, SetList *list)
{
	sort_list(runtime, list, true);
}

static inline bool
sorts_before(int words, const FieldWord *a, const FieldWord *b)
{
	int excess = set_size(words, a) - set_size(words, b);

	return excess != 0 ? excess < 0 : set_precedes(words, a, b);
}

/* How many of a sorted list's first "count" sets come before "set". */
static size_t
count_before(const SetList *list, size_t count, const FieldWord *set)
{
	size_t low = 0;

	while (low < count)
	{
		size_t middle = low + (count - low) / 2;

		if (sorts_before(list->words, set_list_at(list, middle), set))
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

/* Sorts a list whose first "nsorted" sets are in order already. */
void
set_list_sort_rest(Runtime *runtime, SetList *list, size_t nsorted)
{
	size_t bytes = list->words * sizeof(FieldWord);
	SetList rest = set_list_empty(list->words);

	if (nsorted == list->count)
		return;
	if (list->count - nsorted > nsorted / MERGED_SHARE)
	{
		set_list_sort(runtime, list);
		return;
	}
	for (size_t i = nsorted; i < list->count; i++)
		set_list_append(runtime, &rest, set_list_at(list, i));
	set_list_sort(runtime, &rest);
	for (size_t left = rest.count; left > 0; left--)
	{
		size_t place = count_before(list, nsorted, set_list_at(&rest, left - 1));

		memmove(set_list_at(list, place + left), set_list_at(list, place),
				(nsorted - place) * bytes);
		memcpy(set_list_at(list, place + left - 1), set_list_at(&rest, left - 1), bytes);
		spend(runtime, 50 + (nsorted - place) / 4);
		nsorted = place;
	}
	set_list_free(runtime, &rest);
}

ALWAYS_INLINE void
skip_common_sets(int words, SetListMerge *merge)
{
	const SetList *first = merge->first;
	const SetList *second = merge->second;
	size_t most = LESSER(first->count - merge->in_first, second->count - merge->in_second);
	size_t same = 0;

	while (same < most && set_equals(words, first->sets + (merge->in_first + same) * words,
									 second->sets + (merge->in_second + same) * words))
		same++;
	merge->in_first += same;
	merge->in_second += same;
}

/* Returns the next set that only one of the lists has, and tells which; NULL at their end. */
const FieldWord *
set_list_next_difference(SetListMerge *merge, bool *from_first)
{
	int words = merge->first->words;
	const FieldWord *a;
	const FieldWord *b;

	BY_WIDTH(skip_common_sets, words, merge);
	a = merge->in_first < merge->first->count ? set_list_at(merge->first, merge->in_first) : NULL;
	b = merge->in_second < merge->second->count ? set_list_at(merge->second, merge->in_second)
												: NULL;
	if (a == NULL && b == NULL)
		return NULL;
	*from_first = b == NULL || (a != NULL && sorts_before(words, a, b));
	merge->in_first += *from_first;
	merge->in_second += !*from_first;
	return *from_first ? a : b;
}

/*
 * For sets of one word.  No branch could foresee which are supersets, so this has none, and the
 * compiler can use any processor's vectors for it.
 */
static inline FieldWord
intersect_block(const FieldWord *sets, FieldWord set)
{
	FieldWord common = ~(FieldWord) 0;

	for (int i = 0; i < SETS_PER_BLOCK; i++)
	{
		FieldWord outside = set & ~sets[i];

		common &= sets[i] | -((outside | -outside) >> 63);
	}
	return common;
}

/* Returns how many sets it had to read. */
ALWAYS_INLINE size_t
intersect_supersets(int words, const SetList *list, const FieldWord *set, FieldWord *fields)
{
	size_t i = 0;

	for (; words == 1 && i + SETS_PER_BLOCK <= list->count; i += SETS_PER_BLOCK)
	{
		fields[0] &= intersect_block(list->sets + i, set[0]);
		if (fields[0] == 0)
			return i + SETS_PER_BLOCK;
	}
	for (; i < list->count; i++)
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
