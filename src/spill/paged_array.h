/*
 * paged_array.h
 *	  An array that is plain memory while that lasts, and else pages of a temporary file.
 *
 * A pointer to an element is good only until the next use of any array of the same pager.
 */
#ifndef COD3_PAGED_ARRAY_H
#define COD3_PAGED_ARRAY_H

#include "spill/pager.h"

/* Loops copy so many words at a time to the stack. */
#define PAGED_BLOCK 1024

typedef struct PagedArray
{
	Size count;
	Size element_size;
	char *flat; /* all the elements, or NULL if they are in pages */
	int shift;	/* a page has 2 to this power of them */
	PageFile pages;
	Size capacity;
	Pager *pager;
} PagedArray;

extern PagedArray *paged_array_create(Pager *pager, Size element_size, Size count);
extern PagedArray *paged_array_copy(Pager *pager, PagedArray *array, Size count);
extern void paged_array_resize(PagedArray *array, Size count);
extern void paged_array_leave_memory(PagedArray *array);
extern void paged_array_clear(PagedArray *array);
extern void paged_array_free(PagedArray *array);
extern void paged_read(PagedArray *array, Size from, Size count, void *elements);
extern void paged_write(PagedArray *array, Size from, Size count, const void *elements);

static pg_attribute_always_inline char *
paged_element(PagedArray *array, Size index, Size size, PageEntry flags)
{
	PageEntry entry;

	Assert(index < array->count && size == array->element_size);
	if (array->flat != NULL)
		return array->flat + index * size;
	entry = array->pages.entries[index >> array->shift];
	if (unlikely((entry & flags) != flags))
		entry = pager_fetch(array->pager, &array->pages, index >> array->shift, flags);
	return (char *) (entry & ~(PageEntry) PAGE_FLAGS) +
		   (index & (((Size) 1 << array->shift) - 1)) * size;
}

static inline const void *
paged_get(PagedArray *array, Size index)
{
	return paged_element(array, index, array->element_size, PAGE_USED);
}

static inline void *
paged_edit(PagedArray *array, Size index)
{
	return paged_element(array, index, array->element_size, PAGE_FLAGS);
}

/* Adds an element of zeros. */
static inline void *
paged_append(PagedArray *array)
{
	if (array->count < array->capacity)
		array->count++;
	else
		paged_array_resize(array, array->count + 1);
	return paged_edit(array, array->count - 1);
}

/* The rest are for arrays of uint32, and of bool. */
static inline uint32
paged_word(PagedArray *array, Size index)
{
	return *(const uint32 *) paged_element(array, index, sizeof(uint32), PAGE_USED);
}

static inline void
paged_set_word(PagedArray *array, Size index, uint32 word)
{
	*(uint32 *) paged_element(array, index, sizeof(uint32), PAGE_FLAGS) = word;
}

static inline void
paged_add(PagedArray *array, Size index, int64 change)
{
	*(uint32 *) paged_element(array, index, sizeof(uint32), PAGE_FLAGS) += (uint32) change;
}

static inline void
paged_append_word(PagedArray *array, uint32 word)
{
	*(uint32 *) paged_append(array) = word;
}

static inline bool
paged_flag(PagedArray *array, Size index)
{
	return *(const bool *) paged_element(array, index, sizeof(bool), PAGE_USED);
}

static inline void
paged_set_flag(PagedArray *array, Size index, bool flag)
{
	*(bool *) paged_element(array, index, sizeof(bool), PAGE_FLAGS) = flag;
}

#endif
