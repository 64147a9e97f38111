/*
 * paged_sort.h
 *	  Sorts a paged array, and with that uses one at random however large it is.
 */
#ifndef COD3_PAGED_SORT_H
#define COD3_PAGED_SORT_H

#include "spill/paged_array.h"

/* The elements are records of uint32.  Each returns the array that takes the place of its own. */
extern PagedArray *paged_sort(PagedArray *records, int word);
extern PagedArray *paged_sort_roughly(PagedArray *records, int word, Size bytes_per_key);

/* These are for arrays of uint32. */
extern PagedArray *paged_gather(PagedArray *words, PagedArray *indexes, Size from, Size count);
extern void paged_count(PagedArray *counts, PagedArray *indexes, Size count);

typedef struct WordPair
{
	uint32 key;
	uint32 value;
} WordPair;

static inline void
paged_append_pair(PagedArray *pairs, uint32 key, uint32 value)
{
	*(WordPair *) paged_append(pairs) = (WordPair){key, value};
}

static inline WordPair
paged_pair(PagedArray *pairs, Size index)
{
	return *(const WordPair *) paged_element(pairs, index, sizeof(WordPair), PAGE_USED);
}

extern void paged_scatter(PagedArray *words, PagedArray *pairs);

#endif
