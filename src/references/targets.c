/*
 * targets.c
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

#include "references/collection.h"

#define MAX_SINGLE_KEYS 16
#define MAX_COMPOSITE_KEYS 8
#define MAX_COMPOSITE_SIZE 3
#define MAX_COMPOSITE_FIELDS 16
#define MIN_TELLING_ROWS 3
#define MIN_LATE_LINKS 8

/* How many rows it takes to see that one field copies another. */
#define ROWS_COMPARED 512

/* The attribute of an ordinary column, or NULL. */
Attribute *
column_attribute(const Collection *collection, AttrNumber attnum)
{
	ListCell *cell;

	foreach(cell, collection->attributes)
	{
		Attribute *attribute = lfirst(cell);
		const Field *field = attribute->field;

		if (field->column->attnum == attnum && field->parent == NULL && !field_in_document(field))
			return attribute;
	}
	return NULL;
}

/* The parts must be in field order. */
Key *
find_key(const Collection *collection, Attribute *const *parts, int size)
{
	ListCell *cell;

	foreach(cell, collection->keys)
	{
		Key *key = lfirst(cell);

		if (key->size == size && memcmp(key->parts, parts, size * sizeof(Attribute *)) == 0)
			return key;
	}
	return NULL;
}

static Key *
add_key(Collection *collection, Attribute *const *parts, int size)
{
	Key *key = MemoryContextAlloc(collection->budget->context, sizeof(Key));

	*key = (Key){collection, list_length(collection->keys), size};
	memcpy(key->parts, parts, size * sizeof(Attribute *));
	if (size == 1)
		parts[0]->key = key;
	collection->keys = lappend(collection->keys, key);
	return key;
}

/* Starts with the Identifier, so that a list of these can be ranked. */
typedef struct Nominee
{
	Identifier identifier;
	Attribute *parts[MAX_KEY_SIZE];
} Nominee;

static Nominee *
nominate(const RowSample *sample, const List *attributes, const Combination *combination)
{
	Nominee *nominee = MemoryContextAllocZero(sample->budget->context, sizeof(Nominee));
	const Naming *namings[MAX_KEY_SIZE];
	double distinct[MAX_KEY_SIZE];

	nominee->identifier = (Identifier){.size = combination->size,
									   .rows = combination->rows,
									   .duplicates = combination->duplicates};
	for (int i = 0; i < combination->size; i++)
	{
		nominee->parts[i] = list_nth(attributes, combination->columns[i]);
		nominee->identifier.fields[i] = nominee->parts[i]->field;
		namings[i] = &nominee->parts[i]->naming;
		distinct[i] = rint(nominee->parts[i]->summary.distinct);
	}
	identifier_score(&nominee->identifier, namings, distinct);
	return nominee;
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

/* Marked names first, then fields that are not numbers, then numbers of few values. */
static int
compare_promise(const ListCell *a, const ListCell *b)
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

static CodedColumn
code_sample(const RowSample *sample, const uint32 *hashes, Dictionary *dictionary)
{
	CodedColumn column = {budget_resize(sample->budget, NULL, (sample->nrows + 1) * sizeof(Code))};

	for (uint32 row = 0; row < sample->nrows; row++)
	{
		column.codes[row] =
			hashes[row] != 0 ? dictionary_code_word(dictionary, hashes[row]) : NULL_CODE;
		column.nmissing += hashes[row] == 0;
	}
	column.ncodes = dictionary_size(dictionary);
	return column;
}

/* Beside a key of one marked field, only marked fields are likely to make another. */
static List *
nominate_composites(const RowSample *sample, const List *required, bool marked_only)
{
	CodedColumn columns[MAX_COMPOSITE_FIELDS];
	UniqueRequest request = {sample->budget, columns, 0, sample->nrows, MAX_COMPOSITE_SIZE};
	List *parts = NIL;
	List *nominees = NIL;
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
	list_sort(parts, compare_promise);
	parts = list_truncate(parts, MAX_COMPOSITE_FIELDS);
	list_sort(parts, compare_numbers);

	foreach(cell, parts)
	{
		Dictionary *dictionary = dictionary_create(sample->budget, DICTIONARY_WORDS, NULL, NULL);

		columns[request.ncolumns++] =
			code_sample(sample, sample->hashes[((Attribute *) lfirst(cell))->number], dictionary);
		dictionary_free(dictionary);
	}
	foreach(cell, find_unique_combinations(&request))
		if (((Combination *) lfirst(cell))->size > 1)
			nominees = lappend(nominees, nominate(sample, parts, lfirst(cell)));
	return nominees;
}

static List *
nominate_all(const Collection *collection, const RowSample *sample, double min_support)
{
	List *required = NIL;
	List *nominees = NIL;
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
		nominees = lappend(nominees, nominate(sample, collection->attributes, &alone));
		has_marked_key |= attribute->naming.role == ROLE_KEY;
	}
	return list_concat(nominees, nominate_composites(sample, required, has_marked_key));
}

/* In a handful of rows anything is unique, and measures and times often are in more. */
static bool
is_accidental(const Nominee *nominee)
{
	const Attribute *part = nominee->parts[0];

	if (nominee->identifier.rows < MIN_TELLING_ROWS && part->naming.role == ROLE_CONTENT)
		return true;
	return nominee->identifier.size == 1 && part->naming.role == ROLE_CONTENT &&
		   part->naming.ownership == 0 && nominee->identifier.traits[TRAIT_TYPE] == 0;
}

static void
add_nominees(Collection *collection, List *nominees)
{
	int nsingle = 0;
	int ncomposite = 0;
	ListCell *cell;

	identifiers_rank(nominees);
	foreach(cell, nominees)
	{
		const Nominee *nominee = lfirst(cell);
		const Identifier *identifier = &nominee->identifier;
		const Identifier *best = linitial(nominees);
		bool primary = identifier->score == best->score && identifier->ownership == best->ownership;
		Key *key;

		if ((!primary && is_accidental(nominee)) ||
			(identifier->size == 1 ? nsingle++ >= MAX_SINGLE_KEYS
								   : ncomposite++ >= MAX_COMPOSITE_KEYS))
			continue;
		key = add_key(collection, nominee->parts, identifier->size);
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
		attributes = list_append_unique_ptr(attributes,
											column_attribute(collection, index->indkey.values[i]));
	if (list_member_ptr(attributes, NULL))
		return;
	list_sort(attributes, compare_numbers);
	foreach(cell, attributes)
		parts[foreach_current_index(cell)] = lfirst(cell);

	key = find_key(collection, parts, list_length(attributes));
	if (key == NULL)
		key = add_key(collection, parts, list_length(attributes));
	key->declared = key->selected = true;
	key->primary |= index->indisprimary;
}

static void
find_copies(const RowSample *sample, Attribute *part)
{
	const uint32 *original = sample->hashes[part->number];
	ListCell *cell;

	if (original == NULL || part->copies != NIL)
		return;
	foreach(cell, part->collection->attributes)
	{
		const uint32 *hashes = sample->hashes[((Attribute *) lfirst(cell))->number];
		int present = 0;
		int equal = 0;

		for (uint32 row = 0; hashes != NULL && row < Min(sample->nrows, ROWS_COMPARED); row++)
		{
			present += hashes[row] != 0;
			equal += hashes[row] != 0 && hashes[row] == original[row];
		}
		if (equal * 2 > present)
			part->copies = lappend(part->copies, lfirst(cell));
	}
}

/*
 * Follows a field from row to row as if it named each one's parent.  Arbitrary links are free of
 * cycles about as often as a row has no link, so a forest with few roots is hardly an accident.
 */
static double
measure_hierarchy(const RowSample *sample, Dictionary *keys, const Code *key_codes,
				  const uint32 *links)
{
	Size size = (dictionary_size(keys) + 1) * sizeof(Code);
	Code *parents = palloc0(size);
	Code *reached_from = palloc0(size);
	uint32 nlinks = 0;

	for (uint32 row = 0; row < sample->nrows; row++)
	{
		nlinks += links[row] != 0;
		parents[key_codes[row]] = dictionary_find_word(keys, links[row]);
	}
	for (Code start = 1; start <= dictionary_size(keys); start++)
	{
		Code at = start;

		for (; at != NULL_CODE && reached_from[at] == NULL_CODE; at = parents[at])
			reached_from[at] = start;
		if (at != NULL_CODE && reached_from[at] == start)
			nlinks = 0;
	}
	pfree(parents);
	pfree(reached_from);
	return nlinks < sample->nrows ? (double) nlinks / sample->nrows : 0;
}

/*
 * Do all links lead to earlier rows, as those of replies do?  The small numbers of a lookup table
 * would nearly do so too, so some must lead to late rows.  Codes are in order of appearance.
 */
static bool
links_lead_back(const RowSample *sample, Dictionary *keys, const Code *key_codes,
				const uint32 *links)
{
	int nlate = 0;

	for (uint32 row = 0; row < sample->nleading; row++)
	{
		Code parent = dictionary_find_word(keys, links[row]);

		if (links[row] != 0 && (parent == NULL_CODE || parent >= key_codes[row]))
			return false;
		nlate += parent > sample->nleading / 2;
	}
	return nlate >= MIN_LATE_LINKS;
}

static void
find_hierarchies(const RowSample *sample, const Attribute *key)
{
	Dictionary *keys = dictionary_create(sample->budget, DICTIONARY_WORDS, NULL, NULL);
	Code *key_codes = NULL;
	ListCell *cell;

	foreach(cell, key->collection->attributes)
	{
		Attribute *attribute = lfirst(cell);
		const uint32 *links = sample->hashes[attribute->number];

		if (links == NULL || attribute->family != key->family ||
			attribute->nvalues == key->collection->shape->nrows)
			continue;
		budget_poll(sample->budget);
		if (key_codes == NULL)
			key_codes = code_sample(sample, sample->hashes[key->number], keys).codes;
		attribute->hierarchy = links_lead_back(sample, keys, key_codes, links)
								   ? 1
								   : measure_hierarchy(sample, keys, key_codes, links);
	}
}

/* The attributes must have their names. */
void
choose_keys(Collection *collection, const RowSample *sample, double min_support)
{
	ListCell *cell;
	Key *best;

	add_nominees(collection, nominate_all(collection, sample, min_support));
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
			find_copies(sample, key->parts[i]);
	}
	best = collection->keys != NIL ? linitial(collection->keys) : NULL;
	if (best != NULL && best->size == 1 && sample->hashes[best->parts[0]->number] != NULL)
		find_hierarchies(sample, best->parts[0]);
}
