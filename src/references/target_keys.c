/*
 * target_keys.c
 *	  Chooses the keys of a table that references may lead to.
 *
 * Keys of one field come from the sketches, larger ones from the sample of rows, and both from
 * unique indexes.  Whether a key is really unique shows when a reference to it is measured.
 */
#include "compat.h"

#include <math.h>

#include "references/kind_keys.h"
#include "references/reference_weights.h"
#include "references/target_keys.h"
#include "references/wider_keys.h"
#include "schema/unique_indexes.h"

#define MAX_SINGLE_KEYS 16
#define MAX_COMPOSITE_KEYS 8
#define MAX_COMPOSITE_SIZE 3
#define MAX_COMPOSITE_FIELDS 16

/* Starts with the Identifier, so that a list of these can be ranked. */
typedef struct KeyCandidate
{
	Identifier identifier;
	Attribute *parts[MAX_KEY_SIZE];
} KeyCandidate;

static KeyCandidate *
make_candidate(const RowSample *sample, const List *attributes, const Combination *combination)
{
	KeyCandidate *candidate = MemoryContextAllocZero(sample->budget->context, sizeof(KeyCandidate));
	const Naming *namings[MAX_KEY_SIZE];
	double distinct[MAX_KEY_SIZE];

	candidate->identifier = (Identifier){.size = combination->size,
										 .rows = combination->rows,
										 .duplicates = combination->duplicates,
										 .expected_pairs = combination->expected_pairs};
	for (int i = 0; i < combination->size; i++)
	{
		candidate->parts[i] = list_nth(attributes, combination->columns[i]);
		candidate->identifier.fields[i] = candidate->parts[i]->field;
		namings[i] = &candidate->parts[i]->naming;
		distinct[i] = rint(candidate->parts[i]->summary.distinct);
	}
	/* A key of one field is a target wherever it stands, but combinations are unique by chance. */
	candidate->identifier.follows_other_columns =
		combination->size > 1 && candidate->parts[0]->number > 0;
	identifier_score(&candidate->identifier, namings, distinct);
	return candidate;
}

static bool
is_unique(const Attribute *attribute)
{
	return attribute->summary.uniqueness >= NEARLY_UNIQUE;
}

static bool
is_required(const Attribute *attribute, double min_support)
{
	return attribute->plausible && attribute->field->group == NULL &&
		   shape_support(attribute->collection->shape, attribute->field) >= min_support;
}

static int
compare_numbers(const ListCell *a, const ListCell *b)
{
	return ((const Attribute *) lfirst(a))->number - ((const Attribute *) lfirst(b))->number;
}

/* The likeliest parts come first: marked names, then what is not a number, then few values. */
static int
compare_as_key_parts(const ListCell *a, const ListCell *b)
{
	const Attribute *left = lfirst(a);
	const Attribute *right = lfirst(b);

	if ((left->naming.role != ROLE_CONTENT) != (right->naming.role != ROLE_CONTENT))
		return left->naming.role != ROLE_CONTENT ? -1 : 1;
	if ((left->family == FAMILY_NUMBER) != (right->family == FAMILY_NUMBER))
		return left->family == FAMILY_NUMBER ? 1 : -1;
	if (left->summary.distinct != right->summary.distinct)
		return left->summary.distinct < right->summary.distinct ? -1 : 1;
	return compare_numbers(a, b);
}

/* The Attributes that keys of several fields are made from, likeliest first. */
static List *
list_key_parts(const Collection *collection, const RowSample *sample, double min_support,
			   bool marked_only)
{
	List *parts = NIL;
	ListCell *cell;

	foreach(cell, collection->attributes)
	{
		Attribute *attribute = lfirst(cell);

		if (!is_unique(attribute) && sample->hashes[attribute->number] != NULL &&
			(!marked_only || attribute->naming.role != ROLE_CONTENT) &&
			is_required(attribute, min_support))
			parts = lappend(parts, attribute);
	}
	list_sort(parts, compare_as_key_parts);
	return list_truncate(parts, MAX_COMPOSITE_FIELDS);
}

static List *
composite_candidates(const RowSample *sample, List *parts)
{
	CodedColumn columns[MAX_COMPOSITE_FIELDS];
	UniqueRequest request = {sample->budget, columns, 0, sample->nrows, MAX_COMPOSITE_SIZE};
	List *candidates = NIL;
	ListCell *cell;

	if (list_length(parts) < 2)
		return NIL;
	list_sort(parts, compare_numbers);

	foreach(cell, parts)
	{
		Dictionary *dictionary = dictionary_create(sample->budget, DICTIONARY_WORDS, NULL, NULL);

		columns[request.ncolumns++] = row_sample_codes(
			sample, sample->hashes[((Attribute *) lfirst(cell))->number], dictionary);
		dictionary_free(dictionary);
	}
	foreach(cell, find_unique_combinations(&request))
		if (((Combination *) lfirst(cell))->size > 1)
			candidates = lappend(candidates, make_candidate(sample, parts, lfirst(cell)));
	return candidates;
}

static List *
list_key_candidates(const Collection *collection, const RowSample *sample, double min_support)
{
	List *candidates = NIL;
	bool has_marked_key = false;
	ListCell *cell;

	foreach(cell, collection->attributes)
	{
		Attribute *attribute = lfirst(cell);
		Combination alone = {1, {attribute->number}, attribute->nvalues};

		if (!is_unique(attribute) || !is_required(attribute, min_support))
			continue;
		alone.duplicates =
			(int64) ((1 - attribute->summary.uniqueness) * (double) alone.rows + 0.5);
		candidates = lappend(candidates, make_candidate(sample, collection->attributes, &alone));
		has_marked_key |= attribute->naming.role == ROLE_KEY;
	}

	/* Beside a key of one marked field, only marked fields are likely to make another. */
	return list_concat(candidates,
					   composite_candidates(sample, list_key_parts(collection, sample, min_support,
																   has_marked_key)));
}

/* In a handful of rows any field is unique.  Amounts and times often are in large tables too. */
static bool
is_accidental(const KeyCandidate *candidate)
{
	const Attribute *part = candidate->parts[0];

	if (candidate->identifier.rows < MIN_SIGNIFICANT_ROWS && part->naming.role == ROLE_CONTENT)
		return true;
	return candidate->identifier.size == 1 && part->naming.role == ROLE_CONTENT &&
		   part->naming.ownership == 0 && candidate->identifier.traits[TRAIT_TYPE] == 0;
}

/* Nor is an amount that repeats a key for want of a better one, unless it comes first. */
static bool
is_repeating_amount(const KeyCandidate *candidate)
{
	const Identifier *identifier = &candidate->identifier;

	return identifier->size == 1 && identifier->duplicates > 0 && identifier_is_measure(identifier);
}

static Key *
add_key(Collection *collection, Attribute *const *parts, int size)
{
	Key *key = collection_add_key(collection, parts, size);

	if (size == 1)
		parts[0]->key = key;
	return key;
}

static void
add_candidates(Collection *collection, List *candidates)
{
	int nsingle = 0;
	int ncomposite = 0;
	ListCell *cell;

	identifiers_rank(candidates);
	foreach(cell, candidates)
	{
		const KeyCandidate *candidate = lfirst(cell);
		const Identifier *identifier = &candidate->identifier;
		const Identifier *best = linitial(candidates);
		bool primary = identifier->score == best->score && identifier->ownership == best->ownership;
		Key *key;

		if ((!primary && is_accidental(candidate)) || is_repeating_amount(candidate) ||
			(identifier->size == 1 ? nsingle++ >= MAX_SINGLE_KEYS
								   : ncomposite++ >= MAX_COMPOSITE_KEYS))
			continue;
		key = add_key(collection, candidate->parts, identifier->size);
		key->selected = identifier->selected;
		key->primary = primary;
		key->is_inexact = identifier->duplicates > 0;
	}
}

/* Passes over an index that has a column which is not read. */
static void
add_index(Collection *collection, const UniqueColumns *index)
{
	Attribute *parts[INDEX_MAX_KEYS];
	int size = 0;
	Key *key;

	for (int attnum = -1; (attnum = bms_next_member(index->attnums, attnum)) >= 0; size++)
	{
		parts[size] = collection_find_column(collection, (AttrNumber) attnum);
		if (parts[size] == NULL)
			return;
	}
	key = collection_find_key(collection, parts, size);
	if (key == NULL)
		key = add_key(collection, parts, size);
	key->declared = key->selected = true;
	key->primary |= index->is_primary;
}

/* In group_users, user_id repeats because it is one side of a link. */
static bool
is_side_of_link(const Attribute *attribute)
{
	ListCell *cell;

	foreach(cell, attribute->collection->keys)
	{
		const Key *key = lfirst(cell);
		bool has_it = false;
		int nmarked = 0;

		for (int i = 0; i < key->size; i++)
		{
			has_it |= key->parts[i] == attribute;
			nmarked += key->parts[i]->naming.role != ROLE_CONTENT;
		}
		if (has_it && key->primary && nmarked == key->size)
			return true;
	}
	return false;
}

/* Has a document, or else a row's ordinary columns, a key of one field? */
static bool
has_key_beside(const Attribute *attribute)
{
	const Field *field = attribute->field;
	ListCell *cell;

	foreach(cell, attribute->collection->keys)
	{
		const Key *key = lfirst(cell);
		const Field *other = key->parts[0]->field;

		if (key->size == 1 && field_has_key_type(other) &&
			(field_in_document(field) ? other->base.column == field->base.column
									  : !field_in_document(other)))
			return true;
	}
	return false;
}

/*
 * A landing table gets a record again whenever a load is repeated, and its business key is still
 * what others refer to.  That must be named as the table's key, or repeat little and have no rival.
 */
static void
add_keys_of_repeated_rows(Collection *collection, double min_support)
{
	List *found = NIL;
	ListCell *cell;

	foreach(cell, collection->attributes)
	{
		Attribute *attribute = lfirst(cell);
		const Naming *naming = &attribute->naming;

		if (attribute->key == NULL && is_required(attribute, min_support) &&
			(naming->affixed && naming->ownership >= MIN_OWN_NAME
				 ? attribute->summary.uniqueness >= MANY_REPEATS
				 : attribute->summary.uniqueness >= FEW_REPEATS && !has_key_beside(attribute) &&
					   (naming->affixed || attribute->family == FAMILY_TEXT)) &&
			!is_side_of_link(attribute))
			found = lappend(found, attribute);
	}
	foreach(cell, found)
	{
		Attribute *attribute = lfirst(cell);
		Key *key = collection_add_key(collection, &attribute, 1);

		key->repeats = true;
		if (key->owned)
			attribute->key = key;
	}
}

static void
add_wider_keys(Collection *collection, const RowSample *sample, double min_support)
{
	List *parts = list_key_parts(collection, sample, min_support, false);
	ListCell *cell;

	foreach(cell, collection->keys)
		if (!((Key *) lfirst(cell))->declared)
			find_wider_keys(sample, parts, lfirst(cell));
}

/* The attributes must have their names. */
void
choose_target_keys(Collection *collection, Vocabulary *vocabulary, const RowSample *sample,
				   double min_support)
{
	ListCell *cell;
	Key *best;

	add_candidates(collection, list_key_candidates(collection, sample, min_support));
	foreach(cell, list_unique_columns(collection->source->rel))
		add_index(collection, lfirst(cell));
	add_wider_keys(collection, sample, min_support);
	add_keys_of_repeated_rows(collection, min_support);
	add_keys_of_kinds(vocabulary, collection);

	foreach(cell, collection->keys)
	{
		Key *key = lfirst(cell);

		budget_poll(sample->budget);
		for (int i = 0; i < key->size; i++)
			find_equal_fields(sample, key->parts[i]);
	}
	best = collection->keys != NIL ? linitial(collection->keys) : NULL;
	if (best != NULL && best->size == 1 && sample->hashes[best->parts[0]->number] != NULL)
		find_hierarchies(sample, best->parts[0]);
}
