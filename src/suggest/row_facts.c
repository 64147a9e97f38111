/*
 * row_facts.c
 *	  Something that is known of each value of a field, to be read for the rows in their order.
 *
 * Facts that do not fit in memory would cost a read for each row.  So they are joined to the rows
 * once, by sorting those by code and back.
 */
#include "compat.h"

#include "suggest/row_facts.h"

/* Facts are read at random if they take at most this part of the pager's room. */
#define RESIDENT_SHARE 8

typedef struct RowFact
{
	uint32 row;
	uint32 fact[2]; /* at first, the code */
} RowFact;

/* The result owns "by_code", which must be complete. */
RowFacts
row_facts_create(PagedArray *by_code, PagedArray *codes, Size nrows)
{
	Pager *pager = by_code->pager;
	Size size = by_code->element_size;
	RowFacts facts = {by_code, codes};
	PagedArray *records;
	RowFact record = {0};

	Assert(size <= sizeof(record.fact));
	if (by_code->flat != NULL || by_code->count * size <= pager_room(pager) / RESIDENT_SHARE)
		return facts;
	records = paged_array_create(pager, sizeof(RowFact), nrows);
	for (record.row = 0; record.row < nrows; record.row++)
	{
		record.fact[0] = paged_word(codes, record.row);
		*(RowFact *) paged_edit(records, record.row) = record;
	}
	records = paged_sort_roughly(records, 1, size);
	for (Size i = 0; i < nrows; i++)
	{
		record = *(const RowFact *) paged_get(records, i);
		memcpy(record.fact, paged_get(by_code, record.fact[0]), size);
		*(RowFact *) paged_edit(records, i) = record;
	}
	records = paged_sort_roughly(records, 0, size);
	facts.by_row = paged_array_create(pager, size, nrows);
	for (Size i = 0; i < nrows; i++)
	{
		record = *(const RowFact *) paged_get(records, i);
		memcpy(paged_edit(facts.by_row, record.row), record.fact, size);
	}
	paged_array_free(records);
	return facts;
}

void
row_facts_free(const RowFacts *facts)
{
	paged_array_free(facts->by_code);
	paged_array_free(facts->by_row);
}
