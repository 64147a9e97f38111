/*
 * tally.h
 *	  Additive counts for a few of many keys.
 */
#ifndef COD3_TALLY_H
#define COD3_TALLY_H

typedef struct TallyEntry
{
	uint64 key;
	int64 count; /* may have fallen to 0 */
} TallyEntry;

/* All zero is an empty tally. */
typedef struct Tally
{
	int64 rows;
	int size;
	int capacity;
	TallyEntry *entries; /* in the order of their keys */
} Tally;

extern void tally_add_row(MemoryContext context, Tally *tally, const uint64 *keys, int nkeys,
						  int64 copies);
extern void tally_add(MemoryContext context, Tally *tally, const Tally *other);
extern int64 tally_count(const Tally *tally, uint64 key);
extern double tally_similarity(const Tally *tally, const double *weights, double total_weight);
extern void tally_empty(void *tally);

/* Weighted Jaccard, from the sum of the lesser weights and the sums of each side's. */
static inline double
weighted_jaccard(double shared, double mass, double other_mass)
{
	return mass + other_mass > 0 ? shared / (mass + other_mass - shared) : 1;
}

#define foreach_count(entry, tally) \
	for (const TallyEntry *entry = (tally)->entries; entry < (tally)->entries + (tally)->size; \
		 entry++)

#endif
