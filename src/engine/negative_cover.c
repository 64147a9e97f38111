/*
 * negative_cover.c
 *	  Keeps the agree sets and their witnesses.
 */
#include "negative_cover.h"

void
negative_cover_init(NegativeCover *cover, ValidationGraph *graph)
{
	*cover = (NegativeCover){.graph = graph, .sets = set_list_empty(graph->store.words)};
}

void
negative_cover_free(NegativeCover *cover)
{
	runtime_free(cover->graph->runtime, cover->witnesses);
	set_list_free(cover->graph->runtime, &cover->sets);
}

static bool
is_lost(Witness witness)
{
	return witness.a == NO_PATH;
}

/* Are both rows still there?  Two copies of one row must both be. */
static bool
is_present(const ValidationGraph *graph, Witness witness)
{
	return witness.a == witness.b
			   ? graph->copies[witness.a] > 1
			   : graph_is_linked(graph, witness.a) && graph_is_linked(graph, witness.b);
}

/* For assertions: is every set the agree set of two rows that are still there? */
bool
negative_cover_is_witnessed(const NegativeCover *cover)
{
	for (size_t i = 0; i < cover->sets.count; i++)
	{
		Witness witness = cover->witnesses[i];
		FieldSet agree;

		if (is_lost(witness) || !is_present(cover->graph, witness))
			return false;
		graph_agree(cover->graph, witness.a, witness.b, agree);
		if (!set_equals(cover->sets.words, agree, set_list_at(&cover->sets, i)))
			return false;
	}
	return cover->nlost == 0;
}

void
negative_cover_add(NegativeCover *cover, const FieldWord *set, Witness witness)
{
	ValidationGraph *graph = cover->graph;

	cover->witnesses = runtime_reserve(graph->runtime, cover->witnesses, &cover->capacity,
									   cover->sets.count + 1, sizeof(Witness));
	cover->witnesses[cover->sets.count] = witness;
	set_list_append(graph->runtime, &cover->sets, set);
	if (is_lost(witness))
		cover->nlost++;
	else
	{
		graph->flags[witness.a] |= PATH_WITNESS;
		graph->flags[witness.b] |= PATH_WITNESS;
	}
}

/* Does the set refute a dependency on one of "targets" that the cover does not? */
static bool
refutes_more(const NegativeCover *cover, const FieldWord *set, const FieldWord *targets)
{
	FieldSet refuted;

	set_copy(cover->sets.words, refuted, targets);
	return set_list_closure(cover->graph->runtime, &cover->sets, set, refuted);
}

/*
 * Adds what repeated rows refute.  Searches pair only different paths, so they call this first.
 */
void
negative_cover_add_repeats(NegativeCover *cover, const FieldWord *targets)
{
	ValidationGraph *graph = cover->graph;
	size_t remaining = graph->nrepeated;

	/* Where NULLs are equal, all repeated rows have one agree set. */
	if (remaining > 0 && !graph->distinct_nulls)
		remaining = refutes_more(cover, graph->all_fields, targets) ? 1 : 0;

	for (PathId end = graph->first_new; remaining > 0 && end > graph->oldest; end--)
	{
		PathId path = end - 1;
		FieldSet set;

		spend(graph->runtime, 1);
		if (graph->copies[path] < 2)
			continue;
		remaining--;
		graph_comparable(graph, path, set);
		if (refutes_more(cover, set, targets))
			negative_cover_add(cover, set, (Witness){path, path});
	}
}

/* Notes which witnesses have lost a row. */
void
negative_cover_mark_lost(NegativeCover *cover)
{
	const ValidationGraph *graph = cover->graph;

	for (size_t i = 0; i < cover->sets.count; i++)
	{
		Witness witness = cover->witnesses[i];

		if (is_lost(witness) || is_present(graph, witness))
			continue;
		cover->witnesses[i] = (Witness){NO_PATH, NO_PATH};
		cover->nlost++;
	}
	spend(graph->runtime, cover->sets.count);
}

static void
remove_at(NegativeCover *cover, size_t index)
{
	size_t last = --cover->sets.count;

	cover->nlost -= is_lost(cover->witnesses[index]);
	cover->witnesses[index] = cover->witnesses[last];
	set_copy(cover->sets.words, set_list_at(&cover->sets, index), set_list_at(&cover->sets, last));
}

/* Moves one set that has no witness out of the cover, into "set".  There must be one. */
void
negative_cover_take_lost(NegativeCover *cover, FieldWord *set)
{
	size_t index = 0;

	ENGINE_ASSERT(cover->nlost > 0);
	while (!is_lost(cover->witnesses[index]))
		index++;
	spend(cover->graph->runtime, index / 2);
	set_copy(cover->sets.words, set, set_list_at(&cover->sets, index));
	remove_at(cover, index);
}

void
negative_cover_drop_lost(NegativeCover *cover)
{
	for (size_t end = cover->sets.count; end > 0; end--)
		if (is_lost(cover->witnesses[end - 1]))
			remove_at(cover, end - 1);
}

/* Follows a compaction of the graph, before which the lost witnesses were marked. */
void
negative_cover_renumber(NegativeCover *cover, const PathId *moved)
{
	for (size_t i = 0; i < cover->sets.count; i++)
	{
		Witness *witness = &cover->witnesses[i];

		if (!is_lost(*witness))
			*witness = (Witness){moved[witness->a], moved[witness->b]};
	}
}

/*
 * Removes the sets that refute nothing beyond what larger ones do, leaving the maximal
 * non-dependencies.  That takes quadratic time, so it is put off until the cover has grown by a
 * quarter and the engine has done as much other work.
 */
void
negative_cover_prune(NegativeCover *cover, const FieldWord *targets)
{
	Runtime *runtime = cover->graph->runtime;
	size_t count = cover->sets.count;
	NegativeCover pruned;
	size_t *order;

	if (count < cover->pruned_count + cover->pruned_count / 4 + 8 ||
		runtime->work - cover->pruned_at < (Work) count * count / 4)
		return;

	negative_cover_init(&pruned, cover->graph);
	order = set_list_order_by_size(runtime, &cover->sets);
	for (size_t end = count; end > 0; end--)
	{
		const FieldWord *set = set_list_at(&cover->sets, order[end - 1]);

		if (refutes_more(&pruned, set, targets))
			negative_cover_add(&pruned, set, cover->witnesses[order[end - 1]]);
	}
	runtime_free(runtime, order);
	negative_cover_free(cover);

	*cover = pruned;
	cover->pruned_count = cover->sets.count;
	cover->pruned_at = runtime->work;
}
