/*
 * expiration.c
 *	  Updates the covers after an agree set has lost its witness.
 *
 * Deleting rows breaks no dependency.  It can only make one hold that a lost agree set refuted.
 * For a lost set L, the right sides in question are the wanted ones outside L, and each phase
 * passes on to the next only those that it cannot settle:
 *
 * 1. If another set in the negative cover contains L and lacks A, then L -> A is still refuted.
 * 2. The paths are hashed on L, youngest first.  A pair that agrees on L and differs on A is a new
 *    witness, and joins the negative cover.
 * 3. Otherwise L -> A holds.  The downward search finds the minimal left sides within L, and they
 *    replace their supersets in the positive cover.
 *
 * It relies on these invariants:
 *
 * - All inserts of the batch have been absorbed, so the linked paths are exactly the rows.
 * - Other lost sets are still in force.  One of them may settle A in phase 1, but it contains L,
 *   and so A is examined again when that set's own turn comes.
 * - In phase 3 the positive cover has no left side of A within L, since L refuted them all.
 */
#include "expiration.h"

#include "search.h"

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

/*
 * Looks for pairs that agree on "fields" and differ on some of "rhs", adds them to the cover, and
 * leaves in "rhs" what none refutes.  It reads from the youngest path back, since in a window
 * the youngest witness lasts longest.
 */
void
find_witnesses(NegativeCover *negative, const FieldWord *fields, FieldWord *rhs)
{
	const ValidationGraph *graph = negative->graph;
	int words = graph->store.words;
	uint32_t *multipliers = graph_multipliers(graph, fields);
	SeenPaths seen = {0};
	PathId end = graph->first_new;

	while (end > graph->oldest && !set_is_empty(words, rhs))
	{
		PathId paths[BATCH];
		uint32_t hashes[BATCH];
		size_t count = graph_linked_before(graph, &end, paths, BATCH);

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

/* For assertions: does the cover list a left side within "fields" for one of "rhs"? */
static inline bool
lists_any_within(const PositiveCover *positive, const FieldWord *fields, const FieldWord *rhs)
{
	foreach_field(field, positive->words, rhs)
		for (size_t i = 0; i < positive->rhs[field].lhs.count; i++)
			if (set_is_subset(positive->words, set_list_at(&positive->rhs[field].lhs, i), fields))
				return true;
	return false;
}

/*
 * "lost" has just left the negative cover.  Returns whether dependencies may have joined the
 * positive one.
 */
bool
expire_agree_set(NegativeCover *negative, PositiveCover *positive, const FieldWord *lost)
{
	FieldSet rhs;

	ENGINE_ASSERT(negative->graph->first_new == negative->graph->npaths);
	negative_cover_add_repeats(negative, positive->targets);
	set_copy(positive->words, rhs, positive->targets);
	if (!set_list_closure(positive->runtime, &negative->sets, lost, rhs))
		return false;

	find_witnesses(negative, lost, rhs);
	if (set_is_empty(positive->words, rhs))
		return false;

	ENGINE_ASSERT(!lists_any_within(positive, lost, rhs));
	search_within(negative, positive, lost, rhs);
	return true;
}
