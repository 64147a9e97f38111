/*
 * sparse_counts.h
 *	  Counts rows, and how many of them have each key, where only a few of many keys occur.
 */
#ifndef COD3_SPARSE_COUNTS_H
#define COD3_SPARSE_COUNTS_H

typedef struct SparseCount
{
	uint64 key;
	int64 count; /* may have fallen to 0 */
} SparseCount;

/* A struct that is all zero has counted nothing. */
typedef struct SparseCounts
{
	int64 rows;
	int size;
	int capacity;
	SparseCount *entries; /* in the order of their keys */
} SparseCounts;

extern void counts_add_row(MemoryContext context, SparseCounts *counts, const uint64 *keys,
						   int nkeys, int64 copies);
extern void counts_add(MemoryContext context, SparseCounts *counts, const SparseCounts *other);
extern int64 counts_get(const SparseCounts *counts, uint64 key);
extern double counts_similarity(const SparseCounts *counts, const double *weights,
								double total_weight);
extern void counts_empty(void *counts);

/* Computes weighted Jaccard similarity from the sum of the lesser weights, and each side's sum. */
static inline double
weighted_jaccard(double shared, double mass, double other_mass)
{
	return mass + other_mass > 0 ? shared / (mass + other_mass - shared) : 1;
}

#define foreach_count(entry, counts) \
	for (const SparseCount *entry = (counts)->entries; entry < (counts)->entries + (counts)->size; \
		 entry++)

#endif
