/*
 * tally.c
 *	  Additive counts for a few of many keys.
 */
#include "compat.h"

#include "overseer/tally.h"

/* The position of the first entry at or after a key, which is known not to be before "low". */
static inline int
seek(const Tally *tally, int low, uint64 key)
{
	int high = tally->size;

	if (low < high && tally->entries[low].key >= key)
		return low;
	while (low < high)
	{
		int middle = (low + high) / 2;

		if (tally->entries[middle].key < key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void
insert_key(MemoryContext context, Tally *tally, int at, uint64 key)
{
	if (tally->size == tally->capacity)
	{
		tally->capacity = Max(16, tally->capacity * 2);
		tally->entries = tally->entries != NULL
							 ? repalloc(tally->entries, tally->capacity * sizeof(TallyEntry))
							 : MemoryContextAlloc(context, tally->capacity * sizeof(TallyEntry));
	}
	memmove(tally->entries + at + 1, tally->entries + at,
			(tally->size++ - at) * sizeof(TallyEntry));
	tally->entries[at] = (TallyEntry){key, 0};
}

/* Returns where to look for a greater key. */
static inline int
add_count(MemoryContext context, Tally *tally, int from, TallyEntry entry)
{
	int at = seek(tally, from, entry.key);

	if (at == tally->size || tally->entries[at].key != entry.key)
		insert_key(context, tally, at, entry.key);
	tally->entries[at].count += entry.count;
	return at + 1;
}

/* The keys must be in ascending order. */
void
tally_add_row(MemoryContext context, Tally *tally, const uint64 *keys, int nkeys, int64 copies)
{
	int at = 0;

	tally->rows += copies;
	for (int i = 0; i < nkeys; i++)
		at = add_count(context, tally, at, (TallyEntry){keys[i], copies});
}

void
tally_add(MemoryContext context, Tally *tally, const Tally *other)
{
	int at = 0;

	tally->rows += other->rows;
	foreach_count(entry, other)
		if (entry->count != 0)
			at = add_count(context, tally, at, *entry);
}

int64
tally_count(const Tally *tally, uint64 key)
{
	int at = seek(tally, 0, key);

	return at < tally->size && tally->entries[at].key == key ? tally->entries[at].count : 0;
}

/* Compares the keys' shares of the rows with other weights, given by key and as their sum. */
double
tally_similarity(const Tally *tally, const double *weights, double total_weight)
{
	double scale = 1.0 / Max(tally->rows, 1);
	double shared = 0;
	int64 total = 0;

	foreach_count(entry, tally)
	{
		double share = entry->count * scale;

		shared += Min(share, weights[entry->key]);
		total += entry->count;
	}
	return weighted_jaccard(shared, total * scale, total_weight);
}

/* Fit for pane_map_drop. */
void
tally_empty(void *tally)
{
	if (((Tally *) tally)->entries != NULL)
		pfree(((Tally *) tally)->entries);
	*(Tally *) tally = (Tally){0};
}
