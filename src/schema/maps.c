/*
 * maps.c
 *	  Finds the objects whose keys are data, and folds those keys into one step.
 *
 * A key is "loose" if it reads as a value, or if most of the objects at its path lack it.  The
 * object is a map if its loose keys are values, or if they are many, rare and hold the same kind
 * of thing.  The optional parts of a record are rare too, but there are only so many of them.
 * Keys that are not loose keep their own paths beside .*, so that a record with a fixed part
 * does not lose it.
 */
#include "compat.h"

#include "miscadmin.h"

#include "schema/maps.h"

/* How many loose keys make a map, if they are... */
#define ENOUGH_VALUES 3		 /* numbers, times, hashes or addresses */
#define ENOUGH_SUSPECT 20	 /* numbered, or hardly ever seen twice */
#define ENOUGH_RARE 100		 /* only rare */
#define ENOUGH_IN_RECORD 200 /* not values, and mixed with fixed keys */

#define NEARLY_ALL 0.9
#define RARE 0.1
#define MIN_HASH_LENGTH 16
#define DIGITS "0123456789"

typedef struct KeyCensus
{
	int fixed;
	int loose;
	int values;
	int numbered;
	int kinds[NUM_VALUE_KINDS];
	int64 visits;
} KeyCensus;

static bool
key_is_numbered(Image key)
{
	return strpbrk(key.bytes, DIGITS) != NULL;
}

static bool
key_is_value(Image key)
{
	const char *at_sign = strchr(key.bytes, '@');

	if (at_sign != NULL && at_sign > key.bytes && strchr(at_sign, '.') != NULL)
		return true;
	if (strstr(key.bytes, "://") != NULL)
		return true;
	return key_is_numbered(key) && (strspn(key.bytes, DIGITS "-.:/") == key.length ||
									(key.length >= MIN_HASH_LENGTH &&
									 strspn(key.bytes, DIGITS "abcdefABCDEF-") == key.length) ||
									hidden_types_among(key, HIDDEN_ANY) != HIDDEN_NONE);
}

/* In a crowded tree, a key no longer gets the benefit of the doubt. */
static bool
is_loose(const Field *member, bool crowded)
{
	return !member->pinned &&
		   (member->tally.visits * 2 < member->parent->tally.kinds[VALUE_OBJECT] ||
			key_is_value(member->key) ||
			(crowded && (member->tally.visits == 1 || key_is_numbered(member->key))));
}

static KeyCensus
count_loose_keys(const Field *object, bool crowded)
{
	KeyCensus census = {0};

	for (int i = 0; i < object->nmembers; i++)
	{
		const Field *member = object->members[i];
		ValueKind kind = field_usual_kind(member);

		if (!is_loose(member, crowded))
		{
			census.fixed += !member->pinned;
			continue;
		}
		census.loose++;
		census.values += key_is_value(member->key);
		census.numbered += key_is_numbered(member->key);
		census.kinds[kind == VALUE_INTEGER ? VALUE_DECIMAL : kind]++;
		census.visits += member->tally.visits;
	}
	return census;
}

static bool
is_map(const Field *object, bool crowded)
{
	KeyCensus census = count_loose_keys(object, crowded);
	double nearly_all = NEARLY_ALL * census.loose;
	bool rare =
		(double) census.visits <= RARE * census.loose * (double) object->tally.kinds[VALUE_OBJECT];
	bool alike = false;

	if (census.values >= ENOUGH_VALUES && census.values >= nearly_all)
		return true;
	if (census.loose < (census.fixed > 0 ? ENOUGH_IN_RECORD : ENOUGH_SUSPECT))
		return false;
	for (ValueKind kind = 0; kind < VALUE_NULL; kind++)
		alike |= census.kinds[kind] + census.kinds[VALUE_NULL] >= nearly_all;
	return alike && (census.numbered >= nearly_all ||
					 (rare && (census.loose >= ENOUGH_RARE || census.visits <= 2 * census.loose)));
}

static void fold_keys(FieldTree *tree, Field *object, bool crowded);

/* Moves one subtree's paths into another's, with the counts that decide what is a map. */
static void
absorb(FieldTree *tree, Field *into, Field *from)
{
	int position = 0;

	CHECK_FOR_INTERRUPTS();
	into->tally.visits += from->tally.visits;
	for (int kind = 0; kind < NUM_VALUE_KINDS; kind++)
		into->tally.kinds[kind] += from->tally.kinds[kind];

	if (from->any_key != NULL)
	{
		if (into->any_key == NULL)
			fold_keys(tree, into, true);
		absorb(tree, into->any_key, from->any_key);
	}
	if (from->elements != NULL)
		absorb(tree, field_elements(tree, into), from->elements);
	for (int i = 0; i < from->nmembers; i++)
	{
		Image key = from->members[i]->key;
		Field *member = field_find_member(into, key, &position);

		if (member == NULL)
			member =
				into->any_key != NULL ? into->any_key : field_add_member(tree, into, key, position);
		absorb(tree, member, from->members[i]);
	}
	field_free(tree, from);
}

static void
fold_keys(FieldTree *tree, Field *object, bool crowded)
{
	Field *any_key = field_any_key(tree, object);
	int kept = 0;

	for (int i = 0; i < object->nmembers; i++)
	{
		Field *member = object->members[i];

		if (is_loose(member, crowded))
			absorb(tree, any_key, member);
		else
			object->members[kept++] = member;
	}
	object->nmembers = kept;
}

static bool
fold_maps_below(FieldTree *tree, Field *field, bool crowded)
{
	bool full = field->nmembers >= MAX_MEMBERS;
	bool folded =
		field->any_key == NULL && field->verdict == PATH_KEPT && (full || is_map(field, crowded));
	List *children;
	ListCell *cell;

	CHECK_FOR_INTERRUPTS();
	if (folded)
		fold_keys(tree, field, crowded || full);
	children = field_children(field);
	foreach(cell, children)
		folded |= fold_maps_below(tree, lfirst(cell), crowded);
	list_free(children);
	return folded;
}

/*
 * Returns true if it found a new map, after which the tree's tallies are good for nothing but
 * finding more.  A tree is crowded if it has no room for another path.
 */
bool
fold_maps(FieldTree *tree, bool crowded)
{
	return fold_maps_below(tree, tree->root, crowded);
}
