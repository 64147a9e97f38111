/*
 * candidates.c
 *	  Finds the candidate pairs of fields and keys, which are worth measuring.
 *
 * Every field is compared with every key, but no table is read for that.  A sample of each field's
 * distinct values, its probes, goes into one dictionary, and each key's hashes are looked up in
 * that dictionary once.
 */
#include "compat.h"

#include "catalog/pg_inherits.h"

#include "references/candidates.h"
#include "references/comparison.h"
#include "references/evidence.h"
#include "references/foreign_keys.h"
#include "references/name_evidence.h"
#include "references/reference_weights.h"

/* How many of a field's distinct values are looked up in each key. */
#define MAX_PROBES 96

/* A field none of whose first so many probes is in a key is taken to share nothing with it. */
#define MAX_MISSED_PROBES 24

/* The most keys that a field is measured against, and fields tried for a part of a key. */
#define MAX_KEYS_PER_FIELD 3
#define MAX_CHOICES 3
#define MAX_COMPOSITE_PAIRS_PER_FIELD 8

/* Without a like name, a part of a composite key needs this many bytes of distinct values. */
#define MIN_PART_BYTES 32

/* A field that may refer. */
typedef struct ReferringField
{
	Attribute *attribute;
	Code probes[MAX_PROBES];
	int nprobes;
	List *singles;	  /* the best References so far */
	List *composites; /* likewise, of those in which it has the most distinct values */
} ReferringField;

typedef struct CandidateSearch
{
	const ReferenceContext *context;
	const List *collections;
	double least_score;
	List *referrers; /* a List of ReferringFields for each collection */
	Dictionary *probes;
	const Key **found_in; /* by probe, the last key that had it */
} CandidateSearch;

/*
 * Of a table whose references are not wanted, the keys are still listed, since a pair from one of
 * them may outrank the pair in the opposite direction.
 */
static List *
list_referrers(CandidateSearch *search, const Collection *collection)
{
	List *referrers = NIL;
	ListCell *cell;

	foreach(cell, collection->attributes)
	{
		Attribute *attribute = lfirst(cell);
		ReferringField *referrer;

		if (!attribute->plausible || (!collection->refers && attribute->key == NULL))
			continue;
		referrer = budget_resize(search->context->budget, NULL, sizeof(ReferringField));
		*referrer =
			(ReferringField){attribute, .nprobes = Min(attribute->summary.nsample, MAX_PROBES)};
		for (int i = 0; i < referrer->nprobes; i++)
			referrer->probes[i] =
				dictionary_code_word(search->probes, attribute->summary.sample[i]);
		referrers = lappend(referrers, referrer);
		budget_poll(search->context->budget);
	}
	return referrers;
}

static void
mark_probes(CandidateSearch *search, const Key *key)
{
	ValueSpool *spool = key->parts[0]->summary.all;
	Image value;
	uint64 hash;

	if (spool == NULL)
		return;
	for (value_spool_rewind(spool); value_spool_read(spool, &value);)
	{
		memcpy(&hash, value.bytes, sizeof(hash));
		search->found_in[dictionary_find_word(search->probes, hash)] = key;
	}
}

static double
estimate_containment(const CandidateSearch *search, const ReferringField *referrer, const Key *key)
{
	int found = 0;

	for (int i = 0; i < referrer->nprobes && (found > 0 || i < MAX_MISSED_PROBES); i++)
		found += search->found_in[referrer->probes[i]] == key;
	return found > 0 ? (double) found / referrer->nprobes : 0;
}

/* Rule 1 of IRIS-DS, except that fields of different families may pair if they share a value. */
static bool
may_pair(const Attribute *from, const Attribute *to, bool share_values)
{
	return (from->family == to->family || share_values) &&
		   (from->family != FAMILY_OTHER || from->field->type.id == to->field->type.id) &&
		   (from == to || !list_member_ptr(to->equal_fields, from)) &&
		   choose_comparison(from, to) != COMPARE_NEVER;
}

/* Puts a reference among the best few, if it belongs there. */
static void
offer(CandidateSearch *search, List **best, int limit, Reference *reference)
{
	const ReferenceContext *context = search->context;

	reference->evidence.embedding = 1;
	reference_score(reference, context->options.compare_values);
	if (reference->score < search->least_score ||
		(list_length(*best) == limit && reference->score <= ((Reference *) llast(*best))->score))
		return;
	if (list_length(*best) < limit)
		*best = lappend(*best, budget_resize(context->budget, NULL, sizeof(Reference)));
	*(Reference *) llast(*best) = *reference;
	list_sort(*best, compare_references);
}

static void
pair_with_single(CandidateSearch *search, const List *referrers, const KeyAliases *target)
{
	Key *key = target->part->key;
	ListCell *cell;

	foreach(cell, referrers)
	{
		ReferringField *referrer = lfirst(cell);
		Attribute *from = referrer->attribute;
		double containment = estimate_containment(search, referrer, key);
		Reference reference;

		if (from == target->part || !may_pair(from, target->part, containment > 0))
			continue;
		reference = (Reference){{from}, key};
		reference.evidence.name = name_evidence(search->context->vocabulary, from, target);
		if (reference.evidence.name.strength == 0 && containment == 0)
			continue;
		reference.evidence.containment = containment;
		reference.evidence.coverage =
			Min(1, containment * from->summary.distinct / Max(target->part->summary.distinct, 1));
		offer(search, &referrer->singles, MAX_KEYS_PER_FIELD, &reference);
	}
}

/* A field that could stand for one part of a composite key. */
typedef struct PartChoice
{
	ReferringField *referrer;
	NameSimilarity name;
	double containment;
} PartChoice;

typedef struct CompositeChoices
{
	Key *key;
	PartChoice choices[MAX_KEY_SIZE][MAX_CHOICES + 1]; /* by part, strongest first */
	int nchoices[MAX_KEY_SIZE];
	const PartChoice *chosen[MAX_KEY_SIZE];
} CompositeChoices;

static bool
weigh_choice(CandidateSearch *search, const KeyAliases *target, PartChoice *choice)
{
	const Attribute *from = choice->referrer->attribute;
	const Attribute *to = target->part;
	bool compare_values = search->context->options.compare_values;
	double containment;

	if (!may_pair(from, to, compare_values) || (from != to && is_own_identifier(from)))
		return false;
	choice->name = from == to ? (NameSimilarity){.syntactic = 1, .strength = 1}
							  : name_evidence(search->context->vocabulary, from, target);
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
list_choices(CandidateSearch *search, const List *referrers, const KeyAliases *target,
			 PartChoice *choices)
{
	int limit = target->key->size <= MAX_CHOICES ? MAX_CHOICES : MAX_CHOICES - 1;
	int count = 0;
	ListCell *cell;

	foreach(cell, referrers)
	{
		PartChoice choice = {lfirst(cell)};
		int place = count;

		if (!weigh_choice(search, target, &choice))
			continue;
		for (; place > 0 && choices[place - 1].name.strength < choice.name.strength; place--)
			choices[place] = choices[place - 1];
		choices[place] = choice;
		count = Min(count + 1, limit);
	}
	return count;
}

static void
offer_composite(CandidateSearch *search, const CompositeChoices *composite)
{
	Key *key = composite->key;
	Reference reference = {.key = key, .evidence.containment = 1};
	NameSimilarity *name = &reference.evidence.name;
	ReferringField *most_distinct = NULL;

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
	if (most_distinct != NULL &&
		memcmp(reference.from, key->parts, key->size * sizeof(Attribute *)) != 0)
		offer(search, &most_distinct->composites, MAX_COMPOSITE_PAIRS_PER_FIELD, &reference);
}

/* Tries every way to choose different fields, from at most one array, for the remaining parts. */
static void
choose_parts(CandidateSearch *search, CompositeChoices *composite, int part, const Field *group)
{
	if (part >= composite->key->size)
	{
		offer_composite(search, composite);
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
			choose_parts(search, composite, part + 1, group != NULL ? group : own_group);
	}
}

static void
pair_with_composite(CandidateSearch *search, const List *referrers, Key *key,
					const KeyAliases *targets)
{
	CompositeChoices composite;

	composite.key = key;
	for (int part = 0; part < key->size; part++)
	{
		composite.nchoices[part] =
			list_choices(search, referrers, &targets[part], composite.choices[part]);
		if (composite.nchoices[part] == 0)
			return;
	}
	choose_parts(search, &composite, 0, NULL);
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
pair_with_key(CandidateSearch *search, Key *key)
{
	KeyAliases targets[MAX_KEY_SIZE];
	ListCell *collection;
	ListCell *referrers;

	/* IRIS-DS considers only the identifiers above the cliff. */
	if (!search->context->options.compare_values && !key->selected)
		return;
	for (int part = 0; part < key->size; part++)
		targets[part] = key_aliases(key, part);
	if (key->size == 1)
		mark_probes(search, key);

	forboth(collection, search->collections, referrers, search->referrers)
	{
		budget_poll(search->context->budget);
		if (shares_rows(lfirst(collection), key->collection))
			continue;
		if (key->size == 1)
			pair_with_single(search, lfirst(referrers), targets);
		else if (((Collection *) lfirst(collection))->refers)
			pair_with_composite(search, lfirst(referrers), key, targets);
	}
}

/*
 * A pair that is far behind a field's best would lose to it, and then miss the threshold.  Where
 * the field is a key, the best may itself lose to the opposite direction.
 */
static List *
close_to_best(const ReferenceContext *context, const ReferringField *referrer)
{
	List *singles = referrer->singles;

	if (context->options.min_score < DEFAULT_MIN_SCORE || referrer->attribute->key != NULL)
		return singles;
	while (singles != NIL && ((Reference *) llast(singles))->score <
								 ESTIMATE_MARGIN * ((Reference *) linitial(singles))->score)
		singles = list_delete_last(singles);
	return singles;
}

static List *
gather_references(const CandidateSearch *search, const Collection *collection,
				  const List *referrers)
{
	List *references = NIL;
	ListCell *cell;

	foreach(cell, referrers)
	{
		references = list_concat(references, close_to_best(search->context, lfirst(cell)));
		references = list_concat(references, ((ReferringField *) lfirst(cell))->composites);
	}

	/* A pair that only a constraint suggests has no score unless its values are measured. */
	return mark_foreign_keys(references, collection, search->collections,
							 search->context->options.compare_values);
}

/* Returns References with estimated evidence, grouped by referring collection. */
List *
find_candidate_pairs(const ReferenceContext *context, const List *collections)
{
	CandidateSearch search = {
		.context = context,
		.collections = collections,
		.least_score = Max(MIN_CANDIDATE_SCORE,
						   ESTIMATE_MARGIN * Min(context->options.min_score, DEFAULT_MIN_SCORE)),
		.probes = dictionary_create(context->budget, DICTIONARY_WORDS, NULL, NULL),
	};
	List *references = NIL;
	ListCell *collection;
	ListCell *cell;
	Size size;

	foreach(collection, collections)
		search.referrers = lappend(search.referrers, list_referrers(&search, lfirst(collection)));
	size = ((Size) dictionary_size(search.probes) + 1) * sizeof(Key *);
	search.found_in = budget_zeroed(context->budget, size);

	foreach(collection, collections)
		foreach(cell, ((Collection *) lfirst(collection))->keys)
			pair_with_key(&search, lfirst(cell));
	forboth(collection, collections, cell, search.referrers)
		references =
			list_concat(references, gather_references(&search, lfirst(collection), lfirst(cell)));

	dictionary_free(search.probes);
	pfree(search.found_in);
	return references;
}
