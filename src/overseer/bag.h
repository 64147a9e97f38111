/*
 * bag.h
 *	  Counts the copies of each distinct row of each pane, in a fixed amount of memory.
 */
#ifndef COD3_BAG_H
#define COD3_BAG_H

#include "overseer/pane_map.h"
#include "support/budget.h"

#define BAG_ROWS 8192
#define BAG_WORDS (BAG_ROWS * 32)

/* A row here is any sequence of words. */
typedef struct BagKey
{
	int64 pane;
	const uint64 *words;
	int nwords;
	uint32 hash;
} BagKey;

typedef struct BagRow
{
	BagKey key;
	int64 copies;
	void *tag; /* the caller's */
} BagRow;

typedef struct Bag
{
	int nrows;
	int nwords;
	BagRow rows[BAG_ROWS];
	uint16 slots[BAG_ROWS * 2]; /* one more than a row's position, or 0 */
	uint64 words[BAG_WORDS];
} Bag;

extern Bag *bag_create(Budget *budget);
extern BagKey bag_key(int64 pane, const uint64 *words, int nwords);
extern BagRow *bag_enter(Bag *bag, const BagKey *key);
extern void bag_sift(Bag *bag, PaneRange dropped, uint32 greatest_hash);
extern double bag_load(const Bag *bag);

/* A bijection whose every output bit depends on every input bit: SplitMix64's. */
static inline uint64
scramble(uint64 word)
{
	word = (word ^ (word >> 30)) * UINT64CONST(0xBF58476D1CE4E5B9);
	word = (word ^ (word >> 27)) * UINT64CONST(0x94D049BB133111EB);
	return word ^ (word >> 31);
}

#endif
