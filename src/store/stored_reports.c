/*
 * stored_reports.c
 *	  The published schemas, identifiers and references: cod3.report and cod3.reference_set.
 *
 * A row is found only under the signature that it was computed for.  So a reader who sees other
 * names, columns or constraints than the worker did finds nothing, and computes the answer.
 *
 * A set's row belongs to several monitors, any of which may be detached at any time.  Whoever
 * deletes such rows passes over those that another is deleting, so that neither waits.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "utils/array.h"

#include "store/format.h"
#include "store/stored_reports.h"

static uint64
add_bytes(uint64 hash, const void *bytes, Size length)
{
	return hash_bytes_extended(bytes, (int) length, hash);
}

/* There is a table's signature for each definition. */
ReferenceSet
reference_set_of(List *definitions, const uint64 *table_signatures)
{
	uint64 hash = 0;
	ListCell *cell;

	foreach(cell, definitions)
		hash = add_bytes(hash, &((const Definition *) lfirst(cell))->id, sizeof(pg_uuid_t));
	return (ReferenceSet){
		definitions, add_bytes(hash, table_signatures, list_length(definitions) * sizeof(uint64))};
}

static int64
size_of(Parameter array)
{
	return VARSIZE(DatumGetPointer(array.value));
}

/* "cells" has a list for each TableReport. */
int64
table_reports_store(const Definition *definition, uint64 signature, List *const *cells)
{
	Parameter schema = names_parameter(cells[REPORT_SCHEMA]);
	Parameter identifiers = names_parameter(cells[REPORT_IDENTIFIERS]);
	List *rows = catalog_query("SELECT format, (signature, schema, identifiers) = ($2, $3, $4)"
							   " FROM cod3.report WHERE monitor = $1",
							   uuid_parameter(&definition->id), bigint_parameter(signature), schema,
							   identifiers);

	if (rows != NIL)
	{
		row_require_format(linitial(rows));
		if (DatumGetBool(row_datum(linitial(rows))))
			return 0;
	}
	catalog_query("INSERT INTO cod3.report VALUES ($1, $2, $3, $4) ON CONFLICT (monitor)"
				  " DO UPDATE SET signature = $2, schema = $3, identifiers = $4",
				  uuid_parameter(&definition->id), bigint_parameter(signature), schema,
				  identifiers);
	return size_of(schema) + size_of(identifiers);
}

typedef struct LoadedCells
{
	Budget *budget;
	bool found;
	List *cells;
} LoadedCells;

static void
load_cells(void *arg, CatalogRow *row)
{
	LoadedCells *loaded = arg;
	MemoryContext caller;

	row_require_format(row);
	caller = MemoryContextSwitchTo(loaded->budget->context);
	loaded->cells = row_names(row);
	loaded->found = !row->was_null;
	MemoryContextSwitchTo(caller);
}

/* Returns false if there is none with this signature.  The cells lie in the budget. */
bool
table_report_load(const Definition *definition, uint64 signature, TableReport report,
				  Budget *budget, List **cells)
{
	LoadedCells loaded = {budget};

	catalog_stream(budget, load_cells, &loaded,
				   "SELECT format, CASE WHEN signature <> $2 THEN NULL WHEN $3 THEN schema"
				   " ELSE identifiers END FROM cod3.report WHERE monitor = $1",
				   uuid_parameter(&definition->id), bigint_parameter(signature),
				   bool_parameter(report == REPORT_SCHEMA));
	*cells = loaded.cells;
	return loaded.found;
}

/* Removes a monitor's reports, and those of the sets that it is in. */
void
reports_delete(const Definition *definition)
{
	catalog_query("WITH report AS (DELETE FROM cod3.report WHERE monitor = $1)"
				  " DELETE FROM cod3.reference_set WHERE signature = ANY (ARRAY("
				  "  SELECT signature FROM cod3.reference_set WHERE $1 = ANY (monitors)"
				  "  FOR UPDATE SKIP LOCKED))",
				  uuid_parameter(&definition->id));
}

static Parameter
monitors_parameter(const List *definitions)
{
	int count = list_length(definitions);
	Datum *ids = palloc(count * sizeof(Datum));

	for (int i = 0; i < count; i++)
		ids[i] = UUIDPGetDatum(&((Definition *) list_nth(definitions, i))->id);
	return (Parameter){
		PointerGetDatum(construct_array(ids, count, UUIDOID, UUID_LEN, false, TYPALIGN_CHAR)),
		UUIDARRAYOID};
}

/* A row of an unknown format stays as it is. */
int64
reference_set_store(const ReferenceSet *set, const List *cells)
{
	Parameter pairs = names_parameter(cells);
	List *rows = catalog_query(
		"INSERT INTO cod3.reference_set SELECT $1, $2, $3 WHERE NOT EXISTS ("
		" SELECT FROM cod3.reference_set WHERE (signature, monitors, pairs) = ($1, $2, $3))"
		" ON CONFLICT (signature) DO UPDATE SET monitors = $2, pairs = $3"
		" WHERE reference_set.format = excluded.format RETURNING true",
		bigint_parameter(set->signature), monitors_parameter(set->definitions), pairs);

	return rows != NIL ? size_of(pairs) : 0;
}

/* Returns false if the set is not published.  The cells lie in the budget. */
bool
reference_set_load(const ReferenceSet *set, Budget *budget, List **cells)
{
	LoadedCells loaded = {budget};

	catalog_stream(budget, load_cells, &loaded,
				   "SELECT format, pairs FROM cod3.reference_set"
				   " WHERE signature = $1 AND monitors = $2",
				   bigint_parameter(set->signature), monitors_parameter(set->definitions));
	*cells = loaded.cells;
	return loaded.found;
}

/* Is the set of just these monitors published, under any signature? */
bool
reference_set_exists(const List *definitions)
{
	return catalog_query("SELECT true FROM cod3.reference_set WHERE monitors = $1",
						 monitors_parameter(definitions)) != NIL;
}

/* Deletes the rows of all but these ReferenceSets, and returns those of them that have a row. */
List *
reference_sets_keep(const List *sets)
{
	List *stored = NIL;
	ListCell *row;
	ListCell *cell;

	foreach(row, catalog_execute("SELECT signature FROM cod3.reference_set", NULL, 0))
	{
		Datum signature = row_datum(lfirst(row));
		int before = list_length(stored);

		foreach(cell, sets)
			if (((const ReferenceSet *) lfirst(cell))->signature == DatumGetUInt64(signature))
				stored = lappend(stored, lfirst(cell));
		if (list_length(stored) == before)
			catalog_query("DELETE FROM cod3.reference_set WHERE signature = (SELECT signature"
						  " FROM cod3.reference_set WHERE signature = $1 FOR UPDATE SKIP LOCKED)",
						  (Parameter){signature, INT8OID});
	}
	return stored;
}
