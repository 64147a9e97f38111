/*
 * expiration.c
 *	  Updates the covers after an agree set has lost its witness.
 *
 * Deleting rows breaks no dependency.  It can only make one hold that a lost agree set refuted.
 * Often the inserts have met a spare witness (harmless_cache.c), and then none of this is needed.
 * For a lost set L, the right sides in question are the wanted ones outside L, and each phase
 * passes on to the next only those that it cannot settle:
 *
 * 1. If another set in the negative cover contains L and lacks A, then L -> A is still refuted.
 * 2. A pair that agrees on L and differs on A is a new witness, and joins the negative cover.  The
 *    youngest paths are tried first, since in a window their pairs last longest (pairing.c).
 * 3. Otherwise L -> A holds.  The downward search finds the minimal left sides within L, and they
 *    replace their supersets in the positive cover.
 *
 * A field of L is needed if the cover still refutes each right side with the rest of L.  Every pair
 * that phase 2 or 3 could ask for agrees on the needed fields.  So one pass keeps the paths that
 * may have such a partner, usually a small part of all, and both phases read only those.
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

/* Before all paths are read, the youngest are: this many, and then so many times as many. */
#define FIRST_TRIAL 256
#define TRIAL_GROWTH 8

/* Filters the youngest paths by "fields", and leaves in "rhs" what no pair of them refutes. */
static void
try_youngest(NegativeCover *negative, size_t count, const FieldWord *fields, FieldWord *rhs)
{
	PathList list = youngest_paths_that_may_pair(negative->graph, count, fields);

	find_witnesses_among(negative, list, fields, rhs);
	runtime_free(negative->graph->runtime, list.paths);
}

/* Reads a small share of the paths at most.  Returns whether that has refuted all of "rhs". */
static bool
find_young_witnesses(NegativeCover *negative, const FieldWord *fields, FieldWord *rhs)
{
	for (size_t count = FIRST_TRIAL; count * TRIAL_GROWTH <= negative->graph->nlinked;
		 count *= TRIAL_GROWTH)
	{
		try_youngest(negative, count, fields, rhs);
		if (set_is_empty(negative->sets.words, rhs))
			return true;
	}
	return false;
}

/* Does what find_witnesses_among does, for all paths. */
void
find_witnesses(NegativeCover *negative, const FieldWord *fields, FieldWord *rhs)
{
	if (!find_young_witnesses(negative, fields, rhs))
		try_youngest(negative, SIZE_MAX, fields, rhs);
}

ALWAYS_INLINE void
collect_near_sets(int words, const NegativeCover *negative, const FieldWord *lost, SetList *near)
{
	for (size_t i = 0; i < negative->sets.count; i++)
		if (set_is_nearly_subset(words, lost, negative->sets.sets + i * words))
			set_list_append(negative->graph->runtime, near, negative->sets.sets + i * words);
	spend(negative->graph->runtime, negative->sets.count * words);
}

static void
find_needed_fields(const NegativeCover *negative, const FieldWord *lost, const FieldWord *rhs,
				   FieldWord *needed)
{
	Runtime *runtime = negative->graph->runtime;
	int words = negative->sets.words;
	SetList near = set_list_empty(words);

	BY_WIDTH(collect_near_sets, words, negative, lost, &near);
	set_clear(words, needed);
	foreach_field(field, words, lost)
	{
		FieldSet rest;
		FieldSet unrefuted;

		set_copy(words, rest, lost);
		set_remove(rest, field);
		set_copy(words, unrefuted, rhs);
		if (!set_list_closure(runtime, &near, rest, unrefuted))
			set_add(needed, field);
	}
	set_list_free(runtime, &near);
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
	const ValidationGraph *graph = negative->graph;
	FieldSet rhs;
	FieldSet needed;
	PathList relevant;
	PathList paired;
	bool holds;

	ENGINE_ASSERT(graph->first_new == graph->npaths);
	negative_cover_add_repeats(negative, positive->targets);
	set_copy(positive->words, rhs, positive->targets);
	if (!set_list_closure(positive->runtime, &negative->sets, lost, rhs) ||
		find_young_witnesses(negative, lost, rhs))
		return false;

	find_needed_fields(negative, lost, rhs, needed);
	relevant = youngest_paths_that_may_pair(graph, SIZE_MAX, needed);
	paired = paths_that_may_pair(graph, relevant, lost);
	find_witnesses_among(negative, paired, lost, rhs);
	runtime_free(graph->runtime, paired.paths);

	holds = !set_is_empty(positive->words, rhs);
	ENGINE_ASSERT(!lists_any_within(positive, lost, rhs));
	if (holds)
		search_within(negative, positive, lost, rhs, relevant);
	runtime_free(graph->runtime, relevant.paths);
	return holds;
}
