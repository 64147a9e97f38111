/*
 * bag.c
 *	  Counts the copies of each distinct row of each pane, in a fixed amount of memory.
 */
#include "compat.h"

#include "overseer/bag.h"

Bag *
bag_create(Budget *budget)
{
	Bag *bag = budget_resize(budget, NULL, sizeof(Bag));

	bag->nrows = bag->nwords = 0;
	memset(bag->slots, 0, sizeof(bag->slots));
	return bag;
}

BagKey
bag_key(int64 pane, const uint64 *words, int nwords)
{
	uint64 hash = scramble(~(uint64) pane);

	for (int i = 0; i < nwords; i++)
		hash += scramble(words[i] + 1);
	return (BagKey){pane, words, nwords, (uint32) scramble(hash)};
}

/* The slot that has the key, or else the free one where it belongs. */
static uint16 *
find_slot(Bag *bag, const BagKey *key)
{
	for (uint32 at = key->hash;; at++)
	{
		uint16 *slot = &bag->slots[at % lengthof(bag->slots)];
		const BagKey *held = *slot != 0 ? &bag->rows[*slot - 1].key : NULL;

		if (held == NULL ||
			(held->hash == key->hash && held->pane == key->pane && held->nwords == key->nwords &&
			 memcmp(held->words, key->words, key->nwords * sizeof(uint64)) == 0))
			return slot;
	}
}

/* Finds a row, or adds it with no copies.  Returns NULL if there is no room for that. */
BagRow *
bag_enter(Bag *bag, const BagKey *key)
{
	uint16 *slot = find_slot(bag, key);
	BagRow *row;

	if (*slot != 0)
		return &bag->rows[*slot - 1];
	if (bag->nrows == BAG_ROWS || bag->nwords + key->nwords > BAG_WORDS)
		return NULL;
	row = &bag->rows[bag->nrows++];
	*slot = (uint16) bag->nrows;
	*row = (BagRow){*key};
	row->key.words = memmove(bag->words + bag->nwords, key->words, key->nwords * sizeof(uint64));
	bag->nwords += key->nwords;
	return row;
}

/* Removes the rows of some panes, those with a greater hash, and those with no copies. */
void
bag_sift(Bag *bag, PaneRange dropped, uint32 greatest_hash)
{
	int nrows = bag->nrows;

	bag->nrows = bag->nwords = 0;
	memset(bag->slots, 0, sizeof(bag->slots));
	for (int i = 0; i < nrows; i++)
	{
		BagRow old = bag->rows[i];
		BagRow *kept;

		if (old.copies == 0 || old.key.hash > greatest_hash ||
			range_has_pane(dropped, old.key.pane))
			continue;
		kept = bag_enter(bag, &old.key);
		kept->copies = old.copies;
		kept->tag = old.tag;
	}
}

/* How full it would be after sifting, from 0 to 1. */
double
bag_load(const Bag *bag)
{
	double nrows = 0;
	double nwords = 0;

	for (const BagRow *row = bag->rows; row < bag->rows + bag->nrows; row++)
	{
		nrows += row->copies != 0;
		nwords += row->copies != 0 ? row->key.nwords : 0;
	}
	return Max(nrows / BAG_ROWS, nwords / BAG_WORDS);
}
