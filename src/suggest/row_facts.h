/*
 * row_facts.h
 *	  Something that is known of each value of a field, to be read for the rows in their order.
 */
#ifndef COD3_ROW_FACTS_H
#define COD3_ROW_FACTS_H

#include "spill/paged_sort.h"

typedef struct RowFacts
{
	PagedArray *by_code; /* elements of at most eight bytes */
	PagedArray *codes;	 /* by row */
	PagedArray *by_row;	 /* NULL if "by_code" is small enough to be read at random */
} RowFacts;

extern RowFacts row_facts_create(PagedArray *by_code, PagedArray *codes, Size nrows);
extern void row_facts_free(const RowFacts *facts);

/* The pointer is good until the next use of a paged array. */
static inline const void *
fact_in_row(const RowFacts *facts, Size row)
{
	return facts->by_row != NULL ? paged_get(facts->by_row, row)
								 : paged_get(facts->by_code, paged_word(facts->codes, row));
}

#endif
