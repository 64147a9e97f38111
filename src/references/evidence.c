/*
 * evidence.c
 *	  Weighs what names and values say about a pair.
 *
 * Either can carry a pair alone.  A name that is exactly right does so even when no value
 * matches, as between two extracts.  Values do so when they could hardly match by chance, which
 * the small integers of serial keys nearly always could.
 */
#include "compat.h"

#include <math.h>

#include "references/evidence.h"

/* An ownership at which a name is taken to be about its own table. */
#define OWNED 0.65

/* The worth of a key's own name as an alias, when it says nothing of the key's table. */
#define MARKED_ALIAS 0.95	/* country_key */
#define PRIMARY_ALIAS 0.7	/* symbol */
#define ORDINARY_ALIAS 0.45 /* name, email */

/* The worth of a table's name as an alias of a key that is not the table's main one. */
#define TABLE_ALIAS 0.7

/* What is left of a name's strength if the referring field... */
#define UNMARKED 0.85			/* has no marker: customer */
#define UNMARKED_QUALIFIED 0.55 /* has none, and further or other words: customer_age, client */
#define COUNTING 0.35			/* is a count: customers, num_customers */
#define OTHER_MARKER 0.9		/* has another marker than the key: customer_code */

#define PARENT_STRENGTH 0.8

/* Of author_id for a table of people: just enough if nearly all of its values match. */
#define PERSON_STRENGTH 0.57
#define QUALIFIED_PERSON_STRENGTH 0.55 /* auth_user, but also project_users */

/* A name of this strength, such as home_team's, marks a field as a reference. */
#define HINTING_STRENGTH 0.4

/* The share of a name's strength that needs no match of values. */
#define NAME_ALONE 0.55
#define NAME_ALONE_UNLIKE 0.35 /* when the values do not even look alike */
#define NAME_ALONE_COMPOSITE 0.2
#define NAME_UNTESTED 0.7	 /* when values are not compared */
#define NAME_OF_NOTHING 0.55 /* when there are none */

/* The most that values alone can give. */
#define VALUES_ALONE 0.9
#define SERIAL_FIT 0.8
#define HIERARCHY 0.8
#define SHARED_IDENTIFIER 0.75

/* This many values, or bytes of values, leave a chance of 1/e that a match is an accident. */
#define TELLING_COUNT 8.0

/* The shares of a score that hang on the finer evidence, which is there to break ties. */
#define COVERAGE_WEIGHT 0.03
#define SAME_SCHEMA_WEIGHT 0.02
#define EMBEDDING_WEIGHT 0.02
#define EMBEDDING_WEIGHT_FOR_NAMES 0.15

static void
add_alias(Target *target, Words words, double weight, bool in_full)
{
	if (words.count > 0)
		target->aliases[target->naliases++] = (KeyName){words, weight, in_full};
}

Target
target_of(const Key *key, int part)
{
	const Naming *naming = &key->parts[part]->naming;
	const Words *own = &naming->readings[READING_UNPREFIXED];
	const Words *table = &key->collection->name;
	bool owned = naming->ownership >= OWNED;
	bool marked = naming->role != ROLE_CONTENT;
	double weight = owned || key->size > 1 ? 1
					: marked			   ? MARKED_ALIAS
					: key->primary		   ? PRIMARY_ALIAS
										   : ORDINARY_ALIAS;
	Target target = {key, key->parts[part]};

	add_alias(&target, *own, weight, false);
	if (naming->prefixed)
		add_alias(&target, naming->readings[READING_WHOLE], weight, true);
	if (naming->readings[READING_NESTED].count > 0)
	{
		add_alias(&target, naming->readings[READING_NESTED], 1, true);
		return target;
	}
	if (owned || key->size == 1)
		add_alias(&target, *table, key->primary || (owned && marked) ? 1 : TABLE_ALIAS, false);
	if (!owned && own->count > 0)
		add_alias(&target, words_join(table, own), 1, true);
	return target;
}

static bool
is_primary(const Attribute *attribute)
{
	return attribute->key != NULL && attribute->key->primary;
}

/* Is it what its table's rows go by, and named for that? */
bool
is_own_identifier(const Attribute *attribute)
{
	return is_primary(attribute) && attribute->naming.ownership >= OWNED;
}

/* Two such keys with one name more likely have a foreign word for "id" than a link. */
static bool
is_unnamed_serial(const Attribute *attribute)
{
	return is_primary(attribute) && attribute->family == FAMILY_NUMBER &&
		   attribute->naming.role == ROLE_CONTENT && attribute->naming.ownership == 0;
}

typedef enum Leeway
{
	ANY_MATCH,
	NO_SPARE_WORDS, /* the referring name must be matched in full */
	EXACT_MATCH		/* and so must the alias */
} Leeway;

/* Raises *best to the likeness of one reading of a name to the target's best alias. */
static void
try_reading(Vocabulary *vocabulary, const Words *reading, Leeway leeway, const Target *target,
			Likeness *best)
{
	for (int i = 0; i < target->naliases && reading->count > 0; i++)
	{
		const KeyName *alias = &target->aliases[i];
		Likeness likeness = words_compare(vocabulary, reading, &alias->words);

		if ((likeness.qualified && leeway != ANY_MATCH) ||
			(likeness.partial && (alias->in_full || leeway == EXACT_MATCH)))
			continue;
		likeness.strength *= alias->weight;
		if (likeness.strength > best->strength)
			*best = likeness;
	}
}

static Likeness
best_reading(Vocabulary *vocabulary, const Attribute *from, const Target *target)
{
	const Words *readings = from->naming.readings;
	const Words *own = &readings[READING_UNPREFIXED];
	Likeness best = {0};

	try_reading(vocabulary, own, ANY_MATCH, target, &best);
	if (from->naming.prefixed)
		try_reading(vocabulary, &readings[READING_WHOLE], NO_SPARE_WORDS, target, &best);
	try_reading(vocabulary, &readings[READING_NESTED], own->count > 0 ? EXACT_MATCH : ANY_MATCH,
				target, &best);

	/* In the table of orders, status_id is short for order_status_id. */
	if (best.partial && own->count > 0)
	{
		Words in_context = words_join(&from->collection->name, own);

		try_reading(vocabulary, &in_context, EXACT_MATCH, target, &best);
	}
	return best;
}

static bool
names_a_parent(const Vocabulary *vocabulary, const Naming *naming)
{
	const Words *words = &naming->readings[READING_UNPREFIXED];

	if (words->count == 0)
		words = &naming->readings[READING_NESTED];
	return words->count == 1 && strcmp(word_text(vocabulary, words->words[0]), "parent") == 0;
}

/* Is a table's main key more likely named for that table than for the key that it resembles? */
static bool
names_own_rows(const Attribute *from, const Attribute *to, const Likeness *likeness)
{
	double ownership = from->naming.ownership;

	if (is_own_identifier(from) &&
		(ownership >= to->naming.ownership || ownership > likeness->strength))
		return true;

	/* A unique order_line_id numbers lines, and not orders. */
	return (is_primary(from) && likeness->other_head) ||
		   (is_unnamed_serial(from) && is_unnamed_serial(to));
}

/* The paper's rules 2 and 3, and what the two names' markers add to them. */
static Likeness
likeness_of_names(Vocabulary *vocabulary, const Attribute *from, const Target *target)
{
	const Naming *naming = &from->naming;
	const Naming *key_naming = &target->part->naming;
	bool same_table = from->collection == target->key->collection;
	Likeness best = best_reading(vocabulary, from, target);

	if (same_table && key_naming->ownership >= OWNED && names_a_parent(vocabulary, naming))
		best = (Likeness){.strength = PARENT_STRENGTH};
	else if (same_table && !best.qualified && from->field->group == NULL && from != target->part)
		return (Likeness){0}; /* in the table of orders, order_no is no other order's */

	if (target->key->size == 1 && names_own_rows(from, target->part, &best))
		return (Likeness){0};
	if (naming->counts && !key_naming->counts && from->family == FAMILY_NUMBER)
		best.strength *= COUNTING;
	else if (naming->role == ROLE_CONTENT && (best.qualified || best.inexact))
		best.strength *= UNMARKED_QUALIFIED;
	else if (naming->role == ROLE_CONTENT && key_naming->role != ROLE_CONTENT)
		best.strength *= UNMARKED;
	else if (key_naming->role != ROLE_CONTENT && naming->marker != key_naming->marker)
		best.strength *= OTHER_MARKER;
	return best;
}

Likeness
name_evidence(Vocabulary *vocabulary, const Attribute *from, const Target *target)
{
	const Words *table = &target->key->collection->name;
	Likeness best = likeness_of_names(vocabulary, from, target);

	if (from->naming.personal && from->naming.ownership == 0 && target->key->size == 1 &&
		is_own_identifier(target->part) && names_people(vocabulary, table))
		best.strength =
			Max(best.strength, table->count == 1 ? PERSON_STRENGTH : QUALIFIED_PERSON_STRENGTH);
	return best;
}

/* How likely a key is to be what others refer to. */
static double
key_quality(const Key *key)
{
	const Naming *naming = &key->parts[0]->naming;

	if (key->size > 1)
		return key->primary ? 1 : key->selected ? 0.9 : 0.7;
	if (key->primary)
		return naming->ownership >= OWNED ? 1 : 0.95;

	/* It is probably a reference, or a copy of another table's row, that happens not to repeat. */
	if (!key->declared && naming->ownership < OWNED &&
		(naming->role == ROLE_KEY || naming->readings[READING_NESTED].count > 0))
		return 0.6;
	return key->selected ? 0.9 : 0.8;
}

static double
tellingness(double count)
{
	return 1 - exp(-count / TELLING_COUNT);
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
	double fit = pow(Min(1, span * (1 + 4 / matches)), Min(matches, 64));
	bool marked = from->naming.role == ROLE_KEY || from->naming.role == ROLE_PREPOSITION;
	double sparseness = (1 - Min(density, 1)) * Min(1, 2 * sqrt(span));

	if (from->key != NULL && (density > 0.01 || is_own_identifier(from)) && !marked)
		return 0;
	if (is_own_identifier(from))
		return density < 0.01 ? tellingness(matches) : 0;

	/* Each digit that a match could not have guessed counts like another match. */
	return Max(sparseness * tellingness(matches * Max(1, -log10(density))),
			   (marked || hinted) && from->key == NULL ? SERIAL_FIT * fit * tellingness(matches)
													   : 0);
}

/* Longer strings tell more, but in a field with no marker even a long one may be a common word. */
static double
string_surprise(const Attribute *from, double matches)
{
	double bytes = matches * Max(from->length - 1, 0.5);

	if (from->naming.role != ROLE_CONTENT)
		return tellingness(2 * bytes);
	return tellingness(bytes) * (1 - pow(0.5, matches));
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

	/* A calendar holds every date. */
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

	/* Tables about the same things share some combinations, and the names of their parts. */
	backing = reference->key->size > 1 ? pow(contained, 3) : contained;
	by_name = evidence->name.strength * weigh_in(backing, 1 - name_alone(reference));
	by_values = VALUES_ALONE * evidence->surprise *
				pow(contained, is_unguessable(reference->key) ? 0.5 : 4);
	reference->score = evidence->key_quality * (1 - (1 - by_name) * (1 - by_values)) *
					   weigh_in(evidence->coverage, COVERAGE_WEIGHT) *
					   weigh_in(evidence->embedding, EMBEDDING_WEIGHT);
}
