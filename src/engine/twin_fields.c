/*
 * twin_fields.c
 *	  Finds the fields that group the rows alike, so that a search needs only one of each.
 *
 * Two fields are twins if they differ only in the names of their values, as an id and its URL do.
 * Every agree set has both or neither, so putting one in the other's place turns a minimal
 * dependency into another.  The answer is therefore all variants of the leaders' answer, and the
 * dependencies between twins.
 *
 * Documents have hundreds of twins.  The variants are counted as the search goes and written out
 * only at its end, so an answer that is too large is known long before it could be listed.
 */
#include "twin_fields.h"

/* Twins have the same.  It saves comparing each of many sparse fields with all the others. */
static uint64_t
fingerprint(const ValidationGraph *graph, int field)
{
	const uint32_t *nodes = graph->levels[field].nodes;
	uint64_t hash = 0;

	for (PathId path = graph->oldest; path < graph->npaths; path++)
	{
		Code code = graph_row(graph, path)[field];

		if (graph_is_linked(graph, path))
			hash = (hash + (code != NULL_CODE ? nodes[code] : 0)) * UINT64_C(0x9E3779B97F4A7C15);
		spend(graph->runtime, 1);
	}
	return hash | 1;
}

/* Do equal values of a field go with equal values of another, and NULLs with NULLs? */
static bool
translates_to(const ValidationGraph *graph, int field, int other)
{
	Code *partners = runtime_zeroed(graph->runtime, graph->levels[field].ncodes + 1, sizeof(Code));
	bool fits = true;

	for (PathId path = graph->oldest; path < graph->npaths && fits; path++)
	{
		const Code *row = graph_row(graph, path);

		spend(graph->runtime, 1);
		if (!graph_is_linked(graph, path))
			continue;
		if (partners[row[field]] == NULL_CODE)
			partners[row[field]] = row[other];
		fits = partners[row[field]] == row[other] &&
			   (row[field] == NULL_CODE) == (row[other] == NULL_CODE);
	}
	runtime_free(graph->runtime, partners);
	return fits;
}

/* A lost agree set is still in force, and its rows may have told the two apart. */
static bool
go_together(const NegativeCover *negative, int field, int other)
{
	for (size_t i = 0; negative->nlost > 0 && i < negative->sets.count; i++)
	{
		const FieldWord *set = set_list_at(&negative->sets, i);

		spend(negative->graph->runtime, 1);
		if (set_has(set, field) != set_has(set, other))
			return false;
	}
	return true;
}

/*
 * If one field determines another and has as many agreeing pairs, the reverse holds too.  Those
 * counts are at hand, so the rows of a table without twins are hardly ever read.
 */
static bool
are_twins(const NegativeCover *negative, uint64_t *fingerprints, int field, int other)
{
	const ValidationGraph *graph = negative->graph;

	if (graph->levels[field].pairs != graph->levels[other].pairs ||
		!go_together(negative, field, other))
		return false;
	if (fingerprints[field] == 0)
		fingerprints[field] = fingerprint(graph, field);
	if (fingerprints[other] == 0)
		fingerprints[other] = fingerprint(graph, other);
	return fingerprints[field] == fingerprints[other] && translates_to(graph, field, other);
}

/* All of the graph's paths must be linked or empty. */
void
twins_find(TwinFields *twins, const NegativeCover *negative)
{
	const ValidationGraph *graph = negative->graph;
	int nfields = graph->store.nfields;
	uint64_t *fingerprints = runtime_zeroed(graph->runtime, nfields + 1, sizeof(uint64_t));

	*twins = (TwinFields){.count = runtime_zeroed(graph->runtime, nfields + 1, sizeof(int)),
						  .next = runtime_zeroed(graph->runtime, nfields + 1, sizeof(int))};
	for (int field = 0; field <= nfields; field++)
	{
		int leader = field < nfields ? 0 : field;

		while (leader < field &&
			   (twins->count[leader] == 0 || !are_twins(negative, fingerprints, leader, field)))
			leader++;
		spend(graph->runtime, leader / 8);
		set_add(twins->leaders, leader);
		twins->count[leader]++;
		twins->next[field] = leader < field ? twins->next[leader] : NO_TWIN;
		if (leader < field)
		{
			twins->next[leader] = field;
			set_add(twins->twinned, leader);
		}
	}
	runtime_free(graph->runtime, fingerprints);
}

void
twins_free(TwinFields *twins, Runtime *runtime)
{
	runtime_free(runtime, twins->count);
	runtime_free(runtime, twins->next);
}

/* How many dependencies some among the leaders stand for, themselves included. */
double
twins_variants(const TwinFields *twins, int words, const FieldWord *lhs,
			   const FieldWord *right_sides)
{
	double count = set_size(words, right_sides);
	FieldSet twinned;

	set_intersect(words, twinned, right_sides, twins->twinned);
	foreach_field(field, words, twinned)
		count += twins->count[field] - 1;
	set_intersect(words, twinned, lhs, twins->twinned);
	foreach_field(field, words, twinned)
		count *= twins->count[field];
	return count;
}

/* Gives the twins of each right side its left sides. */
static void
vary_right_sides(const TwinFields *twins, PositiveCover *cover)
{
	for (size_t i = 0; i < cover->grouped.count; i++)
	{
		FieldWord *right_sides = grouped_right_sides(&cover->grouped, i);
		FieldSet twinned;

		set_intersect(cover->words, twinned, right_sides, twins->twinned);
		foreach_field(leader, cover->words, twinned)
			for (int twin = twins->next[leader]; twin != NO_TWIN; twin = twins->next[twin])
				set_add(right_sides, twin);
		spend(cover->runtime, 10);
	}
}

/* Adds, for each left side that has a leader, those with its twins. */
static void
vary_left_sides(const TwinFields *twins, PositiveCover *cover, int leader)
{
	int words = cover->words;
	SetList *list = &cover->grouped;
	size_t count = list->count;

	for (size_t i = 0; i < count; i++)
	{
		FieldSet lhs;
		FieldSet right_sides;

		spend(cover->runtime, 1);
		if (!set_has(set_list_at(list, i), leader))
			continue;
		set_copy(words, lhs, set_list_at(list, i));
		set_copy(words, right_sides, grouped_right_sides(list, i));
		set_remove(lhs, leader);
		for (int twin = twins->next[leader]; twin != NO_TWIN; twin = twins->next[twin])
		{
			set_add(lhs, twin);
			grouped_list_append(words, cover->runtime, list, lhs, right_sides);
			set_remove(lhs, twin);
		}
		spend(cover->runtime, twins->count[leader]);
	}
}

/* Each of a set of twins determines the others. */
static void
relate_twins(const TwinFields *twins, PositiveCover *cover, int leader)
{
	FieldSet lhs = {0};
	FieldSet others = {0};

	for (int field = leader; field != NO_TWIN; field = twins->next[field])
		set_add(others, field);
	for (int field = leader; field != NO_TWIN; field = twins->next[field])
	{
		set_add(lhs, field);
		set_remove(others, field);
		grouped_list_append(cover->words, cover->runtime, &cover->grouped, lhs, others);
		cover->count += twins->count[leader] - 1;
		set_add(others, field);
		set_remove(lhs, field);
	}
}

/*
 * Turns the grouped answer for the leaders into that for all fields.  The variants have been
 * counted already.
 */
void
twins_complete_cover(const TwinFields *twins, PositiveCover *cover)
{
	int words = cover->words;
	FieldSet related;

	if (set_is_empty(words, twins->twinned))
		return;

	/* Constants are determined by the empty left side, and so not minimally by each other. */
	set_intersect(words, related, twins->twinned, cover->targets);
	for (size_t i = 0; i < cover->grouped.count; i++)
		if (set_is_empty(words, set_list_at(&cover->grouped, i)))
			set_subtract(words, related, related, grouped_right_sides(&cover->grouped, i));

	/* Each entry will be copied many times, so those with one left side are joined first. */
	grouped_list_sort(cover->runtime, &cover->grouped);
	vary_right_sides(twins, cover);
	foreach_field(leader, words, twins->twinned)
		vary_left_sides(twins, cover, leader);
	if (cover->max_lhs > 0)
		foreach_field(leader, words, related)
			relate_twins(twins, cover, leader);
}
