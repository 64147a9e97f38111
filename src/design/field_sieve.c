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
	uint8 *rows;	   /* in the order of the table's fields; NULL if those are few */
	uint8 *ndiffering; /* of the pairs of rows, likewise */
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
			const Code *codes = table->columns.codes[lfirst_int(cell)];
			uint8 *column = sieve->rows + foreach_current_index(cell);

			for (Size row = start; row < end; row++)
				column[row * width] = (uint8) codes[row];
		}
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
	sieve->rows = runtime_zeroed(&table->runtime, (Size) table->columns.nrows + 1, sieve->width);
	sieve->ndiffering = runtime_zeroed(&table->runtime, 1, sieve->width);
	copy_rows(sieve);
	return sieve;
}

void
field_sieve_free(FieldSieve *sieve)
{
	runtime_free(&sieve->table->runtime, sieve->rows);
	runtime_free(&sieve->table->runtime, sieve->ndiffering);
	pfree(sieve);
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
		RowId row = clusters->rows[scramble(i + 1) % clusters->nrows];

		count_differences(sieve->ndiffering, sieve->rows + row * sieve->width,
						  sieve->rows + groups->partners[row] * sieve->width, sieve->width);
	}
	spend(&sieve->table->runtime, SIEVE_PAIRS * sieve->width / 8);

	share = Min(2 * max_removals / (double) clusters->nrows, 1);
	limit = (int) (share * SIEVE_PAIRS) + SIEVE_SLACK;
	foreach(cell, sieve->table->fields)
		if (sieve->ndiffering[foreach_current_index(cell)] <= limit)
			passed = lappend_int(passed, lfirst_int(cell));
	return passed;
}
