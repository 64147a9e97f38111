/*
 * polymorphic.c
 *	  Finds the fields whose target differs from row to row, as a field beside them says.
 *
 * The field beside is a discriminator, such as owner_type for owner_id.  There is a pair for each
 * of its labels, which covers the rows that have the label.  Its target is the table that the label
 * names.  Where the labels name none, it is whichever key proves to have those rows' values, which
 * can only be told of values that do not match by chance.
 */
#include "compat.h"

#include "references/evidence.h"
#include "references/kind_keys.h"
#include "references/name_evidence.h"
#include "references/polymorphic.h"
#include "references/reference_weights.h"

/* Of the keys that one label names, and of the pairs tried for labels that name none. */
#define MAX_KEYS_PER_LABEL 2
#define MAX_BLIND_PAIRS 36

static bool
is_beside(const Attribute *a, const Attribute *b)
{
	return a != b && a->field->group == b->field->group && a->field->group != a->field &&
		   b->field->group != b->field &&
		   path_unwrapped(a->field->base.path)->parent ==
			   path_unwrapped(b->field->base.path)->parent;
}

/* As owner_type is for owner_id, or owner.type for owner.id. */
static bool
is_named_for(const Attribute *discriminator, const Attribute *from)
{
	const Words *stem = &from->naming.variants[VARIANT_WHOLE];

	if (stem->count == 0)
		return from->naming.variants[VARIANT_NESTED].count > 0;
	return words_include(&discriminator->naming.variants[VARIANT_WHOLE], stem);
}

/* Is it marked as a reference, and yet its name leads nowhere? */
static bool
lacks_target(const Referrer *referrer)
{
	return referrer->attribute->naming.role == ROLE_KEY &&
		   (referrer->singles == NIL ||
			((Reference *) linitial(referrer->singles))->evidence.name.strength <
				DECISIVE_STRENGTH);
}

static Reference
make_pair(const Referrer *referrer, Attribute *discriminator, const char *label, Key *key)
{
	return (Reference){.from = {referrer->attribute},
					   .key = key,
					   .kind = REFERENCE_POLYMORPHIC,
					   .subset = {discriminator, SUBSET_EQUAL, label},
					   .evidence = {.spread = referrer->probes.spread, .containment = 1}};
}

/* A label may be the name of a class, such as Blog::Post or App\Models\User. */
static List *
pairs_of_label(const ReferenceContext *context, const Referrer *referrer, Attribute *discriminator,
			   const char *label, const List *keys)
{
	const char *last = label + strlen(label);
	Words whole = name_table(context->vocabulary, label);
	Words unqualified;
	List *best = NIL;
	ListCell *cell;

	while (last > label && strchr(":\\./", last[-1]) == NULL)
		last--;
	unqualified = last > label ? name_table(context->vocabulary, last) : whole;
	foreach(cell, keys)
	{
		Key *key = lfirst(cell);
		NameSimilarity name;
		Reference pair;

		if (key->size > 1)
			continue;
		name = label_evidence(context->vocabulary, &whole, key);
		if (name.strength == 0 && last > label)
			name = label_evidence(context->vocabulary, &unqualified, key);
		if (name.strength == 0 || key->parts[0] == referrer->attribute ||
			!may_pair(referrer->attribute, key->parts[0],
					  referrer->attribute->family == FAMILY_TEXT))
			continue;
		pair = make_pair(referrer, discriminator, label, key);
		pair.evidence.name = name;
		pair.evidence.names_table = true;
		reference_score(&pair, context->options.compare_values);
		offer_pair(context, &best, MAX_KEYS_PER_LABEL, &pair);
	}
	return best;
}

/* Returns NIL unless so many labels name a table, and those are the labels of most rows. */
static List *
pairs_by_labels(const ReferenceContext *context, const Referrer *referrer, Attribute *discriminator,
				const List *keys, int min_labels)
{
	List *pairs = NIL;
	int64 nrows = 0;

	for (int i = 0; i < discriminator->summary.nvalues; i++)
	{
		const SampledValue *label = &discriminator->summary.values[i];
		List *own = label->text != NULL
						? pairs_of_label(context, referrer, discriminator, label->text, keys)
						: NIL;

		min_labels -= own != NIL;
		nrows += own != NIL ? label->count : 0;
		pairs = list_concat(pairs, own);
	}
	return min_labels <= 0 && nrows * 2 >= discriminator->nvalues ? pairs : NIL;
}

static List *
pairs_by_values(const ReferenceContext *context, const Referrer *referrer, Attribute *discriminator)
{
	int nlabels = discriminator->summary.nvalues;
	List *pairs = NIL;
	ListCell *cell;

	if (nlabels < 2 || list_length(referrer->overlaps) < 2 ||
		nlabels * list_length(referrer->overlaps) > MAX_BLIND_PAIRS)
		return NIL;
	for (int i = 0; i < nlabels; i++)
		foreach(cell, referrer->overlaps)
		{
			Reference *pair = budget_resize(context->budget, NULL, sizeof(Reference));

			*pair = make_pair(referrer, discriminator,
							  label_text(&discriminator->summary.values[i]), lfirst(cell));
			pairs = lappend(pairs, pair);
		}
	return pairs;
}

/* A field with as many values as the id, such as a name, describes the row and not its table. */
static bool
may_be_polymorphic(const Referrer *referrer, const Attribute *discriminator)
{
	return referrer->prefix == NULL && is_beside(discriminator, referrer->attribute) &&
		   !is_own_identifier(referrer->attribute) &&
		   discriminator->summary.distinct < referrer->attribute->summary.distinct;
}

/* Without a name in common, as in table_name and record_id, the nearest field is the one. */
static List *
pairs_of_discriminator(const ReferenceContext *context, Attribute *discriminator,
					   const List *referrers, const List *keys)
{
	const Referrer *nearest = NULL;
	List *pairs = NIL;
	ListCell *cell;

	foreach(cell, referrers)
	{
		const Referrer *referrer = lfirst(cell);

		if (!may_be_polymorphic(referrer, discriminator))
			continue;
		if (is_named_for(discriminator, referrer->attribute))
		{
			List *own = pairs_by_labels(context, referrer, discriminator, keys, 1);

			pairs = list_concat(
				pairs, own != NIL ? own : pairs_by_values(context, referrer, discriminator));
		}
		else if (lacks_target(referrer) &&
				 (nearest == NULL || abs(referrer->attribute->number - discriminator->number) <=
										 abs(nearest->attribute->number - discriminator->number)))
			nearest = referrer;
	}
	if (pairs == NIL && nearest != NULL)
		return pairs_by_labels(context, nearest, discriminator, keys, 2);
	return pairs;
}

/* Takes the Referrers of one table, with their singles, and the Keys of all. */
List *
find_polymorphic_pairs(const ReferenceContext *context, const List *referrers, const List *keys)
{
	List *pairs = NIL;
	ListCell *cell;

	foreach(cell, referrers)
	{
		const Referrer *referrer = lfirst(cell);

		budget_poll(context->budget);
		if (referrer->prefix == NULL && holds_labels(referrer->attribute))
			pairs = list_concat(
				pairs, pairs_of_discriminator(context, referrer->attribute, referrers, keys));
	}
	return pairs;
}
