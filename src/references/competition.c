/*
 * competition.c
 *	  Decides the pairs of a schema together, and lowers the score of each that loses.
 *
 * Small serial keys all contain each other, and a link is often stored together with copies of
 * what it links to, so a pair that looks good alone may still be wrong or redundant.  In turn:
 *
 * 1. parents.c gives each field one parent.
 * 2. siblings.c judges the pairs of several fields by those parents.
 * 3. Of the remaining pairs that join the same two tables by the same field, the best stays.
 * 4. denormalized.c takes out the fields that only copy a value from where another one leads.
 * 5. Pairs that rest on a name alone go, unless the tables look like extracts.
 * 6. widening.c completes the pairs that lead to only a part of a key.
 * 7. implied.c takes out the pairs that follow from two others.
 *
 * A pair that a constraint declares keeps its score throughout.
 */
#include "compat.h"

#include <math.h>

#include "references/competition.h"
#include "references/denormalized.h"
#include "references/implied.h"
#include "references/parents.h"
#include "references/reference_weights.h"
#include "references/siblings.h"
#include "references/widening.h"

/* Scores are rounded, so that the order of equal ones does not hang on rounding errors. */
#define SCORE_PRECISION 1e4

static bool
same_fields(Attribute *const *a, int a_size, Attribute *const *b, int b_size)
{
	return a_size == b_size && count_shared_fields(a, a_size, b, b_size) == a_size;
}

/* Returns why the other pair cannot stand beside a winner from the same table, or NULL. */
static const char *
conflict(const Reference *winner, const Reference *other)
{
	const Key *key = winner->key;

	if (key->size == 1 && other->key->size == 1)
		return NULL;
	if (same_fields(winner->from, key->size, other->from, other->key->size))
		return "the same fields match another key better";
	if (key->collection == other->key->collection && key != other->key &&
		count_shared_fields(winner->from, key->size, other->from, other->key->size) > 0)
		return "another key of the same table matches better";
	if (key->size > 1 && key->selected && other->key->size > 1 && !other->key->selected &&
		count_shared_fields(winner->from, key->size, other->from, other->key->size) > 0)
		return "some of the fields match a likelier key";
	return NULL;
}

/* A key below the cliff may be any other view of the same link. */
static bool
is_reverse(const Reference *winner, const Reference *other)
{
	if (!other->key->selected)
		return winner->key->size > 1 && winner->key->collection == referring_collection(other);
	return same_fields(winner->from, winner->key->size, other->key->parts, other->key->size) &&
		   same_fields(winner->key->parts, winner->key->size, other->from, other->key->size);
}

/* "winners" are by referring collection. */
static void
compare_with_winners(Reference *reference, List *const *winners)
{
	ListCell *cell;

	foreach(cell, winners[reference->key->collection->number])
		if (reference->key->size > 1 && is_reverse(lfirst(cell), reference))
			reference_demote(reference, OUTRANKED, "the opposite direction matches better");
	foreach(cell, winners[referring_collection(reference)->number])
		if (conflict(lfirst(cell), reference) != NULL)
			reference_demote(reference, OUTRANKED, conflict(lfirst(cell), reference));
}

/*
 * A name that no value bears out may still be right between two extracts.  That is no excuse where
 * most other references have all their targets.
 */
static void
demote_unmatched(const List *references)
{
	int npassing = 0;
	int nwhole = 0;
	ListCell *cell;

	foreach(cell, references)
	{
		const Reference *reference = lfirst(cell);

		if (reference->score < DEFAULT_MIN_SCORE || reference->nvalues == 0)
			continue;
		npassing++;
		nwhole += reference->evidence.containment >= NEARLY_CONTAINED;
	}
	foreach(cell, references)
	{
		Reference *reference = lfirst(cell);

		if (nwhole >= MIN_WHOLE_REFERENCES && nwhole * 2 > npassing && reference->nvalues > 0 &&
			reference->orphans == reference->nvalues)
			reference_demote(reference, OUTRANKED,
							 "no value matches, unlike in the other references");
	}
}

/*
 * Takes scored references, and the measured tests for copies.  Returns the references best first.
 */
List *
resolve_competition(const ReferenceContext *context, const List *collections, List *references,
					const List *tests)
{
	List **winners = palloc0((list_length(collections) + 1) * sizeof(List *));
	ListCell *cell;

	choose_parents(collections, references);
	foreach(cell, references)
		if (((Reference *) lfirst(cell))->key->size > 1)
			judge_composite(lfirst(cell));

	list_sort(references, compare_ranks);
	foreach(cell, references)
	{
		Reference *reference = lfirst(cell);
		int number = referring_collection(reference)->number;

		budget_poll(context->budget);
		if (reference->demotion == NULL)
			compare_with_winners(reference, winners);
		if (reference->demotion == NULL)
			winners[number] = lappend(winners[number], reference);
	}
	demote_denormalized(tests);
	demote_unmatched(references);
	for (int i = 0; i < list_length(collections); i++)
		demote_embedded_copies(winners[i]);
	references = widen_references(references);
	if (!context->options.keeps_implied)
		demote_implied(references);

	foreach(cell, references)
	{
		Reference *reference = lfirst(cell);

		reference->score = rint(reference->score * SCORE_PRECISION) / SCORE_PRECISION;
	}
	list_sort(references, compare_references);
	return references;
}
