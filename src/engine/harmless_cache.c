/*
 * harmless_cache.c
 *	  A direct-mapped cache of agree sets that break no dependency, each with a spare witness.
 *
 * insertion.c looks sets up and enters them.  When a set in the negative cover loses its witness,
 * the spare often saves a pass over all paths.  A spare is only a hint: its paths may be gone, or
 * its place may have passed to another set, so it is checked before use.
 */
#include "harmless_cache.h"

#define MIN_BITS 6
#define MAX_BITS 17
#define MAX_PLACES_PER_PATH 16

void
harmless_init(HarmlessCache *cache, const ValidationGraph *graph)
{
	*cache = (HarmlessCache){.graph = graph, .sets = set_list_empty(graph->store.words)};
}

void
harmless_free(HarmlessCache *cache)
{
	set_list_free(cache->graph->runtime, &cache->sets);
	runtime_free(cache->graph->runtime, cache->spares);
}

/* No agree set holds the row's identity, so that marks a free entry. */
static inline void
evict(const HarmlessCache *cache, FieldWord *entry)
{
	set_add(entry, cache->graph->store.nfields);
}

/*
 * The cache grows with the graph, so that a small monitor stays small.  It goes further if it has
 * been missed often enough to fill it twice.  Growing empties it.
 */
void
harmless_fit(HarmlessCache *cache)
{
	const ValidationGraph *graph = cache->graph;
	int most = LESSER(MAX_BITS, graph->store.nfields + 2);
	int bits = GREATER(cache->bits, MIN_BITS);

	while (bits < most && ((size_t) 1 << bits) < graph->nlinked)
		bits++;
	if (bits < most && cache->misses > (size_t) 2 << bits &&
		(size_t) 2 << bits <= graph->nlinked * MAX_PLACES_PER_PATH)
		bits++;
	if (bits == cache->bits)
		return;

	runtime_free(graph->runtime, cache->spares);
	cache->spares = NULL;
	cache->misses = 0;
	cache->bits = bits;
	cache->sets.count = (size_t) 1 << bits;
	set_list_reserve(graph->runtime, &cache->sets, cache->sets.count);
	for (size_t i = 0; i < cache->sets.count; i++)
	{
		set_clear(cache->sets.words, set_list_at(&cache->sets, i));
		evict(cache, set_list_at(&cache->sets, i));
	}
}

ALWAYS_INLINE void
evict_by_reading_all(int words, HarmlessCache *cache, const FieldWord *fields)
{
	for (size_t i = 0; i < cache->sets.count; i++)
		if (set_is_subset(words, cache->sets.sets + i * words, fields))
			evict(cache, cache->sets.sets + i * words);
	spend(cache->graph->runtime, cache->sets.count / 2);
}

static void
evict_by_looking_up(HarmlessCache *cache, FieldWord fields)
{
	FieldWord subset = 0;

	do
	{
		FieldWord *entry = cache->sets.sets + harmless_place(1, cache->bits, &subset);

		if (*entry == subset)
			evict(cache, entry);
		subset = (subset - fields) & fields;
	} while (subset != 0);
	spend(cache->graph->runtime, (Work) 2 << set_size(1, &fields));
}

/* Looking up one subset costs as much as reading about four entries. */
void
harmless_evict_subsets(HarmlessCache *cache, const FieldWord *fields)
{
	if (cache->sets.words == 1 && set_size(1, fields) + 2 < cache->bits)
		evict_by_looking_up(cache, fields[0]);
	else
		BY_WIDTH(evict_by_reading_all, cache->sets.words, cache, fields);
}

/* Finds two linked paths with this agree set, if it knows any.  From now on it keeps spares. */
bool
harmless_find_spare(HarmlessCache *cache, const FieldWord *set, Witness *spare)
{
	const ValidationGraph *graph = cache->graph;
	FieldSet agree;

	harmless_fit(cache);
	if (cache->spares == NULL)
		cache->spares = runtime_zeroed(graph->runtime, cache->sets.count, sizeof(Witness));
	*spare = cache->spares[harmless_place(cache->sets.words, cache->bits, set)];
	if (spare->a == spare->b || !graph_is_linked(graph, spare->a) ||
		!graph_is_linked(graph, spare->b))
		return false;
	graph_agree(graph, spare->a, spare->b, agree);
	return set_equals(cache->sets.words, agree, set);
}

/* Follows a compaction of the graph. */
void
harmless_renumber(HarmlessCache *cache, const PathId *moved)
{
	for (size_t i = 0; cache->spares != NULL && i < cache->sets.count; i++)
	{
		Witness now = {moved[cache->spares[i].a], moved[cache->spares[i].b]};

		cache->spares[i] = now.a == NO_PATH || now.b == NO_PATH ? (Witness){0, 0} : now;
	}
}
