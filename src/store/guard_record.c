/*
 * guard_record.c
 *	  What cod3_guard remembers of each watch that it has made: the rows of cod3.guard_record.
 *
 * A record tells the watches that cod3_unguard may remove from those that a user has put on the
 * same monitor.  It outlasts its watch, so that a later call does not bring back what a user has
 * removed, and goes with the monitor.
 */
#include "compat.h"

#include "references/foreign_key.h"
#include "rows/filter.h"
#include "store/catalog.h"
#include "store/guard_record.h"
#include "support/flat_copy.h"

/* The record shares no memory with the watch or its rule. */
GuardRecord *
guard_record_create(const Watch *watch, const Rule *rule, const char *kind)
{
	const ForeignKey *key = rule_as_foreign_key(rule);
	GuardRecord record = {
		.watch = watch->id,
		.name = pstrdup(watch->name),
		.kind = kind != NULL ? pstrdup(kind) : NULL,
		.rule = pstrdup(watch->rule),
		.fields = field_names_format(key != NULL ? key->from : rule_fields(rule)),
		.filter = watch->filter != NULL ? pstrdup(watch->filter->sql) : NULL,
	};

	return flat_copy(&record);
}

/* Returns NULL if none is of that watch. */
const GuardRecord *
guard_records_find(const List *records, const pg_uuid_t *watch)
{
	ListCell *cell;

	foreach(cell, records)
		if (memcmp(&((const GuardRecord *) lfirst(cell))->watch, watch, sizeof(pg_uuid_t)) == 0)
			return lfirst(cell);
	return NULL;
}

List *
guard_records_of(const pg_uuid_t *monitor)
{
	List *records = NIL;
	ListCell *cell;

	foreach(cell, catalog_query("SELECT watch, name, kind, rule, fields, filter"
								" FROM cod3.guard_record WHERE monitor = $1 ORDER BY name",
								uuid_parameter(monitor)))
	{
		CatalogRow *row = lfirst(cell);
		GuardRecord *record = palloc(sizeof(GuardRecord));

		record->watch = *DatumGetUUIDP(row_datum(row));
		record->name = row_text(row);
		record->kind = row_text(row);
		record->rule = row_text(row);
		record->fields = row_names(row);
		record->filter = row_text(row);
		records = lappend(records, record);
	}
	return records;
}

void
guard_record_store(const pg_uuid_t *monitor, const GuardRecord *record)
{
	catalog_query("INSERT INTO cod3.guard_record VALUES ($1, $2, $3, $4, $5, $6, $7)"
				  " ON CONFLICT (watch) DO UPDATE SET fields = $6, filter = $7",
				  uuid_parameter(&record->watch), uuid_parameter(monitor),
				  text_parameter(record->name), text_parameter(record->kind),
				  text_parameter(record->rule), names_parameter(record->fields),
				  text_parameter(record->filter));
}

void
guard_record_delete(const GuardRecord *record)
{
	catalog_query("DELETE FROM cod3.guard_record WHERE watch = $1", uuid_parameter(&record->watch));
}

static void
rename_column(GuardRecord *record, const ColumnRename *rename)
{
	ListCell *cell;

	foreach(cell, record->fields)
	{
		FieldName name;

		if (field_name_parse(lfirst(cell), &name) && strcmp(name.column, rename->from) == 0)
			lfirst(cell) = field_name_format(&(FieldName){rename->to, name.steps});
	}
	if (record->filter != NULL)
		record->filter = filter_rename_column(record->filter, rename->from, rename->to);
}

/* Applies some ColumnRenames in turn. */
void
guard_records_rename(const pg_uuid_t *monitor, const List *renames)
{
	ListCell *record;
	ListCell *rename;

	foreach(record, guard_records_of(monitor))
	{
		foreach(rename, renames)
			rename_column(lfirst(record), lfirst(rename));
		guard_record_store(monitor, lfirst(record));
	}
}

void
guard_records_delete(const pg_uuid_t *monitor)
{
	catalog_query("DELETE FROM cod3.guard_record WHERE monitor = $1", uuid_parameter(monitor));
}
