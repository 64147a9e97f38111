/*
 * rivalry.c
 *	  Lowers the scores of the pairs that a better pair explains.
 *
 * Small serial keys all contain each other, and a link is often stored together with copies of
 * what it links to, so a pair that looks good alone may still be wrong or redundant.
 */
#include "compat.h"

#include <math.h>

#include "miscadmin.h"

#include "references/evidence.h"

/* What is left of the score of a pair that has lost, and of one that has barely won. */
#define OUTRANKED 0.45
#define AMBIGUOUS 0.6

/* And of a pair whose key is itself a reference. */
#define BORROWED 0.9

/* Pairs whose scores are this close are a toss-up, unless a name speaks for the first. */
#define CLOSE 0.97
#define TELLING_NAME 0.5

#define SCORE_PRECISION 1e4

#define COMPARE_BY(a, b) \
	do \
	{ \
		if ((a) != (b)) \
			return (a) < (b) ? -1 : 1; \
	} while (0)

/* Best first, in an order that depends on nothing but the names and the data. */
int
compare_references(const ListCell *a, const ListCell *b)
{
	const Reference *left = lfirst(a);
	const Reference *right = lfirst(b);

	CHECK_FOR_INTERRUPTS();
	COMPARE_BY(right->score, left->score);
	COMPARE_BY(referring_collection(left)->number, referring_collection(right)->number);
	for (int i = 0; i < Min(left->key->size, right->key->size); i++)
		COMPARE_BY(left->from[i]->number, right->from[i]->number);
	COMPARE_BY(left->key->size, right->key->size);
	COMPARE_BY(left->key->collection->number, right->key->collection->number);
	return left->key->number - right->key->number;
}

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
is_copied_along(const Reference *winner, const Reference *other)
{
	const Attribute *link = winner->from[0];
	const Attribute *copy = other->from[0];

	return winner->key->size == 1 && other->key->size == 1 && link->naming.role != ROLE_CONTENT &&
		   copy->naming.role == ROLE_CONTENT && link->naming.readings[READING_NESTED].count > 0 &&
		   link->naming.readings[READING_UNPREFIXED].count == 0 &&
		   copy->field->group != copy->field &&
		   field_unwrapped(link->field)->parent == field_unwrapped(copy->field)->parent;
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
is_toss_up(const Reference *winner, const Reference *other)
{
	return other->score >= CLOSE * winner->score && winner->key->size == 1 &&
		   winner->evidence.name.strength < TELLING_NAME &&
		   winner->from[0]->family == FAMILY_NUMBER &&
		   winner->key->collection != other->key->collection;
}

/* "winners" are by referring collection.  Returns true if the pair joins them. */
static bool
face_winners(Reference *reference, List *const *winners)
{
	ListCell *cell;

	if (reference->is_copy)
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
		if (is_toss_up(winner, reference))
			demote(winner, AMBIGUOUS, "another table's key matches nearly as well");
		demote(reference, OUTRANKED, reason);
	}
	/* A copy still explains its field. */
	return reference->demotion == NULL || reference->is_copy;
}

static void
demote_copies(const List *winners)
{
	ListCell *link;
	ListCell *cell;

	foreach(link, winners)
	{
		CHECK_FOR_INTERRUPTS();
		if (((Reference *) lfirst(link))->score < DEFAULT_MIN_SCORE)
			continue;
		foreach(cell, winners)
			if (is_copied_along(lfirst(link), lfirst(cell)))
				demote(lfirst(cell), OUTRANKED, "a neighbouring field makes the link");
	}
}

/* Of a key and one that refers to it, a third field more likely means the first. */
static void
discount_borrowed_keys(const List *references)
{
	ListCell *cell;

	foreach(cell, references)
	{
		const Reference *reference = lfirst(cell);

		if (reference->key->size == 1 && reference->from[0]->key != NULL &&
			reference->score >= DEFAULT_MIN_SCORE)
			reference->from[0]->key->borrowed = true;
	}
	foreach(cell, references)
	{
		Reference *reference = lfirst(cell);

		if (reference->key->borrowed && !reference->declared)
		{
			reference->score *= BORROWED;
			reference->evidence.key_quality *= BORROWED;
		}
	}
}

/* The references must be scored.  Leaves them best first. */
void
settle_rivalries(ReferenceSearch *search)
{
	int ncollections = list_length(search->collections);
	List **winners = palloc0((ncollections + 1) * sizeof(List *));
	ListCell *cell;

	discount_borrowed_keys(search->references);
	list_sort(search->references, compare_references);
	foreach(cell, search->references)
	{
		Reference *reference = lfirst(cell);
		int number = referring_collection(reference)->number;

		budget_poll(search->budget);
		if (face_winners(reference, winners))
			winners[number] = lappend(winners[number], reference);
	}
	for (int i = 0; i < ncollections; i++)
		demote_copies(winners[i]);

	foreach(cell, search->references)
	{
		Reference *reference = lfirst(cell);

		reference->score = rint(reference->score * SCORE_PRECISION) / SCORE_PRECISION;
	}
	list_sort(search->references, compare_references);
}
