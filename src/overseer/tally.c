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

/* The weighted Jaccard similarity of the keys' shares of the rows.  Both must have rows. */
double
tally_similarity(const Tally *a, const Tally *b)
{
	double least = 0;
	double most = 0;

	for (int i = 0, j = 0; i < a->size || j < b->size;)
	{
		uint64 key = Min(i < a->size ? a->entries[i].key : PG_UINT64_MAX,
						 j < b->size ? b->entries[j].key : PG_UINT64_MAX);
		double left = i < a->size && a->entries[i].key == key ? a->entries[i++].count : 0;
		double right = j < b->size && b->entries[j].key == key ? b->entries[j++].count : 0;

		left *= b->rows;
		right *= a->rows;
		least += Min(left, right);
		most += Max(left, right);
	}
	return most > 0 ? least / most : 1;
}

/* Fit for pane_map_drop. */
void
tally_empty(void *tally)
{
	if (((Tally *) tally)->entries != NULL)
		pfree(((Tally *) tally)->entries);
	*(Tally *) tally = (Tally){0};
}
