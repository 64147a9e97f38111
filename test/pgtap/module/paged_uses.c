/*
 * paged_uses.c
 *	  Lets a test sort, gather and count in paged arrays, under the least limit on memory.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "fmgr.h"
#include "utils/array.h"

#include "settings.h"
#include "spill/paged_sort.h"

SQL_FUNCTION(paged_order_of);
SQL_FUNCTION(paged_gather_of);
SQL_FUNCTION(paged_counts_of);

/* This module's copy of the settings does not follow the session's. */
static Pager *
small_pager(void)
{
	cod3_max_memory = 256;
	return pager_create(budget_for_call());
}

static PagedArray *
words_of(Pager *pager, ArrayType *array)
{
	PagedArray *words = paged_array_create(pager, sizeof(uint32), 0);

	paged_write(words, 0, ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)), ARR_DATA_PTR(array));
	return words;
}

/* Returns the last word of each element, and frees the array with its pager. */
static Datum
result_of(PagedArray *records)
{
	int count = (int) records->count;
	Datum *values = palloc(count * sizeof(Datum));

	for (int i = 0; i < count; i++)
		values[i] = UInt32GetDatum(
			((const uint32 *) paged_get(records, i))[records->element_size / sizeof(uint32) - 1]);
	budget_release(records->pager->budget);
	PG_RETURN_ARRAYTYPE_P(construct_array(values, count, INT4OID, 4, true, TYPALIGN_INT));
}

/* The places of some keys, from 1, in the keys' order. */
Datum
paged_order_of(PG_FUNCTION_ARGS)
{
	Pager *pager = small_pager();
	PagedArray *keys = words_of(pager, PG_GETARG_ARRAYTYPE_P(0));
	PagedArray *pairs = paged_array_create(pager, sizeof(WordPair), 0);

	for (uint32 i = 0; i < keys->count; i++)
		paged_append_pair(pairs, paged_word(keys, i), i + 1);
	return result_of(paged_sort(pairs, 0));
}

Datum
paged_gather_of(PG_FUNCTION_ARGS)
{
	Pager *pager = small_pager();
	PagedArray *words = words_of(pager, PG_GETARG_ARRAYTYPE_P(0));
	PagedArray *indexes = words_of(pager, PG_GETARG_ARRAYTYPE_P(1));

	return result_of(paged_gather(words, indexes, 0, indexes->count));
}

/* The indexes must be below the second argument. */
Datum
paged_counts_of(PG_FUNCTION_ARGS)
{
	Pager *pager = small_pager();
	PagedArray *indexes = words_of(pager, PG_GETARG_ARRAYTYPE_P(0));
	PagedArray *counts = paged_array_create(pager, sizeof(uint32), PG_GETARG_INT32(1));

	paged_count(counts, indexes, indexes->count);
	return result_of(counts);
}
