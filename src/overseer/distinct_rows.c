/*
 * distinct_rows.c
 *	  Counts the copies of each distinct row of each pane, in a fixed amount of memory.
 */
#include "compat.h"

#include "overseer/distinct_rows.h"
#include "support/scramble.h"

DistinctRows *
distinct_rows_create(Budget *budget)
{
	DistinctRows *distinct = budget_resize(budget, NULL, sizeof(DistinctRows));

	distinct->nrows = distinct->nwords = 0;
	memset(distinct->slots, 0, sizeof(distinct->slots));
	return distinct;
}

DistinctKey
distinct_key(int64 pane, const uint64 *words, int nwords)
{
	uint64 hash = scramble(~(uint64) pane);

	for (int i = 0; i < nwords; i++)
		hash += scramble(words[i] + 1);
	return (DistinctKey){pane, words, nwords, (uint32) scramble(hash)};
}

/* Returns the slot that has the key, or else the free one where it belongs. */
static uint16 *
find_slot(DistinctRows *distinct, const DistinctKey *key)
{
	for (uint32 at = key->hash;; at++)
	{
		uint16 *slot = &distinct->slots[at % lengthof(distinct->slots)];
		const DistinctKey *held = *slot != 0 ? &distinct->rows[*slot - 1].key : NULL;

		if (held == NULL ||
			(held->hash == key->hash && held->pane == key->pane && held->nwords == key->nwords &&
			 memcmp(held->words, key->words, key->nwords * sizeof(uint64)) == 0))
			return slot;
	}
}

/* Finds a row, or adds it with no copies.  Returns NULL if there is no room for that. */
DistinctRow *
distinct_rows_enter(DistinctRows *distinct, const DistinctKey *key)
{
	uint16 *slot = find_slot(distinct, key);
	DistinctRow *row;

	if (*slot != 0)
		return &distinct->rows[*slot - 1];
	if (distinct->nrows == MAX_DISTINCT_ROWS || distinct->nwords + key->nwords > MAX_DISTINCT_WORDS)
		return NULL;
	row = &distinct->rows[distinct->nrows++];
	*slot = (uint16) distinct->nrows;
	*row = (DistinctRow){*key};
	row->key.words =
		memmove(distinct->words + distinct->nwords, key->words, key->nwords * sizeof(uint64));
	distinct->nwords += key->nwords;
	return row;
}

/* Removes the rows of some panes, those with a greater hash, and those with no copies. */
void
distinct_rows_filter(DistinctRows *distinct, PaneRange dropped, uint32 greatest_hash)
{
	int nrows = distinct->nrows;

	distinct->nrows = distinct->nwords = 0;
	memset(distinct->slots, 0, sizeof(distinct->slots));
	for (int i = 0; i < nrows; i++)
	{
		DistinctRow old = distinct->rows[i];
		DistinctRow *kept;

		if (old.copies == 0 || old.key.hash > greatest_hash ||
			range_has_pane(dropped, old.key.pane))
			continue;
		kept = distinct_rows_enter(distinct, &old.key);
		kept->copies = old.copies;
		kept->tag = old.tag;
	}
}

/* Returns how full the table is, from 0 to 1, not counting the rows that have no copies. */
double
distinct_rows_load(const DistinctRows *distinct)
{
	double nrows = 0;
	double nwords = 0;

	for (const DistinctRow *row = distinct->rows; row < distinct->rows + distinct->nrows; row++)
	{
		nrows += row->copies != 0;
		nwords += row->copies != 0 ? row->key.nwords : 0;
	}
	return Max(nrows / MAX_DISTINCT_ROWS, nwords / MAX_DISTINCT_WORDS);
}
