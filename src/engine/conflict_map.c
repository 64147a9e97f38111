/*
 * conflict_map.c
 *	  Counts the rows to remove for some clusters to agree on a field.
 *
 * Most clusters are tiny, and a loop over each would cost a mispredicted branch.  So a first pass
 * ignores the clusters, and compares each row with the one before it.  Neighbours that differ
 * within a cluster cannot both stay, and so pairs of them with no row in common are a lower bound.
 * That refutes most rules.  For the others a second pass counts exactly, but only in the clusters
 * that have such a pair, and a run of equal values at a time.
 */
#include "conflict_map.h"

#include <string.h>

#define EVEN_BITS UINT64_C(0x5555555555555555)

/* The clusters must stay as they are while the map is used. */
void
conflict_map_load(Splitter *splitter, ConflictMap *map, const Clusters *clusters)
{
	Runtime *runtime = splitter->runtime;
	size_t nwords = clusters->nrows / 64 + 1;

	map->clusters = clusters;
	if (splitter->store != NULL)
		return;
	map->begins =
		runtime_reserve(runtime, map->begins, &map->begins_capacity, nwords, sizeof(uint64_t));
	map->changes =
		runtime_reserve(runtime, map->changes, &map->changes_capacity, nwords, sizeof(uint64_t));
	memset(map->begins, 0, nwords * sizeof(uint64_t));
	map->begins[0] = 1;
	for (size_t done = 0; done < clusters->count; done += WORK_PIECE)
	{
		size_t stop = LESSER(done + WORK_PIECE, clusters->count);
		uint64_t *begins = map->begins;
		const uint32_t *ends = clusters->ends;

		for (size_t i = done; i < stop; i++)
			begins[ends[i] / 64] |= UINT64_C(1) << ends[i] % 64;
		spend(runtime, stop - done);
	}
}

void
conflict_map_free(Splitter *splitter, ConflictMap *map)
{
	runtime_free(splitter->runtime, map->begins);
	runtime_free(splitter->runtime, map->changes);
}

/* Sets a bit for each of up to 64 rows that does not equal the one before it. */
ALWAYS_INLINE uint64_t
compare_neighbours(bool distinct_nulls, const Code *codes, const RowId *rows, int count,
				   Code before)
{
	Code later = codes[rows[count - 1]];
	uint64_t bits = 0;

#pragma GCC unroll 8
	for (int i = count - 2; i >= 0; i--)
	{
		Code code = codes[rows[i]];

		bits = 2 * bits + ((code != later) | (distinct_nulls && code == NULL_CODE));
		later = code;
	}
	return 2 * bits + ((before != later) | (distinct_nulls && before == NULL_CODE));
}

/* Counts changes that have no row in common: every other one of each run of bits. */
static inline size_t
count_disjoint(uint64_t changes)
{
	/* The first bit shares a row with the last of the word before. */
	uint64_t own = changes & ~UINT64_C(1);
	uint64_t even_runs = own & ~(own + (own & ~(own << 1) & EVEN_BITS));

	return __builtin_popcountll((even_runs & EVEN_BITS) | (own & ~even_runs & ~EVEN_BITS));
}

/* The first pass.  It returns the lower bound, and stops short if that passes the limit. */
ALWAYS_INLINE size_t
find_changes(bool distinct_nulls, Runtime *runtime, ConflictMap *map, const Code *codes,
			 size_t limit)
{
	const RowId *rows = map->clusters->rows;
	size_t nrows = map->clusters->nrows;
	size_t least = 0;

	map->changes[nrows / 64] = 0;
	for (size_t at = 0; at < nrows && least <= limit; at += 64)
	{
		Code before = codes[rows[at - (at > 0)]];
		uint64_t bits =
			nrows - at >= 64
				? compare_neighbours(distinct_nulls, codes, rows + at, 64, before)
				: compare_neighbours(distinct_nulls, codes, rows + at, (int) (nrows - at), before);

		map->changes[at / 64] = bits & ~map->begins[at / 64];
		least += count_disjoint(map->changes[at / 64]);
		spend(runtime, 48);
	}
	return least;
}

/* Returns the first place after "at" that has its bit set, or "end" if none before that has. */
static inline size_t
next_bit(const uint64_t *bits, size_t at, size_t end)
{
	size_t word = at / 64;
	uint64_t later = bits[word] & ~UINT64_C(1) << at % 64;

	while (later == 0)
	{
		if (++word > end / 64)
			return end;
		later = bits[word];
	}
	return LESSER(word * 64 + __builtin_ctzll(later), end);
}

static inline size_t
start_of_cluster(const ConflictMap *map, size_t at)
{
	size_t word = at / 64;
	uint64_t earlier = map->begins[word] & UINT64_MAX >> (63 - at % 64);

	while (earlier == 0)
		earlier = map->begins[--word];
	return word * 64 + 63 - __builtin_clzll(earlier);
}

/* Counts the rows of one cluster that have its commonest value. */
static size_t
count_commonest(Splitter *splitter, const ConflictMap *map, const Code *codes, size_t start,
				size_t end)
{
	size_t ndistinct = 0;

	for (size_t run = start, next; run < end; run = next)
	{
		Code code = codes[map->clusters->rows[run]];

		next = next_bit(map->changes, run, end);
		splitter->distinct[ndistinct] = code;
		ndistinct += splitter->tally[code] == 0;
		splitter->tally[code] += next - run;
		spend(splitter->runtime, 5);
	}
	return splitter_take_most(splitter, ndistinct);
}

/* The second pass. */
static size_t
count_exactly(Splitter *splitter, const ConflictMap *map, const Code *codes, size_t limit)
{
	size_t nrows = map->clusters->nrows;
	size_t removals = 0;

	for (size_t change = next_bit(map->changes, 0, nrows); change < nrows && removals <= limit;)
	{
		size_t start = start_of_cluster(map, change);
		size_t end = next_bit(map->begins, change, nrows);
		size_t next = next_bit(map->changes, change, nrows);

		/* One change leaves two runs, and a NULL that equals nothing is a run of one. */
		if (next >= end)
			removals += LESSER(change - start, end - change);
		else
		{
			removals += end - start - count_commonest(splitter, map, codes, start, end);
			next = next_bit(map->changes, end - 1, nrows);
		}
		change = next;
		spend(splitter->runtime, 8);
	}
	return removals;
}

/*
 * Returns the fewest rows to remove, or if those are more than "limit" a lower bound that is too.
 * A right side past the last field is the row's identity.
 */
size_t
conflict_map_count(Splitter *splitter, ConflictMap *map, int rhs, size_t limit)
{
	const Clusters *clusters = map->clusters;
	const Code *codes;
	size_t least;

	if (rhs == splitter->columns->nfields || clusters->count == 0)
		return clusters->nrows - clusters->count;
	if (splitter->store != NULL)
		return splitter->store->count_removals(splitter, clusters, rhs, limit);
	codes = splitter->columns->codes[rhs];
	least = splitter->distinct_nulls ? find_changes(true, splitter->runtime, map, codes, limit)
									 : find_changes(false, splitter->runtime, map, codes, limit);
	return least > limit ? least : count_exactly(splitter, map, codes, limit);
}
