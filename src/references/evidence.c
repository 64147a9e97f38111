/*
 * evidence.c
 *	  Combines what names and values say about a pair into its score.
 *
 * Either can be enough.  A name that is exactly right passes even when no value matches, as between
 * two extracts.  Values pass when they could hardly match by chance, which the small integers of
 * serial keys nearly always could.
 */
#include "compat.h"

#include <math.h>

#include "references/evidence.h"
#include "references/name_evidence.h"
#include "references/reference_weights.h"

/* How likely a key is to be what others refer to. */
static double
key_quality(const Key *key)
{
	const Naming *naming = &key->parts[0]->naming;

	if (key->size > 1)
		return key->primary ? 1 : key->selected ? SELECTED_KEY : UNSELECTED_COMPOSITE_KEY;
	if (key->primary)
		return naming->ownership >= OWNED ? 1 : UNOWNED_PRIMARY_KEY;

	/* It is probably a reference, or a copy of another table's row, that happens not to repeat. */
	if (!key->declared && naming->ownership < OWNED &&
		(naming->role == ROLE_KEY || naming->variants[VARIANT_NESTED].count > 0))
		return ACCIDENTAL_KEY;
	return key->selected ? SELECTED_KEY : UNSELECTED_KEY;
}

/* From 0 to 1: how unlikely this many matches, or bytes of them, are to be an accident. */
static double
significance(double count)
{
	return 1 - exp(-count / SIGNIFICANT_COUNT);
}

static double
range_of(const Attribute *attribute)
{
	return (double) attribute->max - (double) attribute->min + 1;
}

/*
 * Counts and amounts are small numbers, so integers are found in a key by chance as often as the
 * key is dense between zero and its end.  Where it is dense, all that tells is that a field which
 * is marked as a reference spans the key's range and no more, as random picks from the key would.
 */
static double
integer_surprise(const Attribute *from, const Attribute *to, double matches, bool hinted)
{
	double density = to->summary.distinct / Max(range_of(to), (double) to->max);
	double span = Min(range_of(from) / range_of(to), range_of(to) / range_of(from));
	double fit = pow(Min(1, span * (1 + RANGE_SLACK / matches)), Min(matches, 64));
	bool marked = from->naming.role == ROLE_KEY || from->naming.role == ROLE_PREPOSITION;
	double sparseness = (1 - Min(density, 1)) * Min(1, 2 * sqrt(span));

	if (from->key != NULL && (density > SPARSE_KEY_DENSITY || is_own_identifier(from)) && !marked)
		return 0;
	if (is_own_identifier(from))
		return density < SPARSE_KEY_DENSITY ? significance(matches) : 0;

	/* Each digit that a match could not have guessed counts like another match. */
	return Max(sparseness * significance(matches * Max(1, -log10(density))),
			   (marked || hinted) && from->key == NULL ? SERIAL_FIT * fit * significance(matches)
													   : 0);
}

/* Longer strings tell more, but in a field with no marker even a long one may be a common word. */
static double
string_surprise(const Attribute *from, double matches)
{
	double bytes = matches * Max(from->length - 1, MIN_STRING_BYTES);

	if (from->naming.role != ROLE_CONTENT)
		return significance(2 * bytes);
	return significance(bytes) * (1 - pow(COMMON_WORD_CHANCE, matches));
}

static bool
is_mostly_integers(const Attribute *attribute, const Attribute *other)
{
	return (attribute->nwhole + (other->family == FAMILY_NUMBER ? attribute->npadded : 0)) * 2 >
		   attribute->nvalues;
}

/* Times and amounts are often unique, and are shared by tables that do not refer to each other. */
static bool
may_be_measure(const Key *key)
{
	const Attribute *part = key->parts[0];

	return !key->primary && !key->declared && part->family == FAMILY_NUMBER &&
		   part->naming.role == ROLE_CONTENT && part->naming.ownership == 0;
}

/* How unlikely it is that the values which match do so by chance. */
static double
surprise(const Reference *reference)
{
	const Attribute *from = reference->from[0];
	const Attribute *to = reference->key->parts[0];
	double matches = reference->evidence.containment * from->summary.distinct;
	bool hinted = reference->key->primary && reference->evidence.name.strength >= HINTING_STRENGTH;
	double result;

	/* A match of dates or the like says nothing, since a calendar table holds them all. */
	if (reference->key->size > 1 || matches == 0 || to->family == FAMILY_OTHER ||
		(to->family == FAMILY_TEXT && !field_has_key_type(to->field)) ||
		may_be_measure(reference->key))
		return 0;

	if (is_mostly_integers(from, to) && is_mostly_integers(to, from))
		result = integer_surprise(from, to, matches, hinted);
	else
		result = string_surprise(from, matches);

	if (from->collection == to->collection && reference->key->number == 0 &&
		from->naming.role != ROLE_CONTENT)
		result = Max(result, HIERARCHY * from->hierarchy);
	if (is_own_identifier(from))
		result *= reference->key->primary ? SHARED_IDENTIFIER : 0;
	return result;
}

static double
name_alone(const Reference *reference)
{
	const Attribute *from = reference->from[0];
	const Attribute *to = reference->key->parts[0];

	if (reference->key->size > 1)
		return NAME_ALONE_COMPOSITE;
	return from->family == to->family && from->length <= 2 * to->length &&
				   to->length <= 2 * from->length
			   ? NAME_ALONE
			   : NAME_ALONE_UNLIKE;
}

/* A field that shares such values with a key refers to it, however many orphans it has. */
static bool
is_unguessable(const Key *key)
{
	const Attribute *part = key->parts[0];

	return key->primary && (part->family == FAMILY_UUID || field_is_object_id(part->field));
}

/* A factor that is 1 for a share of 1, and falls by "weight" as the share falls to 0. */
static double
weigh_in(double share, double weight)
{
	return 1 - weight + weight * share;
}

static bool
in_one_schema(const Reference *reference)
{
	return RelationGetNamespace(referring_collection(reference)->source->rel) ==
		   RelationGetNamespace(reference->key->collection->source->rel);
}

static bool
has_values(const Reference *reference)
{
	for (int i = 0; i < reference->key->size; i++)
		if (reference->from[i]->nvalues == 0)
			return false;
	return true;
}

/* Sets the score, and the evidence that follows from the rest. */
void
reference_score(Reference *reference, bool compare_values)
{
	Evidence *evidence = &reference->evidence;
	double contained = evidence->containment;
	double backing;
	double by_name;
	double by_values;

	evidence->key_quality =
		key_quality(reference->key) * weigh_in(in_one_schema(reference), SAME_SCHEMA_WEIGHT);
	if (!compare_values || !has_values(reference))
	{
		reference->score = evidence->key_quality * evidence->name.strength *
						   ((compare_values ? NAME_OF_NOTHING : NAME_UNTESTED) +
							EMBEDDING_WEIGHT_FOR_NAMES * evidence->embedding);
		return;
	}

	if (reference->measured && reference->nvalues > 0)
		contained = (contained + 1 - (double) reference->orphans / (double) reference->nvalues) / 2;
	evidence->surprise = surprise(reference);

	backing = reference->key->size > 1 ? pow(contained, COMPOSITE_EXPONENT) : contained;
	by_name = evidence->name.strength * weigh_in(backing, 1 - name_alone(reference));
	by_values =
		VALUES_ALONE * evidence->surprise *
		pow(contained, is_unguessable(reference->key) ? UNGUESSABLE_EXPONENT : VALUES_EXPONENT);
	reference->score = evidence->key_quality * (1 - (1 - by_name) * (1 - by_values)) *
					   weigh_in(evidence->coverage, COVERAGE_WEIGHT) *
					   weigh_in(evidence->embedding, EMBEDDING_WEIGHT);
}
