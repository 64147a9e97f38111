/*
 * pairing.c
 *	  Finds the pairs of paths that agree on some fields, by hashing.
 *
 * The fields that are asked about are nearly a key, so most paths have no partner.  Those are ruled
 * out first, by two passes over a bitmap that have no branches and stay in the processor's cache.
 * Only the rest enter a hash table, where a path costs several times as much.
 */
#include "pairing.h"

/* About one path in so many is kept although it has no partner. */
#define BITS_PER_PATH 12

/* Of 32 hash values, the low half has those of some path, and the high half those of several. */
typedef uint64_t HashBits;

#define BATCH 256

/* The paths seen so far, one for each combination of values in some fields. */
typedef struct SeenPaths
{
	PathSlot *slots;
	size_t nslots;
	size_t count;
} SeenPaths;

static void
make_room(Runtime *runtime, SeenPaths *seen)
{
	SeenPaths old = *seen;

	if ((seen->count + BATCH) * 2 <= seen->nslots)
		return;
	seen->nslots = GREATER(old.nslots * 4, (size_t) BATCH * 8);
	seen->slots = runtime_zeroed(runtime, seen->nslots, sizeof(PathSlot));
	for (size_t i = 0; i < old.nslots; i++)
	{
		if (old.slots[i].path_plus_one != 0)
			path_slot_place(seen->slots, seen->nslots, old.slots[i]);
		spend(runtime, 2);
	}
	runtime_free(runtime, old.slots);
}

/*
 * Returns a path seen before that agrees with this one on "fields", with their agree set; or
 * else NO_PATH, having added this one.
 */
static PathId
find_partner(const ValidationGraph *graph, SeenPaths *seen, PathSlot own, const FieldWord *fields,
			 FieldWord *agree)
{
	size_t mask = seen->nslots - 1;
	size_t at;

	for (at = own.hash & mask; seen->slots[at].path_plus_one != 0; at = (at + 1) & mask)
	{
		if (seen->slots[at].hash != own.hash)
			continue;
		graph_agree(graph, own.path_plus_one - 1, seen->slots[at].path_plus_one - 1, agree);
		if (set_is_subset(graph->store.words, fields, agree))
			return seen->slots[at].path_plus_one - 1;
	}
	seen->slots[at] = own;
	seen->count++;
	return NO_PATH;
}

/* Marks each path's hash in "bits", and leaves its place there in "places". */
static void
mark_hashes(const ValidationGraph *graph, PathList list, const FieldWord *fields, HashBits *bits,
			uint32_t mask, uint32_t *places)
{
	uint32_t *multipliers = graph_multipliers(graph, fields);

	for (size_t start = 0, end; start < list.count; start = end)
	{
		end = LESSER(start + WORK_PIECE, list.count);
		graph->kernels->hash(&graph->store, multipliers, list.paths + start, end - start,
							 places + start);
		for (size_t i = start; i < end; i++)
		{
			uint32_t place = places[i] &= mask;
			HashBits bit = (HashBits) 1 << place % 32;

			bits[place / 32] |= bit | (bits[place / 32] & bit) << 32;
		}
		spend(graph->runtime, (end - start) * (1 + graph_row_work(graph)));
	}
	runtime_free(graph->runtime, multipliers);
}

/* Returns every path of the list that agrees with another of them on "fields", and a few more. */
PathList
paths_that_may_pair(const ValidationGraph *graph, PathList list, const FieldWord *fields)
{
	Runtime *runtime = graph->runtime;
	uint32_t *places = runtime_resize(runtime, NULL, list.count, sizeof(uint32_t));
	PathList kept = {places, 0};
	uint32_t mask = 31;
	HashBits *bits;

	while (mask < UINT32_MAX && mask / BITS_PER_PATH < list.count)
		mask = mask * 2 + 1;
	bits = runtime_zeroed(runtime, mask / 32 + 1, sizeof(HashBits));
	mark_hashes(graph, list, fields, bits, mask, places);

	/* The paths that are kept overwrite the places that have been read. */
	for (size_t start = 0, end; start < list.count; start = end)
	{
		uint64_t shared = 0;

		end = LESSER(start + 64, list.count);
		for (size_t i = end; i-- > start;)
			shared = shared * 2 + (bits[places[i] / 32] >> 32 >> places[i] % 32 & 1);
		for (; shared != 0; shared &= shared - 1)
			kept.paths[kept.count++] = list.paths[start + __builtin_ctzll(shared)];
		spend(runtime, (end - start) / 2);
	}
	runtime_free(runtime, bits);
	return kept;
}

/* The same for the youngest linked paths, up to "limit" of them. */
PathList
youngest_paths_that_may_pair(const ValidationGraph *graph, size_t limit, const FieldWord *fields)
{
	size_t count = LESSER(limit, graph->nlinked);
	PathList list = {runtime_resize(graph->runtime, NULL, count, sizeof(PathId)), 0};
	PathId end = graph->first_new;
	PathList kept;

	while (list.count < count)
		list.count += graph_linked_before(graph, &end, list.paths + list.count,
										  LESSER(WORK_PIECE, count - list.count));
	kept = paths_that_may_pair(graph, list, fields);
	runtime_free(graph->runtime, list.paths);
	return kept;
}

/*
 * Looks for pairs that agree on "fields" and differ on some of "rhs", adds them to the cover, and
 * leaves in "rhs" what none refutes.  It takes the youngest, which in a window last longest.
 */
void
find_witnesses_among(NegativeCover *negative, PathList list, const FieldWord *fields,
					 FieldWord *rhs)
{
	const ValidationGraph *graph = negative->graph;
	int words = graph->store.words;
	uint32_t *multipliers = graph_multipliers(graph, fields);
	SeenPaths seen = {0};

	for (size_t start = 0; start < list.count && !set_is_empty(words, rhs); start += BATCH)
	{
		const PathId *paths = list.paths + start;
		size_t count = LESSER(BATCH, list.count - start);
		uint32_t hashes[BATCH];

		make_room(graph->runtime, &seen);
		graph->kernels->hash(&graph->store, multipliers, paths, count, hashes);
		for (size_t i = 0; i < count; i++)
		{
			FieldSet agree;
			PathId partner;

			if (!graph_can_agree(graph, paths[i], fields))
				continue;
			partner =
				find_partner(graph, &seen, (PathSlot){hashes[i], paths[i] + 1}, fields, agree);
			if (partner == NO_PATH || set_is_subset(words, rhs, agree))
				continue;
			negative_cover_add(negative, agree, (Witness){partner, paths[i]});
			set_intersect(words, rhs, rhs, agree);
		}
		spend(graph->runtime, count * (5 + graph_row_work(graph)));
	}
	runtime_free(graph->runtime, seen.slots);
	runtime_free(graph->runtime, multipliers);
}
