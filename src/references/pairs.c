/*
 * pairs.c
 *	  Nominates the pairs of fields and keys that are worth measuring.
 *
 * Every field is held against every key, but no table is read for that.  A sample of each
 * field's distinct values goes into one dictionary, and each key's hashes are run past that
 * dictionary once.
 */
#include "compat.h"

#include "catalog/pg_inherits.h"
#include "utils/rel.h"

#include "references/comparison.h"
#include "references/evidence.h"

#define MAX_PROBES 96

/* A field none of whose first so many probes is in a key is taken to share nothing with it. */
#define PATIENCE 24

/* Estimates can be off, so a pair is measured if it reaches this share of the threshold. */
#define BENEFIT_OF_DOUBT 0.75
#define LEAST_SCORE 0.05

/* The most keys that a field is measured against, and fields tried for a part of a key. */
#define MAX_RIVALS 3
#define MAX_CHOICES 3
#define MAX_COMPOSITE_PAIRS_PER_FIELD 8

/* For a part of a composite key: the least strength of name, and what values alone are worth. */
#define MIN_PART_STRENGTH 0.5
#define CONTAINED_PART_STRENGTH 0.4
#define MIN_PART_CONTAINMENT 0.9
#define MIN_PART_BYTES 32

/* A field that may refer. */
typedef struct Referrer
{
	Attribute *attribute;
	Code probes[MAX_PROBES];
	int nprobes;
	List *singles;	  /* the best References so far */
	List *composites; /* likewise, of those in which it has the most distinct values */
} Referrer;

typedef struct Nomination
{
	ReferenceSearch *search;
	double least_score;
	List *referrers; /* a List of Referrers for each collection */
	Dictionary *probes;
	const Key **found_in; /* by probe, the last key that had it */
} Nomination;

/* A key of a table that is not asked about may still outrank a pair in the other direction. */
static List *
list_referrers(Nomination *nomination, const Collection *collection)
{
	List *referrers = NIL;
	ListCell *cell;

	foreach(cell, collection->attributes)
	{
		Attribute *attribute = lfirst(cell);
		Referrer *referrer;

		if (!attribute->plausible || (!collection->refers && attribute->key == NULL))
			continue;
		referrer = budget_resize(nomination->search->budget, NULL, sizeof(Referrer));
		*referrer = (Referrer){attribute, .nprobes = Min(attribute->summary.nsample, MAX_PROBES)};
		for (int i = 0; i < referrer->nprobes; i++)
			referrer->probes[i] =
				dictionary_code_word(nomination->probes, attribute->summary.sample[i]);
		referrers = lappend(referrers, referrer);
		budget_poll(nomination->search->budget);
	}
	return referrers;
}

static void
mark_probes(Nomination *nomination, const Key *key)
{
	Tape *tape = key->parts[0]->summary.all;
	Image value;
	uint64 hash;

	if (tape == NULL)
		return;
	for (tape_rewind(tape); tape_read(tape, &value);)
	{
		memcpy(&hash, value.bytes, sizeof(hash));
		nomination->found_in[dictionary_find_word(nomination->probes, hash)] = key;
	}
}

static double
estimate_containment(const Nomination *nomination, const Referrer *referrer, const Key *key)
{
	int found = 0;

	for (int i = 0; i < referrer->nprobes && (found > 0 || i < PATIENCE); i++)
		found += nomination->found_in[referrer->probes[i]] == key;
	return found > 0 ? (double) found / referrer->nprobes : 0;
}

/* The paper's rule 1.  Fields of different families must prove themselves by a shared value. */
static bool
may_pair(const Attribute *from, const Attribute *to, bool share_values)
{
	return (from->family == to->family || share_values) &&
		   (from->family != FAMILY_OTHER || from->field->type.id == to->field->type.id) &&
		   (from == to || !list_member_ptr(to->copies, from)) &&
		   choose_comparison(from, to) != COMPARE_NEVER;
}

/* Puts a reference among the best few, if it belongs there. */
static void
offer(Nomination *nomination, List **best, int limit, Reference *reference)
{
	ReferenceSearch *search = nomination->search;

	reference->evidence.embedding = 1;
	reference_score(reference, search->options.compare_values);
	if (reference->score < nomination->least_score ||
		(list_length(*best) == limit && reference->score <= ((Reference *) llast(*best))->score))
		return;
	if (list_length(*best) < limit)
		*best = lappend(*best, budget_resize(search->budget, NULL, sizeof(Reference)));
	*(Reference *) llast(*best) = *reference;
	list_sort(*best, compare_references);
}

static void
pair_with_single(Nomination *nomination, const List *referrers, const Target *target)
{
	Key *key = target->part->key;
	ListCell *cell;

	foreach(cell, referrers)
	{
		Referrer *referrer = lfirst(cell);
		Attribute *from = referrer->attribute;
		double containment = estimate_containment(nomination, referrer, key);
		Reference reference;

		if (from == target->part || !may_pair(from, target->part, containment > 0))
			continue;
		reference = (Reference){{from}, key};
		reference.evidence.name = name_evidence(nomination->search->vocabulary, from, target);
		if (reference.evidence.name.strength == 0 && containment == 0)
			continue;
		reference.evidence.containment = containment;
		reference.evidence.coverage =
			Min(1, containment * from->summary.distinct / Max(target->part->summary.distinct, 1));
		offer(nomination, &referrer->singles, MAX_RIVALS, &reference);
	}
}

/* A field that could stand for one part of a composite key. */
typedef struct Choice
{
	Referrer *referrer;
	Likeness name;
	double containment;
} Choice;

typedef struct Assembly
{
	Key *key;
	Choice choices[MAX_KEY_SIZE][MAX_CHOICES + 1]; /* by part, strongest first */
	int nchoices[MAX_KEY_SIZE];
	const Choice *chosen[MAX_KEY_SIZE];
} Assembly;

static bool
weigh_choice(Nomination *nomination, const Target *target, Choice *choice)
{
	const Attribute *from = choice->referrer->attribute;
	const Attribute *to = target->part;
	bool compare_values = nomination->search->options.compare_values;
	double containment;

	if (!may_pair(from, to, compare_values) || (from != to && is_own_identifier(from)))
		return false;
	choice->name = from == to ? (Likeness){.syntactic = 1, .strength = 1}
							  : name_evidence(nomination->search->vocabulary, from, target);
	if (choice->name.strength < MIN_PART_STRENGTH &&
		(from->nwhole > 0 || from->summary.distinct * from->length < MIN_PART_BYTES))
		return false;

	containment = compare_values ? summary_containment(&from->summary, &to->summary) : -1;
	choice->containment = containment >= 0 ? containment : 1;
	if (choice->name.strength >= MIN_PART_STRENGTH)
		return from->family == to->family || containment > 0;
	choice->name.strength = CONTAINED_PART_STRENGTH;
	return containment >= MIN_PART_CONTAINMENT;
}

static int
list_choices(Nomination *nomination, const List *referrers, const Target *target, Choice *choices)
{
	int limit = target->key->size <= MAX_CHOICES ? MAX_CHOICES : MAX_CHOICES - 1;
	int count = 0;
	ListCell *cell;

	foreach(cell, referrers)
	{
		Choice choice = {lfirst(cell)};
		int place = count;

		if (!weigh_choice(nomination, target, &choice))
			continue;
		for (; place > 0 && choices[place - 1].name.strength < choice.name.strength; place--)
			choices[place] = choices[place - 1];
		choices[place] = choice;
		count = Min(count + 1, limit);
	}
	return count;
}

static void
offer_assembly(Nomination *nomination, const Assembly *assembly)
{
	Key *key = assembly->key;
	Reference reference = {.key = key, .evidence.containment = 1};
	Likeness *name = &reference.evidence.name;
	Referrer *keeper = NULL;

	for (int i = 0; i < key->size; i++)
	{
		const Choice *choice = assembly->chosen[i];

		reference.from[i] = choice->referrer->attribute;
		name->strength += choice->name.strength / key->size;
		name->syntactic += choice->name.syntactic / key->size;
		name->semantic += choice->name.semantic / key->size;
		reference.evidence.containment = Min(reference.evidence.containment, choice->containment);
		if (keeper == NULL ||
			reference.from[i]->summary.distinct > keeper->attribute->summary.distinct)
			keeper = choice->referrer;
	}
	if (keeper != NULL && memcmp(reference.from, key->parts, key->size * sizeof(Attribute *)) != 0)
		offer(nomination, &keeper->composites, MAX_COMPOSITE_PAIRS_PER_FIELD, &reference);
}

/* Tries every way to choose different fields, from at most one array, for the remaining parts. */
static void
assemble(Nomination *nomination, Assembly *assembly, int part, const Field *group)
{
	if (part >= assembly->key->size)
	{
		offer_assembly(nomination, assembly);
		return;
	}
	for (int i = 0; i < assembly->nchoices[part]; i++)
	{
		const Choice *choice = assembly->chosen[part] = &assembly->choices[part][i];
		const Field *own_group = choice->referrer->attribute->field->group;
		bool fits = group == NULL || own_group == NULL || own_group == group;

		for (int earlier = 0; earlier < part; earlier++)
			fits &= assembly->chosen[earlier]->referrer != choice->referrer;
		if (fits)
			assemble(nomination, assembly, part + 1, group != NULL ? group : own_group);
	}
}

static void
pair_with_composite(Nomination *nomination, const List *referrers, Key *key, const Target *targets)
{
	Assembly assembly;

	assembly.key = key;
	for (int part = 0; part < key->size; part++)
	{
		assembly.nchoices[part] =
			list_choices(nomination, referrers, &targets[part], assembly.choices[part]);
		if (assembly.nchoices[part] == 0)
			return;
	}
	assemble(nomination, &assembly, 0, NULL);
}

/* A table's rows are also its parent's, and do not refer to themselves there. */
static bool
shares_rows(const Collection *a, const Collection *b)
{
	Form_pg_class left = a->source->rel->rd_rel;
	Form_pg_class right = b->source->rel->rd_rel;

	return a != b && ((left->relhassubclass && typeInheritsFrom(right->reltype, left->reltype)) ||
					  (right->relhassubclass && typeInheritsFrom(left->reltype, right->reltype)));
}

static void
pair_with_key(Nomination *nomination, Key *key)
{
	Target targets[MAX_KEY_SIZE];
	ListCell *collection;
	ListCell *referrers;

	/* The paper looks no further than the cliff. */
	if (!nomination->search->options.compare_values && !key->selected)
		return;
	for (int part = 0; part < key->size; part++)
		targets[part] = target_of(key, part);
	if (key->size == 1)
		mark_probes(nomination, key);

	forboth(collection, nomination->search->collections, referrers, nomination->referrers)
	{
		budget_poll(nomination->search->budget);
		if (shares_rows(lfirst(collection), key->collection))
			continue;
		if (key->size == 1)
			pair_with_single(nomination, lfirst(referrers), targets);
		else if (((Collection *) lfirst(collection))->refers)
			pair_with_composite(nomination, lfirst(referrers), key, targets);
	}
}

static Collection *
find_collection(const ReferenceSearch *search, Oid relid)
{
	ListCell *cell;

	foreach(cell, search->collections)
		if (((Collection *) lfirst(cell))->source->scope->relid == relid)
			return lfirst(cell);
	return NULL;
}

/* Returns false if the constraint's columns cannot all be read and compared. */
static bool
resolve_constraint(const ReferenceSearch *search, const Collection *collection,
				   const ForeignKeyCacheInfo *constraint, Reference *reference)
{
	const Collection *target = find_collection(search, constraint->confrelid);
	Attribute *parts[MAX_KEY_SIZE];

	if (target == NULL || constraint->nkeys > MAX_KEY_SIZE)
		return false;
	for (int i = 0; i < constraint->nkeys; i++)
	{
		Attribute *from = column_attribute(collection, constraint->conkey[i]);
		Attribute *to = column_attribute(target, constraint->confkey[i]);
		int place = 0;

		if (from == NULL || to == NULL || choose_comparison(from, to) == COMPARE_NEVER)
			return false;
		for (int j = 0; j < constraint->nkeys; j++)
			place += constraint->confkey[j] < constraint->confkey[i];
		reference->from[place] = from;
		parts[place] = to;
	}
	reference->key = find_key(target, parts, constraint->nkeys);
	return reference->key != NULL;
}

/* Marks a foreign key's pair as declared.  With values to measure it by, it is added if missing. */
static List *
add_declared(ReferenceSearch *search, List *references, Reference declared)
{
	ListCell *cell;

	foreach(cell, references)
	{
		Reference *reference = lfirst(cell);

		if (reference->key == declared.key &&
			memcmp(reference->from, declared.from, sizeof(declared.from)) == 0)
		{
			reference->declared = true;
			return references;
		}
	}
	if (!search->options.compare_values)
		return references;
	declared.declared = true;
	return lappend(references, memcpy(palloc(sizeof(Reference)), &declared, sizeof(Reference)));
}

/*
 * A pair that is far behind a field's best would lose to it, and then miss the threshold.  Where
 * the field is a key, the best may itself lose to the opposite direction.
 */
static List *
contenders(const ReferenceSearch *search, const Referrer *referrer)
{
	List *singles = referrer->singles;

	if (search->options.min_score < DEFAULT_MIN_SCORE || referrer->attribute->key != NULL)
		return singles;
	while (singles != NIL && ((Reference *) llast(singles))->score <
								 BENEFIT_OF_DOUBT * ((Reference *) linitial(singles))->score)
		singles = list_delete_last(singles);
	return singles;
}

static List *
gather_references(ReferenceSearch *search, const Collection *collection, const List *referrers)
{
	List *references = NIL;
	ListCell *cell;

	foreach(cell, referrers)
	{
		references = list_concat(references, contenders(search, lfirst(cell)));
		references = list_concat(references, ((Referrer *) lfirst(cell))->composites);
	}
	foreach(cell, copyObjectImpl(RelationGetFKeyList(collection->source->rel)))
	{
		Reference declared = {0};

		if (resolve_constraint(search, collection, lfirst(cell), &declared))
			references = add_declared(search, references, declared);
	}
	return references;
}

/* Sets search->references, with estimated evidence, grouped by referring collection. */
void
nominate_pairs(ReferenceSearch *search)
{
	Nomination nomination = {
		.search = search,
		.least_score =
			Max(LEAST_SCORE, BENEFIT_OF_DOUBT * Min(search->options.min_score, DEFAULT_MIN_SCORE)),
		.probes = dictionary_create(search->budget, DICTIONARY_WORDS, NULL, NULL),
	};
	ListCell *collection;
	ListCell *cell;
	Size size;

	foreach(collection, search->collections)
		nomination.referrers =
			lappend(nomination.referrers, list_referrers(&nomination, lfirst(collection)));
	size = ((Size) dictionary_size(nomination.probes) + 1) * sizeof(Key *);
	nomination.found_in = memset(budget_resize(search->budget, NULL, size), 0, size);

	foreach(collection, search->collections)
		foreach(cell, ((Collection *) lfirst(collection))->keys)
			pair_with_key(&nomination, lfirst(cell));
	forboth(collection, search->collections, cell, nomination.referrers)
		search->references = list_concat(
			search->references, gather_references(search, lfirst(collection), lfirst(cell)));

	dictionary_free(nomination.probes);
	pfree(nomination.found_in);
}
