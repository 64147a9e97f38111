/*
 * competition.c
 *	  Lowers the scores of the pairs that a better pair explains.
 *
 * Small serial keys all contain each other, and a link is often stored together with copies of
 * what it links to, so a pair that looks good alone may still be wrong or redundant.
 */
#include "compat.h"

#include <math.h>

#include "miscadmin.h"

#include "references/competition.h"
#include "references/reference_weights.h"

/* Scores are rounded, so that the order of equal ones does not hang on rounding errors. */
#define SCORE_PRECISION 1e4

static int
count_shared(Attribute *const *a, int a_size, Attribute *const *b, int b_size)
{
	int count = 0;

	for (int i = 0; i < a_size; i++)
		for (int j = 0; j < b_size; j++)
			count += a[i] == b[j];
	return count;
}

static bool
same_fields(Attribute *const *a, int a_size, Attribute *const *b, int b_size)
{
	return a_size == b_size && count_shared(a, a_size, b, b_size) == a_size;
}

/* In {"id": 7, "name": "Ann"}, the name follows from the link that the id makes. */
static bool
is_embedded_copy(const Reference *winner, const Reference *other)
{
	const Attribute *link = winner->from[0];
	const Attribute *copy = other->from[0];

	return winner->key->size == 1 && other->key->size == 1 && link->naming.role != ROLE_CONTENT &&
		   copy->naming.role == ROLE_CONTENT && link->naming.variants[VARIANT_NESTED].count > 0 &&
		   link->naming.variants[VARIANT_UNPREFIXED].count == 0 &&
		   copy->field->group != copy->field &&
		   path_unwrapped(link->field->base.path)->parent ==
			   path_unwrapped(copy->field->base.path)->parent;
}

/* Returns why the other pair cannot stand beside a winner from the same table, or NULL. */
static const char *
conflict(const Reference *winner, const Reference *other)
{
	const Key *key = winner->key;

	if (same_fields(winner->from, key->size, other->from, other->key->size))
		return "the same fields match another key better";
	if (key->collection == other->key->collection && key != other->key &&
		count_shared(winner->from, key->size, other->from, other->key->size) > 0)
		return "another key of the same table matches better";
	return NULL;
}

static bool
is_reverse(const Reference *winner, const Reference *other)
{
	return same_fields(winner->from, winner->key->size, other->key->parts, other->key->size) &&
		   same_fields(winner->key->parts, winner->key->size, other->from, other->key->size);
}

static void
demote(Reference *reference, double factor, const char *reason)
{
	if (reference->declared || reference->demotion != NULL)
		return;
	reference->score *= factor;
	reference->demotion = reason;
}

static bool
is_ambiguous(const Reference *winner, const Reference *other)
{
	return other->score >= AMBIGUOUS_SCORE_RATIO * winner->score && winner->key->size == 1 &&
		   winner->evidence.name.strength < DECISIVE_STRENGTH &&
		   winner->from[0]->family == FAMILY_NUMBER &&
		   winner->key->collection != other->key->collection;
}

/* "winners" are by referring collection.  Returns true if the pair joins them. */
static bool
compare_with_winners(Reference *reference, List *const *winners)
{
	ListCell *cell;

	if (reference->denormalized)
		demote(reference, OUTRANKED, "it is copied from the row that another field refers to");
	foreach(cell, winners[reference->key->collection->number])
		if (is_reverse(lfirst(cell), reference))
			demote(reference, OUTRANKED, "the opposite direction matches better");

	foreach(cell, winners[referring_collection(reference)->number])
	{
		Reference *winner = lfirst(cell);
		const char *reason = conflict(winner, reference);

		if (reason == NULL || reference->demotion != NULL)
			continue;
		if (is_ambiguous(winner, reference))
			demote(winner, AMBIGUOUS, "another table's key matches nearly as well");
		demote(reference, OUTRANKED, reason);
	}

	/* A denormalized pair has lost, but still keeps worse pairs from claiming its field. */
	return reference->demotion == NULL || reference->denormalized;
}

static void
demote_embedded_copies(const List *winners)
{
	ListCell *link;
	ListCell *cell;

	foreach(link, winners)
	{
		CHECK_FOR_INTERRUPTS();
		if (((Reference *) lfirst(link))->score < DEFAULT_MIN_SCORE)
			continue;
		foreach(cell, winners)
			if (is_embedded_copy(lfirst(link), lfirst(cell)))
				demote(lfirst(cell), OUTRANKED, "a neighbouring field makes the link");
	}
}

/* If key B refers to key A, then a field that matches both more likely refers to A. */
static void
discount_referring_keys(int ncollections, const List *references)
{
	/* By collection, the numbers of the keys whose one field itself refers to a key. */
	Bitmapset **referring = palloc0((ncollections + 1) * sizeof(Bitmapset *));
	ListCell *cell;

	foreach(cell, references)
	{
		const Reference *reference = lfirst(cell);
		const Key *own = reference->from[0]->key;
		int number = referring_collection(reference)->number;

		if (reference->key->size == 1 && own != NULL && reference->score >= DEFAULT_MIN_SCORE)
			referring[number] = bms_add_member(referring[number], own->number);
	}
	foreach(cell, references)
	{
		Reference *reference = lfirst(cell);

		if (bms_is_member(reference->key->number, referring[reference->key->collection->number]) &&
			!reference->declared)
		{
			reference->score *= REFERRING_KEY;
			reference->evidence.key_quality *= REFERRING_KEY;
		}
	}
}

/* The references must be scored.  Leaves them best first. */
void
resolve_competition(Budget *budget, int ncollections, List *references)
{
	List **winners = palloc0((ncollections + 1) * sizeof(List *));
	ListCell *cell;

	discount_referring_keys(ncollections, references);
	list_sort(references, compare_references);
	foreach(cell, references)
	{
		Reference *reference = lfirst(cell);
		int number = referring_collection(reference)->number;

		budget_poll(budget);
		if (compare_with_winners(reference, winners))
			winners[number] = lappend(winners[number], reference);
	}
	for (int i = 0; i < ncollections; i++)
		demote_embedded_copies(winners[i]);

	foreach(cell, references)
	{
		Reference *reference = lfirst(cell);

		reference->score = rint(reference->score * SCORE_PRECISION) / SCORE_PRECISION;
	}
	list_sort(references, compare_references);
}
