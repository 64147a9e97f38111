/*
 * field_sieve.c
 *	  Dismisses at once most of the fields of a wide table that a key does not determine.
 *
 * Trying each key on each field takes time in the square of the fields, and every cell that it
 * reads is in another part of memory.  So the last byte of each code is kept here row by row, where
 * two rows are compared in many fields with one instruction.  Bytes that differ prove that the
 * values do.  Bytes that agree by accident only let a field pass on to the exact test.
 */
#include "compat.h"

#include "design/field_sieve.h"
#include "support/scramble.h"

/* A compiler vectorizes a loop of a fixed length even at -O2.  Rows are padded to a multiple. */
#define BLOCK 64

StaticAssertDecl(SIEVE_PAIRS <= PG_UINT8_MAX, "a byte must hold a count of pairs");

struct FieldSieve
{
	EntityTable *table;
	Size width;		   /* of a row, in bytes */
	PagedArray *rows;  /* bytes, in the order of the table's fields; NULL if those are few */
	uint8 *ndiffering; /* of the pairs of rows, likewise */
	uint8 *block;	   /* room for BLOCK rows */
};

/* A few rows are filled at a time, so that they stay in the processor's cache. */
static void
copy_rows(FieldSieve *sieve)
{
	EntityTable *table = sieve->table;
	Size nrows = table->columns.nrows;
	Size width = sieve->width;
	ListCell *cell;

	for (Size start = 0; start < nrows; start += BLOCK)
	{
		Size end = Min(start + BLOCK, nrows);

		foreach(cell, table->fields)
		{
			uint8 *column = sieve->block + foreach_current_index(cell);
			Code codes[BLOCK];

			paged_read(table->columns.arrays[lfirst_int(cell)], start, end - start, codes);
			for (Size i = 0; i < end - start; i++)
				column[i * width] = (uint8) codes[i];
		}
		paged_write(sieve->rows, start * width, (end - start) * width, sieve->block);
		spend(&table->runtime, BLOCK * width);
	}
}

FieldSieve *
field_sieve_create(EntityTable *table)
{
	FieldSieve *sieve = palloc(sizeof(FieldSieve));

	*sieve = (FieldSieve){table, TYPEALIGN(BLOCK, list_length(table->fields))};
	if (list_length(table->fields) < MIN_SIEVED_FIELDS)
		return sieve;
	sieve->rows = paged_array_create(table->pager, 1, table->columns.nrows * sieve->width);
	sieve->block = runtime_zeroed(&table->runtime, BLOCK, sieve->width);
	sieve->ndiffering = runtime_zeroed(&table->runtime, 1, sieve->width);
	copy_rows(sieve);
	return sieve;
}

void
field_sieve_free(FieldSieve *sieve)
{
	paged_array_free(sieve->rows);
	runtime_free(&sieve->table->runtime, sieve->block);
	runtime_free(&sieve->table->runtime, sieve->ndiffering);
	pfree(sieve);
}

/* A row that is in pages is copied to the given place in the block. */
static const uint8 *
read_row(FieldSieve *sieve, RowId row, int place)
{
	uint8 *copy = sieve->block + place * sieve->width;

	if (sieve->rows->flat != NULL)
		return (const uint8 *) sieve->rows->flat + row * sieve->width;
	paged_read(sieve->rows, row * sieve->width, sieve->width, copy);
	return copy;
}

static void
count_differences(uint8 *restrict counts, const uint8 *restrict a, const uint8 *restrict b,
				  Size width)
{
	for (Size start = 0; start < width; start += BLOCK)
		for (Size i = 0; i < BLOCK; i++)
			counts[start + i] += a[start + i] != b[start + i];
}

/*
 * Returns a new list of the fields that the key may determine with so many removals.
 *
 * Each row of a group is the partner of one other, so a removal accounts for two differing pairs at
 * most.  The pairs are scattered, and not evenly spaced, so that no period in the dirt can mislead.
 */
List *
field_sieve_pass(FieldSieve *sieve, const KeyGroups *groups, double max_removals)
{
	const Clusters *clusters = &groups->clusters;
	List *passed = NIL;
	double share;
	int limit;
	ListCell *cell;

	if (sieve->rows == NULL || clusters->nrows == 0)
		return list_copy(sieve->table->fields);
	memset(sieve->ndiffering, 0, sieve->width);
	for (int i = 0; i < SIEVE_PAIRS; i++)
	{
		Size place = scramble(i + 1) % clusters->nrows;

		count_differences(sieve->ndiffering, read_row(sieve, clusters_row(clusters, place), 0),
						  read_row(sieve, key_groups_partner(groups, place), 1), sieve->width);
	}
	spend(&sieve->table->runtime, SIEVE_PAIRS * sieve->width / 8);

	share = Min(2 * max_removals / (double) clusters->nrows, 1);
	limit = (int) (share * SIEVE_PAIRS) + SIEVE_SLACK;
	foreach(cell, sieve->table->fields)
		if (sieve->ndiffering[foreach_current_index(cell)] <= limit)
			passed = lappend_int(passed, lfirst_int(cell));
	return passed;
}
