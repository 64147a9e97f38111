/*
 * target_keys.c
 *	  Chooses the keys of a table that references may lead to.
 *
 * Keys of one field come from the sketches, larger ones from the sample of rows, and both from
 * unique indexes.  Whether a key is really unique shows when a reference to it is measured.
 */
#include "compat.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_index.h"
#include "utils/syscache.h"

#include "references/reference_weights.h"
#include "references/target_keys.h"

#define MAX_SINGLE_KEYS 16
#define MAX_COMPOSITE_KEYS 8
#define MAX_COMPOSITE_SIZE 3
#define MAX_COMPOSITE_FIELDS 16
#define MIN_SIGNIFICANT_ROWS 3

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
										 .duplicates = combination->duplicates};
	for (int i = 0; i < combination->size; i++)
	{
		candidate->parts[i] = list_nth(attributes, combination->columns[i]);
		candidate->identifier.fields[i] = candidate->parts[i]->field;
		namings[i] = &candidate->parts[i]->naming;
		distinct[i] = rint(candidate->parts[i]->summary.distinct);
	}
	identifier_score(&candidate->identifier, namings, distinct);
	return candidate;
}

static bool
is_unique(const Attribute *attribute)
{
	return attribute->summary.uniqueness >= NEARLY_UNIQUE;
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

/* Beside a key of one marked field, only marked fields are likely to make another. */
static List *
composite_candidates(const RowSample *sample, const List *required, bool marked_only)
{
	CodedColumn columns[MAX_COMPOSITE_FIELDS];
	UniqueRequest request = {sample->budget, columns, 0, sample->nrows, MAX_COMPOSITE_SIZE};
	List *parts = NIL;
	List *candidates = NIL;
	ListCell *cell;

	foreach(cell, required)
	{
		Attribute *attribute = lfirst(cell);

		if (!is_unique(attribute) && sample->hashes[attribute->number] != NULL &&
			(!marked_only || attribute->naming.role != ROLE_CONTENT))
			parts = lappend(parts, attribute);
	}
	if (list_length(parts) < 2)
		return NIL;
	list_sort(parts, compare_as_key_parts);
	parts = list_truncate(parts, MAX_COMPOSITE_FIELDS);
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
	List *required = NIL;
	List *candidates = NIL;
	bool has_marked_key = false;
	ListCell *cell;

	foreach(cell, collection->attributes)
	{
		Attribute *attribute = lfirst(cell);
		Combination alone = {1, {attribute->number}, attribute->nvalues};

		if (!attribute->plausible || attribute->field->group != NULL ||
			shape_support(collection->shape, attribute->field) < min_support)
			continue;
		required = lappend(required, attribute);
		if (!is_unique(attribute))
			continue;
		alone.duplicates =
			(int64) ((1 - attribute->summary.uniqueness) * (double) alone.rows + 0.5);
		candidates = lappend(candidates, make_candidate(sample, collection->attributes, &alone));
		has_marked_key |= attribute->naming.role == ROLE_KEY;
	}
	return list_concat(candidates, composite_candidates(sample, required, has_marked_key));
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

		if ((!primary && is_accidental(candidate)) ||
			(identifier->size == 1 ? nsingle++ >= MAX_SINGLE_KEYS
								   : ncomposite++ >= MAX_COMPOSITE_KEYS))
			continue;
		key = collection_add_key(collection, candidate->parts, identifier->size);
		key->score = identifier->score;
		key->selected = identifier->selected;
		key->primary = primary;
	}
}

/* Passes over an index that does not make plain, readable columns unique in all rows. */
static void
add_index(Collection *collection, HeapTuple tuple)
{
	Form_pg_index index = (Form_pg_index) GETSTRUCT(tuple);
	Attribute *parts[MAX_KEY_SIZE];
	List *attributes = NIL;
	ListCell *cell;
	Key *key;

	if (!index->indisunique || !index->indisvalid || index->indnkeyatts > MAX_KEY_SIZE ||
		!heap_attisnull(tuple, Anum_pg_index_indpred, NULL))
		return;
	for (int i = 0; i < index->indnkeyatts; i++)
		attributes = list_append_unique_ptr(
			attributes, collection_find_column(collection, index->indkey.values[i]));
	if (list_member_ptr(attributes, NULL))
		return;
	list_sort(attributes, compare_numbers);
	foreach(cell, attributes)
		parts[foreach_current_index(cell)] = lfirst(cell);

	key = collection_find_key(collection, parts, list_length(attributes));
	if (key == NULL)
		key = collection_add_key(collection, parts, list_length(attributes));
	key->declared = key->selected = true;
	key->primary |= index->indisprimary;
}

/* The attributes must have their names. */
void
choose_target_keys(Collection *collection, const RowSample *sample, double min_support)
{
	ListCell *cell;
	Key *best;

	add_candidates(collection, list_key_candidates(collection, sample, min_support));
	foreach(cell, RelationGetIndexList(collection->source->rel))
	{
		HeapTuple index = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(lfirst_oid(cell)));

		/* It may have been dropped concurrently. */
		if (!HeapTupleIsValid(index))
			continue;
		add_index(collection, index);
		ReleaseSysCache(index);
	}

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
