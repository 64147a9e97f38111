/*
 * composites.c
 *	  Finds the candidate pairs whose key has several fields.
 *
 * The few fields of a table that could stand for each part are tried in every combination.  By then
 * each field has its likely parent, which rules out most of them.
 */
#include "compat.h"

#include "references/composites.h"
#include "references/evidence.h"
#include "references/name_evidence.h"
#include "references/parents.h"
#include "references/reference_weights.h"
#include "references/siblings.h"

/* The most fields that are tried for a part of a key, and pairs that are kept for a field. */
#define MAX_CHOICES 3
#define MAX_PAIRS_PER_FIELD 8

/* Without a like name, a part of a composite key needs this many bytes of distinct values. */
#define MIN_PART_BYTES 32

/* A field that could stand for one part of a composite key. */
typedef struct PartChoice
{
	Referrer *referrer;
	NameSimilarity name;
	double containment;
} PartChoice;

typedef struct CompositeChoices
{
	const ReferenceContext *context;
	Key *key;
	KeyAliases targets[MAX_KEY_SIZE];
	PartChoice choices[MAX_KEY_SIZE][MAX_CHOICES + 1]; /* by part, strongest first */
	int nchoices[MAX_KEY_SIZE];
	const PartChoice *chosen[MAX_KEY_SIZE];
	Reference *narrow; /* the pair that is being widened, or NULL */
} CompositeChoices;

/* A table's own key can only complete a pair, as a country's code does the name of its capital. */
static bool
may_stand_for(const CompositeChoices *composite, const Attribute *from, const Attribute *part)
{
	return from == part || !is_own_identifier(from) ||
		   (composite->narrow != NULL && first_ancestor(part) == from);
}

static bool
weigh_choice(const CompositeChoices *composite, const KeyAliases *target, PartChoice *choice)
{
	const ReferenceContext *context = composite->context;
	const Attribute *from = choice->referrer->attribute;
	const Attribute *to = target->part;
	bool compare_values = context->options.compare_values;
	double containment;

	if (choice->referrer->prefix != NULL || !have_same_parent(from, to) ||
		!may_stand_for(composite, from, to) || !may_pair(from, to, compare_values))
		return false;
	choice->name = from == to ? (NameSimilarity){.syntactic = 1, .strength = 1}
							  : name_evidence(context->vocabulary, from, target).similarity;
	if (choice->name.strength < MIN_PART_STRENGTH &&
		(from->counts.whole > 0 || from->summary.distinct * from->length < MIN_PART_BYTES))
		return false;

	containment = compare_values && from->family != FAMILY_TIME
					  ? summary_containment(&from->summary, &to->summary)
					  : -1;
	choice->containment = containment >= 0 ? containment : 1;
	if (choice->name.strength >= MIN_PART_STRENGTH)
		return from->family == to->family || containment > 0;
	choice->name.strength = CONTAINED_PART_STRENGTH;
	return containment >= MIN_PART_CONTAINMENT;
}

/* Returns false if no field could stand for the part. */
static bool
list_choices(CompositeChoices *composite, const List *referrers, int part)
{
	PartChoice *choices = composite->choices[part];
	int limit = composite->key->size <= MAX_CHOICES ? MAX_CHOICES : MAX_CHOICES - 1;
	int count = 0;
	ListCell *cell;

	foreach(cell, referrers)
	{
		PartChoice choice = {lfirst(cell)};
		int place = count;

		if (!weigh_choice(composite, &composite->targets[part], &choice))
			continue;
		for (; place > 0 && choices[place - 1].name.strength < choice.name.strength; place--)
			choices[place] = choices[place - 1];
		choices[place] = choice;
		count = Min(count + 1, limit);
	}
	composite->nchoices[part] = count;
	return count > 0;
}

static void
offer_composite(const CompositeChoices *composite)
{
	Key *key = composite->key;
	Reference reference = {.key = key, .evidence.containment = 1};
	NameSimilarity *name = &reference.evidence.name;
	Referrer *most_distinct = NULL;

	for (int i = 0; i < key->size; i++)
	{
		const PartChoice *choice = composite->chosen[i];

		reference.from[i] = choice->referrer->attribute;
		name->strength += choice->name.strength / key->size;
		name->syntactic += choice->name.syntactic / key->size;
		name->semantic += choice->name.semantic / key->size;
		reference.evidence.containment = Min(reference.evidence.containment, choice->containment);
		if (most_distinct == NULL ||
			reference.from[i]->summary.distinct > most_distinct->attribute->summary.distinct)
			most_distinct = choice->referrer;
	}
	if (most_distinct == NULL ||
		memcmp(reference.from, key->parts, key->size * sizeof(Attribute *)) == 0)
		return;
	reference_score(&reference, composite->context->options.compare_values);
	if (composite->narrow != NULL)
	{
		Reference *wider = budget_resize(composite->context->budget, NULL, sizeof(Reference));

		*wider = reference;
		composite->narrow->wider = lappend(composite->narrow->wider, wider);
		return;
	}
	judge_composite(&reference);
	offer_pair(composite->context, &most_distinct->composites, MAX_PAIRS_PER_FIELD, &reference);
}

/* Tries every way to choose different fields, from at most one array, for the remaining parts. */
static void
choose_parts(CompositeChoices *composite, int part, const Field *group)
{
	if (part >= composite->key->size)
	{
		offer_composite(composite);
		return;
	}
	for (int i = 0; i < composite->nchoices[part]; i++)
	{
		const PartChoice *choice = composite->chosen[part] = &composite->choices[part][i];
		const Field *own_group = choice->referrer->attribute->field->group;
		bool fits = group == NULL || own_group == NULL || own_group == group;

		for (int earlier = 0; earlier < part; earlier++)
			fits &= composite->chosen[earlier]->referrer != choice->referrer;
		if (fits)
			choose_parts(composite, part + 1, group != NULL ? group : own_group);
	}
}

/* Takes a List of Referrers for each table, and adds to their composites. */
void
pair_with_composite(const ReferenceContext *context, const List *referrers, Key *key)
{
	CompositeChoices composite = {context, key};
	ListCell *cell;

	/* Only a constraint leads to a key of more fields. */
	if (key->size > MAX_KEY_SIZE)
		return;
	for (int part = 0; part < key->size; part++)
		composite.targets[part] = key_aliases(key, part);
	foreach(cell, referrers)
	{
		const List *own = lfirst(cell);
		const Collection *collection =
			own != NIL ? ((Referrer *) linitial(own))->attribute->collection : NULL;
		int part = 0;

		budget_poll(context->budget);
		if (collection == NULL || !collection->refers || shares_rows(collection, key->collection))
			continue;
		while (part < key->size && list_choices(&composite, own, part))
			part++;
		if (part == key->size)
			choose_parts(&composite, 0, NULL);
	}
}

/* A part that the narrow key has too keeps its field.  Returns false for any other. */
static bool
keep_choice(CompositeChoices *composite, const List *referrers, int part)
{
	const Reference *narrow = composite->narrow;
	ListCell *cell;

	for (int i = 0; i < narrow->key->size; i++)
		foreach(cell, narrow->key->parts[i] == composite->key->parts[part] ? referrers : NIL)
			if (((Referrer *) lfirst(cell))->attribute == narrow->from[i])
			{
				composite->choices[part][0] =
					(PartChoice){lfirst(cell), narrow->evidence.name, narrow->evidence.containment};
				composite->nchoices[part] = 1;
				return true;
			}
	return false;
}

/* Sets a pair's wider ones, given the Referrers of its table. */
void
pair_with_wider_keys(const ReferenceContext *context, const List *referrers, Reference *narrow)
{
	ListCell *cell;

	if (narrow->declared || !reference_suits_constraint(narrow))
		return;
	foreach(cell, narrow->key->wider)
	{
		CompositeChoices composite = {context, lfirst(cell), .narrow = narrow};
		int part = 0;

		budget_poll(context->budget);
		for (; part < composite.key->size; part++)
		{
			composite.targets[part] = key_aliases(composite.key, part);
			if (!keep_choice(&composite, referrers, part) &&
				!list_choices(&composite, referrers, part))
				break;
		}
		if (part == composite.key->size)
			choose_parts(&composite, 0, NULL);
	}
}
