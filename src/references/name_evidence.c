/*
 * name_evidence.c
 *	  Measures how well a field's name refers to a key, or to the key's table.
 */
#include "compat.h"

#include "references/name_evidence.h"
#include "references/reference_weights.h"

static void
add_alias(KeyAliases *target, Words words, double weight, bool in_full)
{
	if (words.count > 0)
		target->aliases[target->naliases++] = (KeyAlias){words, weight, in_full};
}

/* Lists the names by which a referring field may call one part of a key. */
KeyAliases
key_aliases(const Key *key, int part)
{
	const Naming *naming = &key->parts[part]->naming;
	const Words *own = &naming->variants[VARIANT_UNPREFIXED];
	const Words *table = &key->collection->name;
	bool owned = naming->ownership >= OWNED;
	bool marked = naming->role != ROLE_CONTENT;
	double weight = owned || key->size > 1 ? 1
					: marked			   ? MARKED_ALIAS
					: key->primary		   ? PRIMARY_ALIAS
										   : ORDINARY_ALIAS;
	KeyAliases target = {key, key->parts[part]};

	add_alias(&target, *own, weight, false);
	if (naming->prefixed)
		add_alias(&target, naming->variants[VARIANT_WHOLE], weight, true);
	if (naming->variants[VARIANT_NESTED].count > 0)
	{
		add_alias(&target, naming->variants[VARIANT_NESTED], 1, true);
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

/* Is it its table's best key, and named after that table or just "id"? */
bool
is_own_identifier(const Attribute *attribute)
{
	return is_primary(attribute) && attribute->naming.ownership >= OWNED;
}

/* When two such keys have the same name, it is more likely a foreign word for "id" than a link. */
static bool
is_unnamed_serial(const Attribute *attribute)
{
	return is_primary(attribute) && attribute->family == FAMILY_NUMBER &&
		   attribute->naming.role == ROLE_CONTENT && attribute->naming.ownership == 0;
}

typedef enum MatchStrictness
{
	ANY_MATCH,
	NO_SPARE_WORDS, /* the referring name must be matched in full */
	EXACT_MATCH		/* and so must the alias */
} MatchStrictness;

/* Raises *best to the similarity of one variant of a name to the target's best alias. */
static void
try_variant(Vocabulary *vocabulary, const Words *variant, MatchStrictness strictness,
			const KeyAliases *target, NameSimilarity *best)
{
	for (int i = 0; i < target->naliases && variant->count > 0; i++)
	{
		const KeyAlias *alias = &target->aliases[i];
		NameSimilarity similarity = words_compare(vocabulary, variant, &alias->words);

		if ((similarity.qualified && strictness != ANY_MATCH) ||
			(similarity.partial && (alias->in_full || strictness == EXACT_MATCH)))
			continue;
		similarity.strength *= alias->weight;
		if (similarity.strength > best->strength)
			*best = similarity;
	}
}

static NameSimilarity
best_variant(Vocabulary *vocabulary, const Attribute *from, const KeyAliases *target)
{
	const Words *variants = from->naming.variants;
	const Words *own = &variants[VARIANT_UNPREFIXED];
	NameSimilarity best = {0};

	try_variant(vocabulary, own, ANY_MATCH, target, &best);
	if (from->naming.prefixed)
		try_variant(vocabulary, &variants[VARIANT_WHOLE], NO_SPARE_WORDS, target, &best);
	try_variant(vocabulary, &variants[VARIANT_NESTED], own->count > 0 ? EXACT_MATCH : ANY_MATCH,
				target, &best);

	/* In the table of orders, status_id is short for order_status_id. */
	if (best.partial && own->count > 0)
	{
		Words in_context = words_join(&from->collection->name, own);

		try_variant(vocabulary, &in_context, EXACT_MATCH, target, &best);
	}
	return best;
}

static bool
names_a_parent(const Vocabulary *vocabulary, const Naming *naming)
{
	const Words *words = &naming->variants[VARIANT_UNPREFIXED];

	if (words->count == 0)
		words = &naming->variants[VARIANT_NESTED];
	return words->count == 1 && strcmp(word_text(vocabulary, words->words[0]), "parent") == 0;
}

/* Is a table's main key more likely named for that table than for the key that it resembles? */
static bool
names_own_rows(const Attribute *from, const Attribute *to, const NameSimilarity *similarity)
{
	double ownership = from->naming.ownership;

	if (is_own_identifier(from) &&
		(ownership >= to->naming.ownership || ownership > similarity->strength))
		return true;

	/* A unique order_line_id numbers lines, and not orders. */
	return (is_primary(from) && similarity->other_head) ||
		   (is_unnamed_serial(from) && is_unnamed_serial(to));
}

/* Rules 2 and 3 of IRIS-DS, and what the two names' markers add to them. */
static NameSimilarity
compare_names(Vocabulary *vocabulary, const Attribute *from, const KeyAliases *target)
{
	const Naming *naming = &from->naming;
	const Naming *key_naming = &target->part->naming;
	bool same_table = from->collection == target->key->collection;
	NameSimilarity best = best_variant(vocabulary, from, target);

	if (same_table && key_naming->ownership >= OWNED && names_a_parent(vocabulary, naming))
		best = (NameSimilarity){.strength = PARENT_STRENGTH};
	else if (same_table && !best.qualified && from->field->group == NULL && from != target->part)
		return (NameSimilarity){0}; /* in the table of orders, order_no is no other order's */

	if (target->key->size == 1 && names_own_rows(from, target->part, &best))
		return (NameSimilarity){0};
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

/* How strongly a field's name says that it refers to one part of a key. */
NameSimilarity
name_evidence(Vocabulary *vocabulary, const Attribute *from, const KeyAliases *target)
{
	const Words *table = &target->key->collection->name;
	NameSimilarity best = compare_names(vocabulary, from, target);

	if (from->naming.personal && from->naming.ownership == 0 && target->key->size == 1 &&
		is_own_identifier(target->part) && names_people(vocabulary, table))
		best.strength =
			Max(best.strength, table->count == 1 ? PERSON_STRENGTH : QUALIFIED_PERSON_STRENGTH);
	return best;
}
