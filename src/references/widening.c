/*
 * widening.c
 *	  Puts a pair of more fields in the place of one that leads to only a part of a key.
 *
 * The wider pairs are measured with the others, but do not compete.  It is the narrow pair whose
 * names and values show that there is a reference, and the wider one takes over its score if the
 * further fields agree with the target's.
 */
#include "compat.h"

#include "miscadmin.h"

#include "references/reference_weights.h"
#include "references/widening.h"

/* Returns the pairs to measure besides these. */
List *
list_wider_pairs(const List *references)
{
	List *pairs = NIL;
	ListCell *cell;

	foreach(cell, references)
		pairs = list_concat(pairs, ((Reference *) lfirst(cell))->wider);
	return pairs;
}

/*
 * A key that repeats also matches a few rows by mistake, where it has only a namesake of their
 * target.  With an exact key, no match may be lost.
 */
static bool
agrees(const Reference *narrow, const Reference *wider)
{
	if (count_matching(wider) == 0)
		return false;
	if (!narrow->key->is_inexact)
		return count_matching(wider) == count_matching(narrow);
	return wider->evidence.key_uniqueness > narrow->evidence.key_uniqueness &&
		   (double) count_matching(wider) >= NEARLY_UNIQUE * (double) count_matching(narrow);
}

static bool
is_better(const Reference *a, const Reference *b)
{
	if (a->evidence.key_uniqueness != b->evidence.key_uniqueness)
		return a->evidence.key_uniqueness > b->evidence.key_uniqueness;
	if (count_matching(a) != count_matching(b))
		return count_matching(a) > count_matching(b);
	return a->key->size > b->key->size;
}

/* NULL if none agrees. */
static Reference *
best_wider_pair(const Reference *narrow)
{
	Reference *best = NULL;
	ListCell *cell;

	foreach(cell, narrow->wider)
		if (agrees(narrow, lfirst(cell)) && (best == NULL || is_better(lfirst(cell), best)))
			best = lfirst(cell);
	return best;
}

/*
 * An exact key needs no further field, and one table that has it too may only have copied it.  So
 * there must be several, and none that does without.
 */
static bool
is_carried_by_all(const List *references, const Reference *narrow, const Key *wider)
{
	bool has_another = false;
	ListCell *cell;

	foreach(cell, references)
	{
		const Reference *other = lfirst(cell);
		const Reference *best;

		if (other->key != narrow->key || other->score < DEFAULT_MIN_SCORE)
			continue;
		best = best_wider_pair(other);
		if (best == NULL || best->key != wider)
			return false;
		has_another |= referring_collection(other) != referring_collection(narrow);
	}
	return has_another;
}

/* If the wider key is declared, the same pair may have competed by itself, and lost. */
static List *
put_among(List *references, Reference *wider)
{
	ListCell *cell;

	foreach(cell, references)
	{
		const Reference *other = lfirst(cell);

		if (other->key == wider->key &&
			memcmp(other->from, wider->from, wider->key->size * sizeof(Attribute *)) == 0)
			references = foreach_delete_current(references, cell);
	}
	return lappend(references, wider);
}

/* The references must have competed.  Returns them with the wider pairs that have won. */
List *
widen_references(List *references)
{
	List *narrows = NIL;
	List *widers = NIL;
	ListCell *narrow_cell;
	ListCell *cell;

	foreach(cell, references)
	{
		Reference *narrow = lfirst(cell);
		Reference *wider = narrow->demotion == NULL ? best_wider_pair(narrow) : NULL;

		CHECK_FOR_INTERRUPTS();
		if (wider == NULL ||
			(!narrow->key->is_inexact && !is_carried_by_all(references, narrow, wider->key)))
			continue;
		narrows = lappend(narrows, narrow);
		widers = lappend(widers, wider);
	}
	forboth(narrow_cell, narrows, cell, widers)
	{
		Reference *narrow = lfirst(narrow_cell);
		Reference *wider = lfirst(cell);

		wider->score = narrow->score;
		wider->evidence.key_quality = narrow->evidence.key_quality;
		wider->evidence.surprise = narrow->evidence.surprise;
		reference_demote(narrow, OUTRANKED, "it is part of a reference of more fields");
		references = put_among(references, wider);
	}
	return references;
}
