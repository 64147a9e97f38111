/*
 * sparse_counts.c
 *	  Counts rows, and how many of them have each key, where only a few of many keys occur.
 */
#include "compat.h"

#include "overseer/sparse_counts.h"

/* Returns the position of the first entry at or after a key, searching from "low" on. */
static inline int
seek(const SparseCounts *counts, int low, uint64 key)
{
	int high = counts->size;

	if (low < high && counts->entries[low].key >= key)
		return low;
	while (low < high)
	{
		int middle = (low + high) / 2;

		if (counts->entries[middle].key < key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void
insert_key(MemoryContext context, SparseCounts *counts, int at, uint64 key)
{
	if (counts->size == counts->capacity)
	{
		counts->capacity = Max(16, counts->capacity * 2);
		counts->entries = counts->entries != NULL
							  ? repalloc(counts->entries, counts->capacity * sizeof(SparseCount))
							  : MemoryContextAlloc(context, counts->capacity * sizeof(SparseCount));
	}
	memmove(counts->entries + at + 1, counts->entries + at,
			(counts->size++ - at) * sizeof(SparseCount));
	counts->entries[at] = (SparseCount){key, 0};
}

/* Returns where to look for a greater key. */
static inline int
add_count(MemoryContext context, SparseCounts *counts, int from, SparseCount entry)
{
	int at = seek(counts, from, entry.key);

	if (at == counts->size || counts->entries[at].key != entry.key)
		insert_key(context, counts, at, entry.key);
	counts->entries[at].count += entry.count;
	return at + 1;
}

/* Adds copies of a row that has these keys, which must be in ascending order. */
void
counts_add_row(MemoryContext context, SparseCounts *counts, const uint64 *keys, int nkeys,
			   int64 copies)
{
	int at = 0;

	counts->rows += copies;
	for (int i = 0; i < nkeys; i++)
	{
		Assert(i == 0 || keys[i - 1] < keys[i]);
		at = add_count(context, counts, at, (SparseCount){keys[i], copies});
	}
}

void
counts_add(MemoryContext context, SparseCounts *counts, const SparseCounts *other)
{
	int at = 0;

	counts->rows += other->rows;
	foreach_count(entry, other)
		if (entry->count != 0)
			at = add_count(context, counts, at, *entry);
}

int64
counts_get(const SparseCounts *counts, uint64 key)
{
	int at = seek(counts, 0, key);

	return at < counts->size && counts->entries[at].key == key ? counts->entries[at].count : 0;
}

/*
 * Returns the weighted Jaccard similarity between the keys' shares of the rows and other weights,
 * which are given by key and as their sum.
 */
double
counts_similarity(const SparseCounts *counts, const double *weights, double total_weight)
{
	double scale = 1.0 / Max(counts->rows, 1);
	double shared = 0;
	int64 total = 0;

	foreach_count(entry, counts)
	{
		double share = entry->count * scale;

		shared += Min(share, weights[entry->key]);
		total += entry->count;
	}
	return weighted_jaccard(shared, total * scale, total_weight);
}

/* Frees the entries.  Its argument is untyped so that pane_map_drop can call it. */
void
counts_empty(void *counts)
{
	if (((SparseCounts *) counts)->entries != NULL)
		pfree(((SparseCounts *) counts)->entries);
	*(SparseCounts *) counts = (SparseCounts){0};
}
