/*
 * candidates.c
 *	  Finds the candidate pairs of fields and keys, which are worth measuring.
 *
 * Every field is compared with every key of one field, by names and probes alone, and keeps its
 * best few.  That gives each field a likely parent, on which the polymorphic and composite pairs
 * build.
 */
#include "compat.h"

#include "references/candidates.h"
#include "references/composites.h"
#include "references/evidence.h"
#include "references/foreign_keys.h"
#include "references/name_evidence.h"
#include "references/namesakes.h"
#include "references/parents.h"
#include "references/polymorphic.h"
#include "references/reference_weights.h"

/* The most keys that a field is measured against, besides their ancestors. */
#define MAX_KEYS_PER_FIELD 4

typedef struct CandidateSearch
{
	const ReferenceContext *context;
	const List *collections;
	List *keys;		 /* of all collections */
	List *referrers; /* a List of Referrers for each collection */
	ProbeIndex probes;
} CandidateSearch;

static bool
is_in_key(const Attribute *attribute)
{
	ListCell *cell;

	foreach(cell, attribute->collection->keys)
		for (int i = 0; i < ((Key *) lfirst(cell))->size; i++)
			if (((Key *) lfirst(cell))->parts[i] == attribute)
				return true;
	return false;
}

static Referrer *
make_referrer(CandidateSearch *search, Attribute *attribute, const Prefix *prefix)
{
	Referrer *referrer = budget_zeroed(search->context->budget, sizeof(Referrer));

	referrer->attribute = attribute;
	referrer->prefix = prefix;
	if (prefix != NULL)
		probe_index_add(&search->probes, &referrer->probes, prefix->spread, prefix->rests,
						prefix->nrests);
	else
		probe_index_add(&search->probes, &referrer->probes, attribute_spread(attribute),
						attribute->summary.values,
						search->context->options.compare_values ? attribute->summary.nvalues : 0);
	return referrer;
}

/*
 * A field's Referrers follow each other, the one without a prefix first.  Of a table whose
 * references are not wanted, the keys are still listed, since their parents bear on other pairs.
 */
static List *
list_referrers(CandidateSearch *search, const Collection *collection)
{
	const ReferenceContext *context = search->context;
	List *referrers = NIL;
	ListCell *cell;
	ListCell *prefix;

	foreach(cell, collection->attributes)
	{
		Attribute *attribute = lfirst(cell);

		budget_poll(context->budget);
		if (!attribute->plausible || (!collection->refers && !is_in_key(attribute)))
			continue;
		referrers = lappend(referrers, make_referrer(search, attribute, NULL));
		if (context->options.compare_values)
			foreach(prefix, list_prefixes(context->budget, context->vocabulary, attribute))
				referrers = lappend(referrers, make_referrer(search, attribute, lfirst(prefix)));
	}
	return referrers;
}

/* A prefix such as Patient/ may name the target as well as the field does. */
static void
weigh_name(Vocabulary *vocabulary, const Referrer *referrer, const KeyAliases *target,
		   Evidence *evidence)
{
	NameMatch match = name_evidence(vocabulary, referrer->attribute, target);
	NameSimilarity label = {0};

	if (referrer->prefix != NULL)
		label = label_evidence(vocabulary, &referrer->prefix->name, target->key);
	if (label.strength > match.similarity.strength)
		match = (NameMatch){label, true};
	evidence->name = match.similarity;
	evidence->names_table = match.names_table;
	evidence->in_context = match.in_context;
}

/* A table's own codes and URLs, such as ORD-17, tend to hold the key of their own row. */
static bool
may_pair_with_single(const Referrer *referrer, const Key *key, bool share_values)
{
	const Attribute *from = referrer->attribute;

	if (referrer->prefix != NULL)
		return share_values && key->parts[0]->family <= FAMILY_UUID &&
			   (from->collection != key->collection || from->summary.uniqueness < NEARLY_UNIQUE);
	return (from != key->parts[0] || key->subset.attribute != NULL) &&
		   may_pair(from, key->parts[0], share_values);
}

/* The spellings of a time hash apart. */
static bool
is_probed(const CandidateSearch *search, const Attribute *from, const Attribute *part)
{
	return search->probes.loaded == part && from->family != FAMILY_TIME &&
		   part->family != FAMILY_TIME;
}

/* Where probes cannot tell, a pair is measured on the strength of its name. */
static void
weigh_values(const CandidateSearch *search, const Referrer *referrer, const Attribute *part,
			 Evidence *evidence)
{
	if (is_probed(search, referrer->attribute, part))
		probe_index_match(&search->probes, &referrer->probes, evidence);
	else
	{
		evidence->spread = referrer->probes.spread;
		evidence->is_assumed = true;
		evidence->chance = 1;
		evidence->containment =
			search->context->options.compare_values &&
			(referrer->prefix != NULL || referrer->attribute->family == part->family ||
			 (holds_times(referrer->attribute) && holds_times(part)));
	}
	evidence->matches = evidence->containment * evidence->spread.distinct;
	evidence->coverage = Min(1, evidence->matches / Max(part->summary.distinct, 1));
}

static void
consider_single(CandidateSearch *search, Referrer *referrer, const KeyAliases *target)
{
	const ReferenceContext *context = search->context;
	Attribute *from = referrer->attribute;
	Key *key = unconstify(Key *, target->key);
	Evidence evidence = {0};
	Reference pair;

	weigh_values(search, referrer, target->part, &evidence);
	if (!may_pair_with_single(referrer, key, evidence.containment > 0))
		return;
	weigh_name(context->vocabulary, referrer, target, &evidence);
	if (evidence.name.strength == 0 && (!is_probed(search, from, target->part) ||
										evidence.containment == 0 || key->subset.attribute != NULL))
		return;

	pair = (Reference){{from}, key, .evidence = evidence};
	pair.prefix = referrer->prefix != NULL ? referrer->prefix->text : NULL;
	if (from == target->part)
		pair.subset = (Subset){key->subset.attribute, SUBSET_UNEQUAL, key->subset.text};
	reference_score(&pair, context->options.compare_values);
	offer_pair(context, &referrer->singles, MAX_KEYS_PER_FIELD, &pair);
	if (key->primary && pair.evidence.surprise >= DEFAULT_MIN_SCORE &&
		evidence.containment < NEARLY_CONTAINED)
		referrer->overlaps = lappend(referrer->overlaps, key);
}

static void
pair_with_single(CandidateSearch *search, const Key *key)
{
	KeyAliases target = key_aliases(key, 0);
	ListCell *collection;
	ListCell *referrers;
	ListCell *cell;

	probe_index_load(&search->probes, target.part);
	forboth(collection, search->collections, referrers, search->referrers)
	{
		budget_poll(search->context->budget);
		if (!shares_rows(lfirst(collection), key->collection))
			foreach(cell, (List *) lfirst(referrers))
				consider_single(search, lfirst(cell), &target);
	}
}

/*
 * A pair that is far behind a field's best would lose to it, and then miss the threshold.  Where
 * the field is a key, the best may itself lose to the opposite direction.
 */
static void
keep_close_to_best(const ReferenceContext *context, Referrer *referrer)
{
	double best = 0;
	ListCell *cell;

	if (context->options.min_score < DEFAULT_MIN_SCORE || referrer->attribute->key != NULL)
		return;
	foreach(cell, referrer->singles)
		if (!((Reference *) lfirst(cell))->evidence.is_assumed || !context->options.compare_values)
			best = Max(best, ((Reference *) lfirst(cell))->score);
	while (referrer->singles != NIL &&
		   ((Reference *) llast(referrer->singles))->score < ESTIMATE_MARGIN * best)
		referrer->singles = list_delete_last(referrer->singles);
}

/* Is more than one of the prefixes that follow a field's first Referrer of use? */
static bool
has_several_targets(const List *referrers, int first)
{
	int count = 0;

	for (int i = first + 1; i < list_length(referrers); i++)
	{
		const Referrer *referrer = list_nth(referrers, i);

		if (referrer->prefix == NULL)
			break;
		count += referrer->singles != NIL;
	}
	return count > 1;
}

/*
 * A key that has a field's values as they are leaves no need for prefixes.  Otherwise a prefix
 * that is not constant picks the rows of a polymorphic pair.
 */
static List *
gather_singles(const ReferenceContext *context, const List *referrers)
{
	List *pairs = NIL;
	bool matches_whole = false;
	bool has_several = false;
	ListCell *cell;
	ListCell *single;

	foreach(cell, referrers)
	{
		Referrer *referrer = lfirst(cell);

		keep_close_to_best(context, referrer);
		if (referrer->prefix == NULL)
		{
			const Reference *best = referrer->singles != NIL ? linitial(referrer->singles) : NULL;

			matches_whole = best != NULL && best->score >= DEFAULT_MIN_SCORE &&
							best->evidence.containment >= MIN_CONSTANT_SHARE;
			has_several = has_several_targets(referrers, foreach_current_index(cell));
		}
		else if (matches_whole)
			referrer->singles = NIL;
		else if (has_several || referrer->prefix->share < MIN_CONSTANT_SHARE)
			foreach(single, referrer->singles)
			{
				Reference *pair = lfirst(single);

				pair->kind = REFERENCE_POLYMORPHIC;
				pair->subset = (Subset){referrer->attribute, SUBSET_PREFIXED, pair->prefix};
			}
		pairs = list_concat(pairs, referrer->singles);
	}
	return pairs;
}

/* A field that matches a key is also measured against the keys which that one refers to. */
static List *
pairs_with_ancestors(const ReferenceContext *context, const Attribute *from)
{
	const Reference *likely = from->parent;
	List *added = NIL;

	if (likely == NULL || likely->prefix != NULL || likely->subset.attribute != NULL)
		return NIL;
	for (const Reference *link = likely->key->parts[0]->parent;
		 link != NULL && reference_suits_constraint(link); link = link->key->parts[0]->parent)
	{
		KeyAliases target = key_aliases(link->key, 0);
		Reference *pair;

		if (find_pair(from, link->key) != NULL || !may_pair(from, target.part, true) ||
			shares_rows(from->collection, link->key->collection))
			continue;
		pair = budget_resize(context->budget, NULL, sizeof(Reference));
		*pair = *likely;
		pair->key = link->key;
		weigh_name(context->vocabulary, &(Referrer){pair->from[0]}, &target, &pair->evidence);
		reference_score(pair, context->options.compare_values);
		added = lappend(added, pair);
	}
	return added;
}

static List *
gather_pairs(const CandidateSearch *search, const Collection *collection, const List *referrers)
{
	const ReferenceContext *context = search->context;
	List *pairs = NIL;
	ListCell *cell;

	foreach(cell, referrers)
	{
		const Referrer *referrer = lfirst(cell);

		pairs = list_concat(list_concat(pairs, referrer->singles), referrer->composites);
		if (referrer->prefix == NULL)
			pairs = list_concat(pairs, pairs_with_ancestors(context, referrer->attribute));
	}
	if (collection->refers && context->options.compare_values)
		pairs = list_concat(pairs, find_polymorphic_pairs(context, referrers, search->keys));

	/* A pair that only a constraint suggests has no score unless its values are measured. */
	pairs =
		mark_foreign_keys(pairs, collection, search->collections, context->options.compare_values);
	if (context->options.compare_values)
		foreach(cell, pairs)
			pair_with_wider_keys(context, referrers, lfirst(cell));
	return pairs;
}

/* IRIS-DS considers only the identifiers above the cliff. */
static List *
list_keys(const ReferenceContext *context, const List *collections)
{
	List *keys = NIL;
	ListCell *collection;
	ListCell *cell;

	foreach(collection, collections)
		foreach(cell, ((Collection *) lfirst(collection))->keys)
			if (context->options.compare_values || ((Key *) lfirst(cell))->selected)
				keys = lappend(keys, lfirst(cell));
	return keys;
}

/* Returns References with estimated evidence, grouped by referring collection. */
List *
find_candidate_pairs(const ReferenceContext *context, const List *collections)
{
	CandidateSearch search = {context, collections, list_keys(context, collections), NIL,
							  probe_index_create(context->budget)};
	List *singles = NIL;
	List *pairs = NIL;
	ListCell *collection;
	ListCell *cell;

	find_namesakes(context->budget, collections);
	foreach(collection, collections)
		search.referrers = lappend(search.referrers, list_referrers(&search, lfirst(collection)));
	foreach(cell, search.keys)
		if (((Key *) lfirst(cell))->size == 1)
			pair_with_single(&search, lfirst(cell));
	probe_index_free(&search.probes);

	foreach(cell, search.referrers)
		singles = list_concat(singles, gather_singles(context, lfirst(cell)));
	find_likely_parents(collections, singles);
	foreach(cell, search.keys)
		if (((Key *) lfirst(cell))->size > 1)
			pair_with_composite(context, search.referrers, lfirst(cell));

	forboth(collection, collections, cell, search.referrers)
		pairs = list_concat(pairs, gather_pairs(&search, lfirst(collection), lfirst(cell)));
	return pairs;
}
