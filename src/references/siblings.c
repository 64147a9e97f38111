/*
 * siblings.c
 *	  Judges a pair of several fields by the parents that those fields have.
 *
 * A field has one parent, so it can only stand for a part of a key that has the same.  If every
 * part of a key is another table's key, or a time, then any two tables about those things share
 * many combinations: a product's prices and its stock by day, or its names and its descriptions by
 * language.  They are siblings, and neither refers to the other.  So are two tables with the same
 * key of which neither has all of the other's rows.
 */
#include "compat.h"

#include "references/parents.h"
#include "references/reference_weights.h"
#include "references/siblings.h"

#define FIRST_YEAR 1800
#define LAST_YEAR 2100

/* A field that has no parent may yet be a reference that was missed. */
bool
have_same_parent(const Attribute *from, const Attribute *part)
{
	const Attribute *own = first_ancestor(from);

	if (own == from || own == first_ancestor(part))
		return true;

	/* A part that is not a reference itself may be unique enough to have drawn the field alone. */
	return part->parent == NULL && (from->parent->evidence.name.strength < DECISIVE_STRENGTH ||
									own->collection == part->collection);
}

/* A series may reach further back in a few rows. */
static bool
holds_years(const Attribute *attribute)
{
	const SketchSummary *summary = &attribute->summary;
	int64 years = 0;
	int64 all = 0;

	if (attribute->family != FAMILY_NUMBER || attribute->counts.max > LAST_YEAR)
		return false;
	for (int i = 0; i < summary->nvalues; i++)
	{
		const SampledValue *value = &summary->values[i];

		all += value->count;
		years += value->is_integer && value->integer >= FIRST_YEAR ? value->count : 0;
	}
	return attribute->counts.min >= FIRST_YEAR ||
		   (double) years > MIN_CONSTANT_SHARE * (double) all;
}

/* Years, like other times, belong to no table. */
static bool
is_period(const Attribute *part)
{
	return holds_times(part) || holds_years(part);
}

static bool
has_only_shared_parts(const Key *key)
{
	for (int i = 0; i < key->size; i++)
		if (key->parts[i]->parent == NULL && !is_period(key->parts[i]))
			return false;
	return true;
}

/* Do the referring fields identify the rows of their own table? */
static bool
is_one_to_one(const Reference *reference)
{
	ListCell *cell;

	foreach(cell, referring_collection(reference)->keys)
	{
		const Key *own = lfirst(cell);

		if (own->primary && count_shared_fields(own->parts, own->size, reference->from,
												reference->key->size) == own->size)
			return true;
	}
	return false;
}

/*
 * The exception is a table that lists which combinations are allowed, as one of suppliers and their
 * parts does.  It has few of all that there could be, and yet every one that the other table uses.
 */
static bool
lists_allowed_combinations(const Reference *reference)
{
	const Key *key = reference->key;
	double combinations = 1;

	for (int i = 0; i < key->size; i++)
	{
		if (is_period(key->parts[i]))
			return false;
		combinations *= key->parts[i]->summary.distinct;
	}
	return key->primary && !is_one_to_one(reference) &&
		   (double) key->collection->shape->nrows <= MAX_ALLOWED_SHARE * combinations &&
		   reference->evidence.containment >= NEARLY_CONTAINED;
}

/* Are both tables keyed by these fields, and has each of them rows that the other lacks? */
static bool
only_overlap(const Reference *reference)
{
	return reference->measured && is_one_to_one(reference) &&
		   Max(reference->evidence.containment, reference->evidence.coverage) <
			   MIN_PART_CONTAINMENT;
}

/* The pair must be scored, and the fields of both tables must have their parents. */
void
judge_composite(Reference *reference)
{
	const Key *key = reference->key;

	if (reference->declared)
		return;
	for (int i = 0; i < key->size; i++)
		if (!have_same_parent(reference->from[i], key->parts[i]))
			reference_demote(reference, OUTRANKED, "one of the fields refers to another table");
	reference->kind = REFERENCE_PLAIN;
	if (reference->demotion == NULL &&
		(only_overlap(reference) ||
		 (has_only_shared_parts(key) && !lists_allowed_combinations(reference))))
	{
		reference->kind = REFERENCE_SIBLING;
		reference_demote(reference, SIBLING, "the two tables only share their parents' keys");
	}
}
