/*
 * wider_keys.c
 *	  Finds the keys that an undeclared key may be only a part of.
 *
 * Few provinces share their name, so the name passes for a key, though it takes the country too to
 * tell them apart.  And a key of several fields may so far be unique without its last ones.  Only
 * the referring tables can show which key was meant; see widening.c.
 */
#include "compat.h"

#include "common/hashfn.h"

#include "references/wider_keys.h"

#define MAX_ADDED_FIELDS 2
#define MAX_WIDER_KEYS 4

/* Takes a set of attributes' numbers, which this adds the key's own to. */
static void
add_wider_key(Key *key, Bitmapset *numbers)
{
	Key *wider = MemoryContextAlloc(key->collection->budget->context, sizeof(Key));
	Key *known;

	for (int i = 0; i < key->size; i++)
		numbers = bms_add_member(numbers, key->parts[i]->number);
	*wider = (Key){key->collection, key->number, .name = key->name, .selected = key->selected,
				   .primary = key->primary};
	for (int number = -1; (number = bms_next_member(numbers, number)) >= 0;)
		wider->parts[wider->size++] = list_nth(key->collection->attributes, number);
	known = collection_find_key(key->collection, wider->parts, wider->size);
	key->wider = lappend(key->wider, known != NULL ? known : wider);
	bms_free(numbers);
}

/* The code of the key's value in each sampled row. */
static CodedColumn
code_key(const RowSample *sample, const Key *key)
{
	Dictionary *dictionary = dictionary_create(sample->budget, DICTIONARY_WORDS, NULL, NULL);
	CodedColumn column = {budget_zeroed(sample->budget, (sample->nrows + 1) * sizeof(Code))};

	for (uint32 row = 0; row < sample->nrows; row++)
	{
		uint64 hash = 0;
		int part = 0;

		for (; part < key->size && sample->hashes[key->parts[part]->number][row] != 0; part++)
			hash = hash_bytes_uint32_extended(sample->hashes[key->parts[part]->number][row], hash);
		if (part == key->size)
			column.codes[row] = dictionary_code_word(dictionary, hash);
	}
	column.ncodes = dictionary_size(dictionary);
	dictionary_free(dictionary);
	return column;
}

/* Returns the numbers of the rows whose code another row has too. */
static List *
list_repeating_rows(const RowSample *sample, const CodedColumn *key)
{
	uint32 *counts = palloc0((key->ncodes + 1) * sizeof(uint32));
	List *rows = NIL;

	for (uint32 row = 0; row < sample->nrows; row++)
		counts[key->codes[row]]++;
	for (uint32 row = 0; row < sample->nrows; row++)
		if (key->codes[row] != NULL_CODE && counts[key->codes[row]] > 1)
			rows = lappend_int(rows, (int) row);
	pfree(counts);
	return rows;
}

/* Codes a field together with the key, in those rows.  A missing value tells no row apart. */
static CodedColumn
code_beside_key(Budget *budget, const List *rows, const CodedColumn *key, const uint32 *hashes)
{
	Dictionary *dictionary = dictionary_create(budget, DICTIONARY_WORDS, NULL, NULL);
	CodedColumn column = {budget_resize(budget, NULL, list_length(rows) * sizeof(Code))};
	ListCell *cell;

	foreach(cell, rows)
		column.codes[foreach_current_index(cell)] = dictionary_code_word(
			dictionary, (uint64) key->codes[lfirst_int(cell)] << 32 | hashes[lfirst_int(cell)]);
	column.ncodes = dictionary_size(dictionary);
	dictionary_free(dictionary);
	return column;
}

/* Two likely parts come before one that is less so, since any amount tells a few rows apart. */
static int
compare_by_least_likely(const ListCell *a, const ListCell *b)
{
	const Combination *left = lfirst(a);
	const Combination *right = lfirst(b);

	for (int i = 1; i <= Min(left->size, right->size); i++)
		if (left->columns[left->size - i] != right->columns[right->size - i])
			return left->columns[left->size - i] - right->columns[right->size - i];
	return left->size - right->size;
}

/* Adds the fewest fields that tell apart the rows in which the key repeats. */
static void
add_exact_keys(const RowSample *sample, const List *parts, Key *key)
{
	CodedColumn coded = code_key(sample, key);
	List *rows = list_repeating_rows(sample, &coded);
	CodedColumn *columns = palloc((list_length(parts) + 1) * sizeof(CodedColumn));
	UniqueRequest request = {sample->budget, columns, 0, list_length(rows), MAX_ADDED_FIELDS};
	List *found;
	ListCell *cell;

	foreach(cell, rows != NIL ? parts : NIL)
		columns[request.ncolumns++] = code_beside_key(
			sample->budget, rows, &coded, sample->hashes[((Attribute *) lfirst(cell))->number]);
	found = rows != NIL ? find_unique_combinations(&request) : NIL;
	list_sort(found, compare_by_least_likely);
	foreach(cell, list_truncate(found, MAX_WIDER_KEYS))
	{
		const Combination *added = lfirst(cell);
		Bitmapset *numbers = NULL;

		for (int i = 0; i < added->size; i++)
			numbers =
				bms_add_member(numbers, ((Attribute *) list_nth(parts, added->columns[i]))->number);
		add_wider_key(key, numbers);
	}
	for (int column = 0; column < request.ncolumns; column++)
		coded_column_free(&columns[column]);
	coded_column_free(&coded);
	list_free(rows);
	pfree(columns);
}

/* Designers put a key's columns first, so those that it lacks come next. */
static void
add_leading_keys(const List *parts, Key *key)
{
	const List *attributes = key->collection->attributes;
	int last = key->parts[key->size - 1]->number;

	for (int number = 0; number < Min(key->size + MAX_ADDED_FIELDS, list_length(attributes));
		 number++)
	{
		Attribute *attribute = list_nth(attributes, number);

		if (field_in_document(attribute->field) ||
			(!list_member_ptr(parts, attribute) &&
			 count_shared_fields(&attribute, 1, key->parts, key->size) == 0))
			return;
		if (number >= last && number >= key->size)
			add_wider_key(key, bms_add_range(NULL, 0, number));
	}
}

/*
 * Sets the key's wider ones.  "parts" are the sampled Attributes that could be added, likeliest
 * first.
 */
void
find_wider_keys(const RowSample *sample, const List *parts, Key *key)
{
	for (int i = 0; i < key->size; i++)
		if (sample->hashes[key->parts[i]->number] == NULL)
			return;
	if (key->is_inexact)
		add_exact_keys(sample, parts, key);

	/* In a large table, the sample may have none of the duplicates. */
	if (key->wider == NIL && key->primary && (key->size > 1 || key->is_inexact))
		add_leading_keys(parts, key);
}
