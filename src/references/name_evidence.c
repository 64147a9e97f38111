/*
 * name_evidence.c
 *	  Measures how well a field's name refers to a key, or to the key's table.
 *
 * A key has several aliases and a field's name several readings.  The best match between them is
 * then weighed by the names' markers, and by how the rest of the schema uses the name.
 */
#include "compat.h"

#include "references/name_evidence.h"
#include "references/namesakes.h"
#include "references/reference_weights.h"

static void
add_alias(KeyAliases *target, KeyAlias alias)
{
	if (alias.words.count > 0)
		target->aliases[target->naliases++] = alias;
}

/* Lists the names by which a referring field may call one part of a key. */
KeyAliases
key_aliases(const Key *key, int part)
{
	const Naming *naming = &key->parts[part]->naming;
	const Words *own = &naming->variants[VARIANT_UNPREFIXED];
	bool owned = key->size == 1 ? key->owned : naming->ownership >= MIN_OWN_NAME;
	bool marked = naming->role != ROLE_CONTENT;
	double weight = owned || key->size > 1 ? 1
					: marked			   ? MARKED_ALIAS
					: key->primary		   ? PRIMARY_ALIAS
										   : ORDINARY_ALIAS;
	KeyAliases target = {key, key->parts[part]};

	add_alias(&target, (KeyAlias){*own, weight, false, owned});
	if (naming->prefixed)
		add_alias(&target, (KeyAlias){naming->variants[VARIANT_WHOLE], weight, true, owned});
	if (naming->variants[VARIANT_NESTED].count > 0)
	{
		add_alias(&target, (KeyAlias){naming->variants[VARIANT_NESTED], 1, true, false});
		return target;
	}

	/* Of a composite key, such as a province's country and name, it stands for the own part. */
	if (owned || key->size == 1 || naming->role != ROLE_KEY)
		add_alias(&target,
				  (KeyAlias){key->name, key->primary || (owned && marked) ? 1 : TABLE_ALIAS,
							 !owned && key->size > 1, true});
	if (!owned && own->count > 0)
		add_alias(&target, (KeyAlias){words_join(&key->name, own), 1, true, true});
	return target;
}

/* Is it its table's best key, and named after that table or just "id"? */
bool
is_own_identifier(const Attribute *attribute)
{
	const Key *key = attribute->key;

	return key != NULL && key->owned && (key->primary || attribute->naming.role == ROLE_KEY);
}

/* Has a field of the same name so many more values that the name cannot come from this key? */
bool
is_outgrown(const Attribute *key)
{
	return key->summary.distinct < MIN_ORIGIN_SHARE * key->namesakes->most_distinct;
}

typedef enum MatchStrictness
{
	ANY_MATCH,
	NO_SPARE_WORDS, /* the referring name must be matched in full */
	EXACT_MATCH		/* and so must the alias */
} MatchStrictness;

/* One way to read a referring field's name. */
typedef struct NameReading
{
	const Words *words;
	MatchStrictness strictness;
	double weight;
} NameReading;

/* In the table of orders, status_id is short for order_status_id. */
static Words
less_implied_words(const Words *alias, const Words *name, const Words *table)
{
	Words rest = {0};

	for (int i = 0; i < alias->count; i++)
		if (i == alias->count - 1 || words_have(name, alias->words[i]) ||
			!words_have(table, alias->words[i]))
			rest.words[rest.count++] = alias->words[i];
	return rest;
}

/* Raises *best to the similarity of one reading of a name to the target's best alias. */
static void
try_reading(Vocabulary *vocabulary, const Attribute *from, NameReading reading,
			const KeyAliases *target, NameMatch *best)
{
	for (int i = 0; i < target->naliases && reading.words->count > 0; i++)
	{
		const KeyAlias *alias = &target->aliases[i];
		NameMatch match = {words_compare(vocabulary, reading.words, &alias->words),
						   alias->names_table};
		NameSimilarity *similarity = &match.similarity;

		if (similarity->partial && !alias->in_full && alias->names_table)
		{
			Words rest = less_implied_words(&alias->words, reading.words, &from->collection->name);

			match.in_context = rest.count < alias->words.count;
			if (match.in_context)
				*similarity = words_compare(vocabulary, reading.words, &rest);
		}
		if ((similarity->qualified && reading.strictness != ANY_MATCH) ||
			(similarity->partial && (alias->in_full || reading.strictness == EXACT_MATCH)))
			continue;
		similarity->strength *= alias->weight * reading.weight;
		if (similarity->strength > best->similarity.strength)
			*best = match;
	}
}

static NameMatch
best_reading(Vocabulary *vocabulary, const Attribute *from, const KeyAliases *target)
{
	const Words *variants = from->naming.variants;
	const Words *own = &variants[VARIANT_UNPREFIXED];
	bool prefixed = from->naming.prefixed;
	NameMatch best = {0};

	try_reading(vocabulary, from, (NameReading){own, ANY_MATCH, prefixed ? PREFIX_LEFT_OUT : 1},
				target, &best);
	if (prefixed)
		try_reading(vocabulary, from, (NameReading){&variants[VARIANT_WHOLE], NO_SPARE_WORDS, 1},
					target, &best);
	try_reading(
		vocabulary, from,
		(NameReading){&variants[VARIANT_NESTED], own->count > 0 ? EXACT_MATCH : ANY_MATCH, 1},
		target, &best);
	return best;
}

static bool
names_a_parent(const Vocabulary *vocabulary, const Naming *naming)
{
	const Words *words = naming_own_words(naming);

	return words->count == 1 && strcmp(word_text(vocabulary, words->words[0]), "parent") == 0;
}

/* Does it count the rows of its table from 0 or 1, with few gaps? */
static bool
numbers_its_rows(const Attribute *attribute)
{
	return attribute->family == FAMILY_NUMBER && attribute->counts.min <= 1 &&
		   attribute->summary.distinct * ESTIMATE_SLACK >= (double) attribute->counts.max;
}

/*
 * Is a table's key its own, for all that its name resembles another?  A name that says nothing of
 * the other table may be that of every table's serial, as row_id or a foreign word for "id" is.
 */
static bool
names_own_rows(const Attribute *from, const Attribute *to, const NameMatch *match)
{
	const Namesakes *namesakes = from->namesakes;
	double ownership = from->naming.ownership;

	if (from->key == NULL)
		return false;
	if (is_own_identifier(from) &&
		(ownership >= to->naming.ownership || ownership > match->similarity.strength))
		return true;

	/* A unique order_line_id numbers lines, and not orders. */
	if (from->key->primary && match->similarity.other_head)
		return true;
	return !match->names_table && !namesakes->any_repeats &&
		   (numbers_its_rows(from) || list_length(namesakes->attributes) >= MIN_CONVENTION);
}

/* A table that has an effect_id of its own, beside its key, is not the table of effects. */
static bool
has_namesake_beside(const Attribute *from, const Attribute *to)
{
	ListCell *cell;

	foreach(cell, to->collection->attributes)
		if (((Attribute *) lfirst(cell))->namesakes == from->namesakes && lfirst(cell) != to &&
			lfirst(cell) != from)
			return true;
	return false;
}

/* The less a name looks like a reference, the more its values must show. */
static double
weigh_markers(const Attribute *from, const Naming *key, const NameSimilarity *similarity)
{
	const Naming *naming = &from->naming;

	if (naming->counts && !key->counts && from->family == FAMILY_NUMBER)
		return COUNTING;
	if (naming->role == ROLE_CONTENT && (similarity->qualified || similarity->inexact))
		return UNMARKED_QUALIFIED;
	if (key->role == ROLE_CONTENT)
		return 1;
	return naming->role == ROLE_CONTENT	   ? UNMARKED
		   : naming->marker != key->marker ? OTHER_MARKER
										   : 1;
}

/* Rules 2 and 3 of IRIS-DS, and what the schema adds to them. */
static NameMatch
compare_names(Vocabulary *vocabulary, const Attribute *from, const KeyAliases *target)
{
	const Key *key = target->key;
	const Attribute *to = target->part;
	bool same_rows = from->collection == key->collection && !key->is_of_kind;
	NameMatch match = best_reading(vocabulary, from, target);
	NameSimilarity *similarity = &match.similarity;

	if (same_rows &&
		(key->size == 1 ? key->primary || key->owned : to->naming.ownership >= MIN_OWN_NAME) &&
		names_a_parent(vocabulary, &from->naming))
		match = (NameMatch){{.strength = PARENT_STRENGTH}, true};
	else if (same_rows && !similarity->qualified && from->field->group == NULL && from != to)
		return (NameMatch){0}; /* in the table of orders, order_no is no other order's */
	if (similarity->strength == 0 || (key->size == 1 && names_own_rows(from, to, &match)))
		return (NameMatch){0};

	similarity->strength *= weigh_markers(from, &to->naming, similarity);
	if (key->size == 1 &&
		(match.names_table ? (similarity->partial || match.in_context) && !similarity->qualified &&
								 has_namesake_beside(from, to)
						   : !key->primary && !key->declared && is_outgrown(to)))
		similarity->strength *= NAME_OF_ANOTHER;
	return match;
}

/* How strongly a field's name says that it refers to one part of a key. */
NameMatch
name_evidence(Vocabulary *vocabulary, const Attribute *from, const KeyAliases *target)
{
	const Key *key = target->key;
	NameMatch match = compare_names(vocabulary, from, target);

	if (from->naming.personal && from->naming.ownership == 0 && key->size == 1 && key->owned &&
		key->primary && match.similarity.strength < PERSON_STRENGTH &&
		(names_people(vocabulary, &key->name) ||
		 (from->collection == key->collection && names_persons(vocabulary, &key->name))))
		return (NameMatch){{.strength = PERSON_STRENGTH}};
	return match;
}

/* How strongly a value, such as a label or a prefix, names a key's table. */
NameSimilarity
label_evidence(Vocabulary *vocabulary, const Words *label, const Key *key)
{
	NameSimilarity similarity = words_compare(vocabulary, label, &key->name);

	if (similarity.strength < MIN_OWN_NAME || similarity.qualified || !(key->primary || key->owned))
		return (NameSimilarity){0};
	return similarity;
}
