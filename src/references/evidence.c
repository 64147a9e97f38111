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
	if (key->size > 1)
		return key->primary ? 1 : key->selected ? SELECTED_KEY : UNSELECTED_COMPOSITE_KEY;
	if (key->primary)
		return key->owned ? 1 : UNOWNED_PRIMARY_KEY;

	/* It is probably a copy of another table's row that happens not to repeat. */
	if (!key->declared && key->parts[0]->naming.variants[VARIANT_NESTED].count > 0)
		return ACCIDENTAL_KEY;
	return key->selected || (key->repeats && key->owned) ? SELECTED_KEY : UNSELECTED_KEY;
}

/* A field that shares such values with a key refers to it, however many orphans it has. */
static bool
is_unguessable(const Key *key)
{
	const Attribute *part = key->parts[0];

	return key->primary && (part->family == FAMILY_UUID || field_is_object_id(part->field));
}

/* From 0 to 1: how unlikely this many matches, or bytes of them, are to be an accident. */
static double
significance(double count)
{
	return 1 - exp(-count / SIGNIFICANT_COUNT);
}

static double
range_of(int64 min, int64 max)
{
	return Max((double) max - (double) min + 1, 1);
}

/* From 0 to 1: how much of the key's range the field's integers span, or the other way round. */
static double
span_of(const Reference *reference)
{
	const ValueSums *key = &reference->key->parts[0]->counts;
	double ratio = range_of(reference->evidence.spread.min, reference->evidence.spread.max) /
				   range_of(key->min, key->max);

	return Min(ratio, 1 / ratio);
}

static bool
is_marked(const Attribute *attribute)
{
	return attribute->naming.role == ROLE_KEY || attribute->naming.role == ROLE_PREPOSITION;
}

/*
 * Counts and amounts are small numbers, so integers are found in a key by chance as often as the
 * key is dense, between zero and its end or around those integers.  Where it is dense, all that
 * tells is that a field which is marked as a reference spans the key's range and no more, as random
 * picks from the key would.  Without a marker, each row must be such a pick.
 */
static double
integer_surprise(const Reference *reference, bool hinted)
{
	const Attribute *from = reference->from[0];
	const Attribute *to = reference->key->parts[0];
	double matches = reference->evidence.matches;
	double density = Max(reference->evidence.chance,
						 to->summary.distinct / Max(range_of(to->counts.min, to->counts.max),
													(double) to->counts.max));
	double span = span_of(reference);
	double picks = is_marked(from) ? matches : (double) from->nvalues;
	double fit = pow(Min(1, span * (1 + RANGE_SLACK / picks)), Min(matches, 64));
	double sparseness = (1 - Min(density, 1)) * Min(1, 2 * sqrt(span));

	if (from->key != NULL && (density > SPARSE_KEY_DENSITY || is_own_identifier(from)) &&
		!is_marked(from))
		return 0;
	if (is_own_identifier(from))
		return density < SPARSE_KEY_DENSITY ? significance(matches) : 0;

	/* Each digit that a match could not have guessed counts like another match. */
	return Max(sparseness * significance(matches * Max(1, -log10(density))),
			   (is_marked(from) || hinted) && from->key == NULL && reference->prefix == NULL &&
					   reference->subset.attribute == NULL
				   ? SERIAL_FIT * fit * significance(matches)
				   : 0);
}

/* Longer strings tell more, but in a field with no marker even a long one may be a common word. */
static double
string_surprise(const Reference *reference)
{
	double matches = reference->evidence.matches;
	double bytes = matches * Max(reference->evidence.spread.length - 1, MIN_STRING_BYTES);

	if (reference->from[0]->naming.role != ROLE_CONTENT || is_unguessable(reference->key))
		return significance(2 * bytes);
	return significance(bytes) * (1 - pow(COMMON_WORD_CHANCE, matches));
}

/* Two fields of codes like "007" are compared as the strings that they are. */
static bool
are_integers(const Reference *reference)
{
	const Attribute *from = reference->from[0];
	const Attribute *to = reference->key->parts[0];

	return reference->key->size == 1 && reference->evidence.spread.are_integers &&
		   attribute_spread(to).are_integers &&
		   (from->counts.padded * 2 <= from->nvalues || to->counts.padded * 2 <= to->nvalues);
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
	bool hinted = reference->key->primary && reference->evidence.name.strength >= HINTING_STRENGTH;
	double result;

	/* A match of dates or the like says nothing, since a calendar table holds them all. */
	if (reference->key->size > 1 || reference->evidence.matches == 0 || to->family >= FAMILY_TIME ||
		(to->family == FAMILY_TEXT && !to->field->type.is_enum && !field_has_key_type(to->field)) ||
		may_be_measure(reference->key))
		return 0;

	result =
		are_integers(reference) ? integer_surprise(reference, hinted) : string_surprise(reference);
	if (from->collection == to->collection && reference->key->number == 0 &&
		from->naming.role != ROLE_CONTENT)
		result = Max(result, HIERARCHY * from->hierarchy);
	if (is_own_identifier(from))
		result *= reference->key->primary ? SHARED_IDENTIFIER : 0;
	else if (from->key != NULL && !from->key->primary && !reference->key->primary &&
			 !reference->key->owned)
		result *= SHARED_SECOND_KEY;
	return result;
}

/* A factor that is 1 for a share of 1, and falls by "weight" as the share falls to 0. */
static double
weigh_in(double share, double weight)
{
	return 1 - weight + weight * share;
}

/* A name may be enough only for the key that a table is known by. */
static bool
is_main_key(const Reference *reference)
{
	const Key *key = reference->key;

	if (key->size > 1 || key->is_of_kind || reference->kind == REFERENCE_POLYMORPHIC)
		return false;
	return key->declared || (key->owned && key->parts[0]->naming.affixed) ||
		   (key->primary && (reference->evidence.names_table || !is_outgrown(key->parts[0])));
}

static bool
look_alike(const Attribute *from, const Attribute *to)
{
	return from->family == to->family &&
		   (to->family == FAMILY_TIME ||
			(from->length <= 2 * to->length && to->length <= 2 * from->length));
}

/*
 * Every list that has a third item has a second, so each position is at most as frequent as the one
 * before, but for a few slips.  The picks from a key are in no such order.
 */
static bool
counts_like_position(const Attribute *attribute)
{
	const SketchSummary *summary = &attribute->summary;
	const ValueSums *sums = &attribute->counts;
	int64 counts[MAX_SAMPLED_VALUES] = {0};
	int64 slips = 0;

	if (summary->nvalues < MIN_POSITIONS || sums->min < 0 || sums->min > 1 ||
		sums->max >= MAX_SAMPLED_VALUES)
		return false;
	for (int i = 0; i < summary->nvalues; i++)
		if (summary->values[i].is_integer)
			counts[summary->values[i].integer] += summary->values[i].count;
	for (int64 position = sums->min; position < sums->max; position++)
		slips += Max(counts[position + 1] - counts[position], 0);
	return (double) slips <= MAX_POSITION_SLIPS * (double) attribute->nvalues &&
		   counts[sums->min] >= 2 * counts[sums->max];
}

/*
 * A position or a measure keeps to the first few numbers of a serial key.  So may a reference, but
 * then its name must be beyond doubt.
 */
static bool
may_be_position(const Reference *reference)
{
	const Evidence *evidence = &reference->evidence;
	const NameSimilarity *name = &evidence->name;
	WordRole role = reference->from[0]->naming.role;

	if (!are_integers(reference) || reference->prefix != NULL ||
		reference->subset.attribute != NULL || evidence->spread.min > 1 ||
		reference->key->parts[0]->counts.min > 1 || evidence->matches <= 1)
		return false;
	if (evidence->coverage < POSITION_SPAN && span_of(reference) < POSITION_SPAN &&
		(role == ROLE_CONTENT || name->other_head || name->partial))
		return true;
	return role != ROLE_KEY && (name->other_head || name->strength == 0) &&
		   counts_like_position(reference->from[0]);
}

/* The share of a name's strength that the values leave it. */
static double
backing_of_name(const Reference *reference, double contained)
{
	if (may_be_position(reference))
		return COUNTING;
	if (!is_main_key(reference))
		return weigh_in(pow(contained, STRICT_EXPONENT), 1 - NAME_ALONE_STRICT);
	return weigh_in(contained * contained, look_alike(reference->from[0], reference->key->parts[0])
											   ? 1 - NAME_ALONE
											   : 1 - NAME_ALONE_UNLIKE);
}

/* Where a key starts at 1, programs write 0 or -1 for none, in however many rows. */
static bool
has_one_stand_in(const Reference *reference)
{
	const Attribute *from = reference->from[0];

	return are_integers(reference) && reference->subset.attribute == NULL &&
		   from->counts.min <= 0 && from->counts.min < reference->key->parts[0]->counts.min &&
		   reference->evidence.matches >= Max(from->summary.distinct - 1, 1);
}

/* The share of values that match: half by distinct values and half, once measured, by rows. */
static double
share_contained(const Reference *reference)
{
	double contained = reference->evidence.containment;

	if (has_one_stand_in(reference) && reference->from[0]->naming.role != ROLE_CONTENT)
		return (contained + 1) / 2;
	if (!reference->measured || reference->nvalues == 0)
		return contained;
	return (contained + 1 - (double) reference->orphans / (double) reference->nvalues) / 2;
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
	double contained = share_contained(reference);
	double by_name;
	double by_values;

	evidence->key_quality =
		key_quality(reference->key) * weigh_in(in_one_schema(reference), SAME_SCHEMA_WEIGHT);
	if (!compare_values || !has_values(reference))
	{
		reference->score =
			evidence->key_quality * evidence->name.strength *
			(compare_values ? NAME_OF_NOTHING
							: NAME_UNTESTED + EMBEDDING_WEIGHT * (1 - evidence->distance));
		return;
	}

	evidence->surprise = may_be_position(reference) ? 0 : surprise(reference);
	by_name = evidence->name.strength * backing_of_name(reference, contained);
	by_values = VALUES_ALONE * evidence->surprise *
				pow(contained, is_unguessable(reference->key) && reference->kind == REFERENCE_PLAIN
								   ? UNGUESSABLE_EXPONENT
								   : VALUES_EXPONENT);
	reference->score = evidence->key_quality * (1 - (1 - by_name) * (1 - by_values)) *
					   weigh_in(evidence->coverage, COVERAGE_WEIGHT);
}
