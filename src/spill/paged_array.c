/*
 * paged_array.c
 *	  An array that is plain memory while that lasts, and else pages of a temporary file.
 *
 * Using it in order, or at a few places that each move in order, costs about what memory does.
 * Using it at random costs a read for each element once it is larger than the pager's room, so
 * such work goes through paged_sort.c.
 */
#include "compat.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "spill/paged_array.h"

/* Once pages are in use, an array stays plain only up to this part of the memory limit. */
#define FLAT_SHARE 64

#define BYTES_PER_POLL ((Size) 1 << 20)

static bool
may_stay_flat(Pager *pager, Size bytes)
{
	if (!pager->may_page || bytes <= pager->page_size / 4)
		return true;
	return (!pager->is_paging || bytes <= budget_limit(pager->budget) / FLAT_SHARE) &&
		   pager_make_room(pager, bytes);
}

static void
grow_flat(PagedArray *array, Size capacity)
{
	Size end = capacity * array->element_size;

	array->flat = budget_resize(array->pager->budget, array->flat, Max(end, 1));
	for (Size at = array->capacity * array->element_size; at < end; at += BYTES_PER_POLL)
	{
		if (end - at > BYTES_PER_POLL)
			budget_poll(array->pager->budget);
		memset(array->flat + at, 0, Min(end - at, BYTES_PER_POLL));
	}
	array->capacity = capacity;
}

static void
grow_pages(PagedArray *array, Size count)
{
	Pager *pager = array->pager;
	char *flat = array->flat;

	if (array->element_size > pager->page_size)
		budget_check(pager->budget, SIZE_MAX);
	array->shift = pg_leftmost_one_pos64(pager->page_size / array->element_size);
	pager_extend(pager, &array->pages, (count >> array->shift) + 1);
	array->capacity = array->pages.npages << array->shift;
	array->flat = NULL;
	if (flat != NULL)
	{
		paged_write(array, 0, array->count, flat);
		pfree(flat);
	}
}

/* It only grows, and the new elements are zeros. */
void
paged_array_resize(PagedArray *array, Size count)
{
	Size capacity = Max(count, array->capacity + array->capacity / 2 + 8);

	if (count > array->capacity)
	{
		if (array->pages.npages == 0 &&
			may_stay_flat(array->pager, mul_size(capacity, array->element_size)))
			grow_flat(array, capacity);
		else
			grow_pages(array, count);
	}
	array->count = Max(array->count, count);
}

/* The elements are zeros.  The array is freed with the pager at the latest. */
PagedArray *
paged_array_create(Pager *pager, Size element_size, Size count)
{
	PagedArray *array = budget_resize(pager->budget, NULL, sizeof(PagedArray));

	*array = (PagedArray){.element_size = element_size, .pager = pager};
	paged_array_resize(array, count);
	return array;
}

/* Copies its first elements. */
PagedArray *
paged_array_copy(Pager *pager, PagedArray *array, Size count)
{
	PagedArray *copy = paged_array_create(pager, array->element_size, count);
	uint32 block[PAGED_BLOCK];
	Size step = sizeof(block) / array->element_size;

	Assert(step > 0);
	for (Size at = 0; at < count; at += step)
	{
		CHECK_FOR_INTERRUPTS();
		paged_read(array, at, Min(step, count - at), block);
		paged_write(copy, at, Min(step, count - at), block);
	}
	return copy;
}

/* Moves it to pages, which can make way for other work.  Its pager must have files. */
void
paged_array_leave_memory(PagedArray *array)
{
	if (array->flat != NULL)
		grow_pages(array, array->count);
}

/* Leaves it with no elements. */
void
paged_array_clear(PagedArray *array)
{
	pager_drop(array->pager, &array->pages);
	array->flat = budget_resize(array->pager->budget, array->flat, 0);
	array->count = array->capacity = 0;
}

/* It may be NULL. */
void
paged_array_free(PagedArray *array)
{
	if (array == NULL)
		return;
	paged_array_clear(array);
	pfree(array);
}

/* How many of so many elements lie together in memory. */
static inline Size
run_length(const PagedArray *array, Size from, Size count)
{
	return array->flat != NULL ? count
							   : Min(count, (((from >> array->shift) + 1) << array->shift) - from);
}

void
paged_read(PagedArray *array, Size from, Size count, void *elements)
{
	Assert(from + count <= array->count);
	for (Size done = 0, run; done < count; done += run)
	{
		run = run_length(array, from + done, count - done);
		memcpy((char *) elements + done * array->element_size, paged_get(array, from + done),
			   run * array->element_size);
	}
}

/* The array grows if it must. */
void
paged_write(PagedArray *array, Size from, Size count, const void *elements)
{
	if (from + count > array->count)
		paged_array_resize(array, from + count);
	for (Size done = 0, run; done < count; done += run)
	{
		run = run_length(array, from + done, count - done);
		memcpy(paged_edit(array, from + done), (const char *) elements + done * array->element_size,
			   run * array->element_size);
	}
}
