/*
 * repeated_records.c
 *	  Finds the keys of records that a table holds more than once.
 *
 * A landing table gets a record again whenever a load is repeated or the record changes.  Its
 * business key is then not unique, and is still what users join by.  A record is the fields of one
 * document, or else a row's ordinary columns.  There are two cases:
 *
 * - Copies agree in all of the record's fields.  The search for unique combinations runs again on
 *   one of each.
 * - Versions differ, if only in the time of the load.  The rows alone cannot tell a key from a
 *   reference then, so the field must be named as the table's own key.
 */
#include "compat.h"

#include "schema/repeated_records.h"

/* With more rows than this for each distinct one, they are events of a few sorts, not records. */
#define MAX_ROWS_PER_COPIED_RECORD 4

/* A field that is named as the key and is this close to unique needs no other evidence. */
#define FEW_REPEATS 0.1

/* A field stays the same between versions if it does so in this share of them. */
#define MOSTLY 0.9

/* The column of a field's document, or NULL for an ordinary column. */
static const ScopeColumn *
record_of(const Field *field)
{
	return field_in_document(field) ? field->base.column : NULL;
}

/* Do the identifiers have one whose fields are all in the record? */
static bool
has_identifier(const List *identifiers, const ScopeColumn *record)
{
	ListCell *cell;

	foreach(cell, identifiers)
	{
		const Identifier *identifier = lfirst(cell);
		int inside = 0;

		for (int i = 0; i < identifier->size; i++)
			inside += record_of(identifier->fields[i]) == record;
		if (inside == identifier->size)
			return true;
	}
	return false;
}

static bool
is_listed_alone(const List *identifiers, const Field *field)
{
	ListCell *cell;

	foreach(cell, identifiers)
		if (((Identifier *) lfirst(cell))->size == 1 && identifier_has_field(lfirst(cell), field))
			return true;
	return false;
}

static bool
is_named_as_own_key(const KeyField *field)
{
	return field->naming.affixed && field->naming.ownership >= MIN_OWN_NAME;
}

/*
 * Distinct rows always have some unique combination, if only that of all their fields.  So a key of
 * copies must have a marked field, and must say something about the others.
 */
static bool
is_plausible_key(const KeyFields *record, const Combination *combination)
{
	bool is_marked = false;

	if (combination->size == 1 && is_named_as_own_key(key_field(record, combination->columns[0])))
		return true;
	for (int i = 0; i < combination->size; i++)
		is_marked |= key_field(record, combination->columns[i])->naming.affixed;
	return is_marked && combination->size < record->request.ncolumns;
}

static bool
has_marked_field(const KeyFields *record)
{
	for (int column = 0; column < record->request.ncolumns; column++)
		if (key_field(record, column)->naming.affixed)
			return true;
	return false;
}

static List *
add_keys_of_copies(const KeyFields *record, List *identifiers)
{
	UniqueRequest distinct = record->request;
	CodedColumn *columns = columns_without_copies(&record->request, &distinct.nrows);
	ListCell *cell;

	if (columns == NULL)
		return identifiers;
	distinct.columns = columns;
	if ((int64) distinct.nrows * MAX_ROWS_PER_COPIED_RECORD >= record->request.nrows)
		foreach(cell, find_unique_combinations(&distinct))
		{
			Combination *combination = lfirst(cell);

			if (is_plausible_key(record, combination))
			{
				measure_combination(&record->request, combination);
				identifiers = lappend(
					identifiers, key_fields_identifier(record, combination,
													   &(Identifier){.repeats = REPEATS_COPIES}));
			}
			pfree(combination);
		}
	unique_request_free_columns(&distinct);
	pfree(columns);
	return identifiers;
}

/* Do rows that share the key mostly agree in half of the other fields, and in at least two? */
static bool
repeats_look_alike(const KeyFields *record, const Combination *key)
{
	int nvarying = 0;
	int nsteady = 0;

	for (int other = 0; other < record->request.ncolumns; other++)
	{
		Combination both = {2, {key->columns[0], other}};

		if (other == key->columns[0] || key_field(record, other)->coded.ncodes < 2)
			continue;
		measure_combination(&record->request, &both);
		nvarying++;

		/* What agrees by chance anyway, as a flag does, is no sign of one record. */
		nsteady += (double) both.duplicates >= MOSTLY * (double) key->duplicates &&
				   both.expected_pairs < (double) both.duplicates / 2;
	}
	return nsteady >= 2 && nsteady * 2 >= nvarying;
}

static List *
add_keys_of_versions(const KeyFields *record, List *identifiers)
{
	for (int column = 0; column < record->request.ncolumns; column++)
	{
		const KeyField *field = key_field(record, column);
		Combination key = {1, {column}};

		if (!is_named_as_own_key(field) || is_listed_alone(identifiers, field->field))
			continue;
		measure_combination(&record->request, &key);
		if (key.duplicates == 0 ||
			(int64) field->coded.ncodes * MAX_ROWS_PER_VERSIONED_RECORD < key.rows)
			continue;
		if ((double) key.duplicates <= FEW_REPEATS * (double) key.rows ||
			repeats_look_alike(record, &key))
			identifiers = lappend(
				identifiers,
				key_fields_identifier(record, &key, &(Identifier){.repeats = REPEATS_VERSIONS}));
	}
	return identifiers;
}

/* Given the fields of rows and the Identifiers that are unique among them, appends the others. */
List *
add_keys_of_repeated_records(const KeyFields *fields, List *identifiers)
{
	List *records = NIL;
	ListCell *cell;

	Assert(fields->group == NULL);
	foreach(cell, fields->fields)
		records = list_append_unique_ptr(
			records, unconstify(ScopeColumn *, record_of(((KeyField *) lfirst(cell))->field)));
	foreach(cell, records)
	{
		List *own = NIL;
		KeyFields record;

		for (int column = 0; column < fields->request.ncolumns; column++)
			if (record_of(key_field(fields, column)->field) == lfirst(cell))
				own = lappend(own, key_field(fields, column));
		record = key_fields_subset(fields, own);

		/* A record that has a unique combination has no copies. */
		if (!has_identifier(identifiers, lfirst(cell)) && has_marked_field(&record))
			identifiers = add_keys_of_copies(&record, identifiers);
		identifiers = add_keys_of_versions(&record, identifiers);
	}
	return identifiers;
}
