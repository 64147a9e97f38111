/*
 * parents.c
 *	  Chooses for each field the one key that it refers to, if any.
 *
 * The pairs of single fields are to make a forest: a field has one parent, and no key is its own
 * ancestor.  They are chosen in two steps.
 *
 * 1. The pairs are taken best first, each unless its field has a parent or it would close a circle.
 * 2. That shows which keys are themselves references.  Such a key has its parent's values, and
 *    often its name, so a field that matches one matches both.  The field then goes up to the first
 *    ancestor, since a side table only adds columns to it.  It comes down again only to a subtype,
 *    as employees are of people, and only if the schema says that it means that one.
 *
 * A polymorphic field has a parent for each subset of its rows, or else one for them all.
 */
#include "compat.h"

#include "miscadmin.h"

#include "references/namesakes.h"
#include "references/parents.h"
#include "references/reference_weights.h"

static Attribute *
target_of(const Reference *pair)
{
	return pair->key->parts[0];
}

static bool
passes(const Reference *pair)
{
	return pair->score >= DEFAULT_MIN_SCORE;
}

/* A field descends from itself. */
static bool
descends_from(const Attribute *attribute, const Attribute *ancestor)
{
	while (attribute != ancestor && attribute->parent != NULL)
		attribute = target_of(attribute->parent);
	return attribute == ancestor;
}

/* Sets the pairs of every attribute, best first, and takes step 1.  Changes no score. */
void
find_likely_parents(const List *collections, List *pairs)
{
	ListCell *collection;
	ListCell *cell;

	foreach(collection, collections)
		foreach(cell, ((Collection *) lfirst(collection))->attributes)
		{
			((Attribute *) lfirst(cell))->pairs = NIL;
			((Attribute *) lfirst(cell))->parent = NULL;
		}
	list_sort(pairs, compare_ranks);
	foreach(cell, pairs)
	{
		Reference *pair = lfirst(cell);
		Attribute *from = pair->from[0];

		CHECK_FOR_INTERRUPTS();
		from->pairs = lappend(from->pairs, pair);
		if (from->parent == NULL && passes(pair) && pair->kind == REFERENCE_PLAIN &&
			!descends_from(target_of(pair), from))
			from->parent = pair;
	}
}

/* Goes up until the field's name is about the table that it has reached, as employee_id is. */
static Reference *
highest_pair(Reference *pair)
{
	Reference *best = pair;

	for (const Attribute *at = target_of(pair); at->parent != NULL; at = target_of(at->parent))
	{
		Reference *above = find_pair(pair->from[0], at->parent->key);

		if (above != NULL &&
			above->evidence.containment >= NEARLY_CONTAINED * best->evidence.containment &&
			!(best->evidence.names_table &&
			  best->evidence.name.strength > above->evidence.name.strength))
			best = above;
	}
	return best;
}

/* Is there a table such as employee_salaries, with a field that is named like the key? */
static bool
has_dependent_table(const Attribute *key)
{
	ListCell *cell;

	foreach(cell, key->namesakes->attributes)
	{
		const Collection *other = ((Attribute *) lfirst(cell))->collection;

		if (other->name.count > key->collection->name.count &&
			words_include(&other->name, &key->collection->name))
			return true;
	}
	return false;
}

/*
 * A subtype has a small part of its parent's values, so that a field hardly keeps to them by
 * chance. But tables about the same few things do too, so something must depend on it by name.
 */
static bool
means_subtype(const Reference *below, const Reference *above)
{
	const Attribute *key = target_of(below);

	return below->measured && below->kind == REFERENCE_PLAIN && passes(below) &&
		   below->orphans <= above->orphans && below->evidence.matches > 1 &&
		   key != target_of(above) && descends_from(key, target_of(above)) &&
		   !descends_from(key, below->from[0]) &&
		   key->summary.distinct <= MAX_SUBTYPE_SHARE * target_of(above)->summary.distinct &&
		   (words_include(&referring_collection(below)->name, &key->collection->name) ||
			has_dependent_table(key));
}

static void
move_within_ancestry(Attribute *from)
{
	Reference *likely = from->parent;
	Reference *highest = highest_pair(likely);
	Reference *chosen = highest;
	ListCell *cell;

	foreach(cell, from->pairs)
		if (means_subtype(lfirst(cell), highest) &&
			target_of(lfirst(cell))->summary.distinct < target_of(chosen)->summary.distinct)
			chosen = lfirst(cell);
	chosen->score = Max(chosen->score, likely->score);
	from->parent = chosen;
}

/* Serial keys all contain each other, so only a name can choose between two that fit alike. */
static bool
is_ambiguous(const Reference *winner, const Reference *other)
{
	const Evidence *evidence = &winner->evidence;

	return other->kind == REFERENCE_PLAIN && evidence->spread.are_integers &&
		   winner->key->collection != other->key->collection &&
		   first_ancestor(target_of(winner)) != first_ancestor(target_of(other)) &&
		   !descends_from(target_of(other), winner->from[0]) &&
		   (evidence->name.strength < DECISIVE_STRENGTH
				? other->score >= AMBIGUOUS_SCORE_RATIO * winner->score
				: evidence->name.partial && reference_rank(other) >= reference_rank(winner));
}

/* The best polymorphic pair for each subset of the rows, all by the same discriminator. */
static List *
best_of_subsets(const Attribute *from)
{
	List *winners = NIL;
	ListCell *cell;
	ListCell *winner;

	foreach(cell, from->pairs)
	{
		Reference *pair = lfirst(cell);
		bool is_best = pair->kind == REFERENCE_POLYMORPHIC && passes(pair);

		foreach(winner, winners)
		{
			const Subset *taken = &((Reference *) lfirst(winner))->subset;

			is_best = is_best && taken->attribute == pair->subset.attribute &&
					  !subsets_equal(taken, &pair->subset);
		}
		if (is_best)
			winners = lappend(winners, pair);
	}
	return winners;
}

/* One parent for all rows is the simpler account, if a name or unlikely matches speak for it. */
static bool
has_one_parent(const Attribute *from, const List *winners)
{
	const Reference *plain = from->parent;
	int64 matching = 0;
	ListCell *cell;

	if (winners == NIL || plain == NULL)
		return winners == NIL;
	foreach(cell, winners)
		matching += count_matching(lfirst(cell));
	return plain->declared ||
		   (count_matching(plain) >= matching &&
			(plain->evidence.names_table ? plain->evidence.name.strength >= MIN_OWN_NAME
										 : !plain->evidence.spread.are_integers));
}

static const char *
why_it_lost(const Reference *pair, const Reference *winner)
{
	if (descends_from(target_of(pair), pair->from[0]) && target_of(pair) != pair->from[0])
		return "the opposite direction matches better";
	if (pair == winner)
		return NULL;
	if (target_of(pair) != target_of(winner) && descends_from(target_of(pair), target_of(winner)))
		return "that key refers to another, which the field matches too";
	return "the same fields match another key better";
}

static void
demote_losers(Attribute *from)
{
	List *winners = best_of_subsets(from);
	Reference *winner;
	ListCell *cell;

	if (has_one_parent(from, winners))
		winners = NIL;
	else
		from->parent = NULL;
	winner = winners != NIL			? linitial(winners)
			 : from->parent != NULL ? from->parent
									: linitial(from->pairs);

	foreach(cell, from->pairs)
		if (from->parent != NULL && lfirst(cell) != winner && is_ambiguous(winner, lfirst(cell)))
			reference_demote(winner, AMBIGUOUS, "another table's key matches nearly as well");
	foreach(cell, from->pairs)
	{
		const char *reason = why_it_lost(lfirst(cell), winner);

		if (reason != NULL && !list_member_ptr(winners, lfirst(cell)))
			reference_demote(lfirst(cell), OUTRANKED, reason);
	}
	if (!passes(winner))
		from->parent = NULL;
}

/* Takes scored pairs of any size.  Lowers the score of each single one that is not chosen. */
void
choose_parents(const List *collections, const List *references)
{
	List *pairs = NIL;
	ListCell *cell;

	foreach(cell, references)
		if (((Reference *) lfirst(cell))->key->size == 1)
			pairs = lappend(pairs, lfirst(cell));
	find_likely_parents(collections, pairs);

	/* Each field is taken once, in the turn of its best pair. */
	foreach(cell, pairs)
	{
		Attribute *from = ((Reference *) lfirst(cell))->from[0];

		CHECK_FOR_INTERRUPTS();
		if (lfirst(cell) == linitial(from->pairs) && from->parent != NULL &&
			!from->parent->declared)
			move_within_ancestry(from);
	}
	foreach(cell, pairs)
	{
		Attribute *from = ((Reference *) lfirst(cell))->from[0];

		CHECK_FOR_INTERRUPTS();
		if (lfirst(cell) == linitial(from->pairs))
			demote_losers(from);
	}
}
