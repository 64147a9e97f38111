/*
 * implied.c
 *	  Finds the pairs that follow from two others.
 *
 * An airport names its city by name, province and country, and the city names its province by the
 * last two.  The airport's two then match a province as well, which says nothing new, and so does
 * its country.
 */
#include "compat.h"

#include "miscadmin.h"

#include "references/implied.h"
#include "references/reference_weights.h"

static bool
stands(const Reference *reference)
{
	return reference->score >= DEFAULT_MIN_SCORE && reference->demotion == NULL &&
		   reference_suits_constraint(reference);
}

/* Does the first step take each field of the pair to the field that the second has in its place? */
static bool
is_path(const Reference *pair, const Reference *first, const Reference *second)
{
	for (int i = 0; i < pair->key->size; i++)
	{
		int part = 0;

		while (part < first->key->size && first->from[part] != pair->from[i])
			part++;
		if (part == first->key->size || first->key->parts[part] != second->from[i])
			return false;
	}
	return true;
}

static bool
have_same_target(const Reference *a, const Reference *b)
{
	return a->key->size == b->key->size &&
		   memcmp(a->key->parts, b->key->parts, a->key->size * sizeof(Attribute *)) == 0;
}

/* Of two tables that refer to each other, one must keep its own pair. */
static bool
follows_from(const Reference *reference, const Reference *other)
{
	while (reference != NULL && reference != other)
		reference = reference->implied_by;
	return reference == other;
}

/*
 * The first step must lead to things that are named within their parent, as cities are, so that the
 * parent's key only qualifies the name.  Rows that refer to an order's numbered line, or to the
 * link of a part and a supplier, are about the order or the part too.
 */
static bool
may_imply(const Reference *first)
{
	const Key *key = first->key;

	if (key->size == 1 || !key->primary || !stands(first))
		return false;
	for (int i = 0; i < key->size; i++)
		if (key->parts[i]->parent == NULL && key->parts[i]->family == FAMILY_TEXT &&
			key->parts[i]->naming.role == ROLE_CONTENT)
			return true;
	return false;
}

/* A row that lacks another field of the first step has only the pair to check it. */
static void
demote_implied_by(const Reference *first, const List *standing)
{
	ListCell *cell;
	ListCell *second;

	foreach(cell, standing)
	{
		Reference *pair = lfirst(cell);

		if (referring_collection(pair) != referring_collection(first) || pair->declared ||
			pair->key->size >= first->key->size || pair->nvalues > first->nvalues)
			continue;
		foreach(second, standing)
			if (pair->implied_by == NULL && have_same_target(pair, lfirst(second)) &&
				is_path(pair, first, lfirst(second)) && !follows_from(lfirst(second), pair))
			{
				pair->implied_by = lfirst(second);
				reference_demote(pair, OUTRANKED, "it follows from a reference of more fields");
			}
	}
}

/* The references must otherwise have their final scores. */
void
demote_implied(const List *references)
{
	List *standing = NIL;
	ListCell *cell;

	foreach(cell, references)
		if (stands(lfirst(cell)) && ((Reference *) lfirst(cell))->measured)
			standing = lappend(standing, lfirst(cell));
	foreach(cell, standing)
	{
		CHECK_FOR_INTERRUPTS();
		if (may_imply(lfirst(cell)))
			demote_implied_by(lfirst(cell), standing);
	}
}
