/*
 * stored_definition.c
 *	  Reads and writes the definitions of monitors: the rows of cod3.monitor.
 */
#include "compat.h"

#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "capture/trigger_ddl.h"
#include "pool/commit_wakeup.h"
#include "store/binding.h"
#include "store/catalog.h"
#include "store/definition_locks.h"
#include "store/guard_record.h"
#include "store/published_answer.h"
#include "store/reference_log.h"
#include "store/stored_definition.h"
#include "store/stored_reports.h"

#define SELECT_DEFINITIONS \
	"SELECT id, revision, m.schema_name::text, m.table_name::text, name, t.relid, owner::text," \
	" key_of AS watch, guard IS TRUE, b.filter AS tree, m.* FROM cod3.monitor m" \
	" JOIN cod3.monitored_tables() t USING (id) LEFT JOIN cod3.binding b USING (id)"

/* The columns of cod3.monitor that are not settings. */
#define IDENTITY_COLUMNS "id, revision, schema_name, table_name, name, owner, key_of, guard"
#define NUM_IDENTITY_COLUMNS 8

static void
read_setting(const CatalogRow *row, const Setting *setting, Definition *definition)
{
	int column = SPI_fnumber(row->descriptor, setting->name);
	Datum value;
	bool is_null;

	if (column <= 0 || SPI_gettypeid(row->descriptor, column) != setting_sql_type(setting))
		elog(ERROR, "table cod3.monitor has no column \"%s\" of the right type", setting->name);
	value = SPI_getbinval(row->tuple, row->descriptor, column, &is_null);
	if (is_null)
		setting_reset(setting, definition);
	else
		setting_load(setting, definition, value);
}

static Definition *
read_definition(CatalogRow *row)
{
	Definition *definition = palloc0(sizeof(Definition));
	Datum watch;

	definition->id = *DatumGetUUIDP(row_datum(row));
	definition->revision = DatumGetInt32(row_datum(row));
	definition->schema_name = row_text(row);
	definition->table_name = row_text(row);
	definition->name = row_text(row);
	definition->relid = DatumGetObjectId(row_datum(row));
	if (row->was_null)
		definition->relid = InvalidOid;
	definition->owner = row_text(row);
	watch = row_datum(row);
	definition->is_key = !row->was_null;
	if (definition->is_key)
		definition->key_of = *DatumGetUUIDP(watch);
	definition->is_guard = DatumGetBool(row_datum(row));
	foreach_setting(setting)
		read_setting(row, setting, definition);
	if (definition->filter != NULL)
	{
		definition->filter->tree = row_text(row);
		definition->filter->approver = definition->owner;
	}
	return definition;
}

/* Turns a list of the rows of SELECT_DEFINITIONS into one of Definitions. */
static List *
read_definitions(List *rows)
{
	ListCell *cell;

	foreach(cell, rows)
		lfirst(cell) = read_definition(lfirst(cell));
	return rows;
}

/*
 * Words a statement with the list of the settings' columns between two texts.  The result is kept
 * for good, since catalog_execute finds a statement's plan by its address.
 */
static const char *
statement_with_settings(const char *before, const char *after)
{
	List *names = NIL;

	foreach_setting(setting)
		names = lappend(names, unconstify(char *, quote_identifier(setting->name)));
	return MemoryContextStrdup(TopMemoryContext,
							   psprintf("%s%s%s", before, join_names(names), after));
}

/* In order of name.  The candidates come from indexes, since every round asks this. */
List *
definitions_of_table(Oid relid)
{
	return read_definitions(catalog_query(
		SELECT_DEFINITIONS
		" WHERE t.relid = $1 AND id = ANY (ARRAY(SELECT id FROM cod3.binding WHERE relid = $1"
		"  UNION SELECT id FROM cod3.monitor WHERE (schema_name, table_name) = ("
		"   SELECT n.nspname, c.relname FROM pg_class c"
		"   JOIN pg_namespace n ON n.oid = c.relnamespace WHERE c.oid = $1))) ORDER BY name",
		oid_parameter(relid)));
}

List *
definitions_in_database(void)
{
	return read_definitions(
		catalog_execute(SELECT_DEFINITIONS " ORDER BY m.schema_name, m.table_name, name", NULL, 0));
}

/* For each table that has a monitor with refs, the first by name; in the order of their OIDs. */
List *
definitions_with_refs(void)
{
	return read_definitions(
		catalog_execute("SELECT DISTINCT ON (relid) * FROM (" SELECT_DEFINITIONS
						" WHERE refs AND t.relid IS NOT NULL) d ORDER BY relid, 5",
						NULL, 0));
}

/* The key monitor of a watch, or NULL if it has none. */
Definition *
definition_of_key(const Watch *watch)
{
	List *rows = catalog_query(SELECT_DEFINITIONS " WHERE key_of = $1", uuid_parameter(&watch->id));

	return rows != NIL ? read_definition(linitial(rows)) : NULL;
}

/* Those whose monitors have not published an error. */
List *
definitions_without_errors(const List *definitions)
{
	List *working = list_copy(definitions);
	ListCell *row;
	ListCell *cell;

	foreach(row,
			catalog_execute("SELECT monitor FROM cod3.answer WHERE error IS NOT NULL", NULL, 0))
	{
		const pg_uuid_t *id = DatumGetUUIDP(row_datum(lfirst(row)));

		foreach(cell, working)
			if (memcmp(&((const Definition *) lfirst(cell))->id, id, sizeof(*id)) == 0)
				working = foreach_delete_current(working, cell);
	}
	return working;
}

/* The one among a table's that cod3_guard attached, or NULL. */
Definition *
definitions_find_guard(const List *definitions)
{
	ListCell *cell;

	foreach(cell, definitions)
		if (((const Definition *) lfirst(cell))->is_guard)
			return lfirst(cell);
	return NULL;
}

/* Picks some tables' definitions from a list that has one each.  Returns NIL if it lacks any. */
List *
definitions_of_tables(const List *definitions, const List *relids)
{
	List *picked = NIL;
	ListCell *cell;

	foreach(cell, definitions)
		if (list_member_oid(relids, ((const Definition *) lfirst(cell))->relid))
			picked = lappend(picked, lfirst(cell));
	return list_length(picked) == list_length(relids) ? picked : NIL;
}

/* The latest definitions of a table, or with InvalidOid of the whole database. */
List *
definitions_at_present(Oid relid)
{
	Catalog catalog = catalog_open(NULL);
	List *definitions = OidIsValid(relid) ? definitions_of_table(relid) : definitions_in_database();

	catalog_close(&catalog);
	return definitions;
}

/* False if the monitor has been altered or detached. */
bool
definition_is_current(const Definition *definition)
{
	Catalog catalog = catalog_open(NULL);
	List *rows =
		catalog_query("SELECT FROM cod3.monitor WHERE id = $1 AND revision = $2",
					  uuid_parameter(&definition->id), int_parameter(definition->revision));

	catalog_close(&catalog);
	return rows != NIL;
}

/*
 * Deletes a monitor of the same names whose table is gone, or that is waiting for a table.  One
 * that waits for another role's table stays, unless this table's owner can act as that role.
 */
static void
delete_tableless_duplicate(const Definition *definition)
{
	ListCell *cell;

	foreach(cell, read_definitions(catalog_query(
					  SELECT_DEFINITIONS
					  " WHERE (m.schema_name, m.table_name, name) = ($2::name, $3::name, $4)"
					  " AND id <> $1 AND t.relid IS NULL AND (b.id IS NOT NULL OR NOT EXISTS ("
					  "  SELECT FROM pg_roles r, pg_class c WHERE rolname = owner AND c.oid = $5"
					  "   AND NOT pg_has_role(relowner, r.oid, 'USAGE')))",
					  uuid_parameter(&definition->id), text_parameter(definition->schema_name),
					  text_parameter(definition->table_name), text_parameter(definition->name),
					  oid_parameter(definition->relid))))
		definition_delete(lfirst(cell));
}

static const char *
insert_statement(int nparameters)
{
	static const char *sql = NULL;
	List *values = NIL;

	if (sql != NULL)
		return sql;
	for (int i = 1; i <= nparameters; i++)
		values = lappend(values, psprintf("$%d", i));
	sql = statement_with_settings("INSERT INTO cod3.monitor (" IDENTITY_COLUMNS ", ",
								  psprintf(") VALUES (%s)", join_names(values)));
	return sql;
}

static void
insert_definition(const Definition *definition)
{
	Parameter *parameters =
		palloc((NUM_IDENTITY_COLUMNS + num_monitor_settings) * sizeof(Parameter));
	int count = 0;

	parameters[count++] = uuid_parameter(&definition->id);
	parameters[count++] = int_parameter(definition->revision);
	parameters[count++] = text_parameter(definition->schema_name);
	parameters[count++] = text_parameter(definition->table_name);
	parameters[count++] = text_parameter(definition->name);
	parameters[count++] = text_parameter(definition->owner);
	parameters[count++] = null_unless(definition->is_key, uuid_parameter(&definition->key_of));
	parameters[count++] = bool_parameter(definition->is_guard);
	Assert(count == NUM_IDENTITY_COLUMNS);
	foreach_setting(setting)
	{
		parameters[count] = setting_parameter(setting, definition);
		if (setting->part_of != NULL &&
			setting_is_default(monitor_setting_named(setting->part_of), definition))
			parameters[count].is_null = true;
		count++;
	}
	catalog_execute(insert_statement(count), parameters, count);
}

/*
 * Stores a definition, and any watches that are loaded.  They must use the present names of the
 * columns.  The caller holds the table's definitions_lock, as for all changes.
 */
void
definition_store(const Definition *definition)
{
	ListCell *cell;

	delete_tableless_duplicate(definition);
	catalog_query("DELETE FROM cod3.monitor WHERE id = $1", uuid_parameter(&definition->id));
	insert_definition(definition);
	binding_store(&definition->id, definition->relid, definition->filter, NULL);
	binding_note_columns(&definition->id);
	foreach(cell, definition->watches)
		watch_store(&definition->id, lfirst(cell));
}

/* Returns the database's monitors that have watches, and fills those in. */
List *
definitions_with_watches(void)
{
	Catalog catalog = catalog_open(NULL);
	List *watched = NIL;
	ListCell *cell;

	foreach(cell, definitions_in_database())
	{
		Definition *definition = lfirst(cell);

		definition->watches = watches_of(&definition->id);
		if (definition->watches != NIL)
			watched = lappend(watched, definition);
	}
	catalog_close(&catalog);
	return watched;
}

/* Keeps the trees that parsing has given to the filters of a monitor and of its watches. */
void
definition_store_filter_trees(const Definition *definition)
{
	ListCell *cell;

	binding_store(&definition->id, definition->relid, definition->filter, NULL);
	foreach(cell, definition->watches)
	{
		const Watch *watch = lfirst(cell);

		binding_store(&watch->id, InvalidOid, watch->filter, watch->predicate);
	}
}

static void
delete_monitor(const Definition *definition)
{
	published_delete_all(definition);
	reports_delete(definition);
	reference_log_delete(definition);
	guard_records_delete(&definition->id);
	binding_delete(&definition->id);
	catalog_query("DELETE FROM cod3.monitor WHERE id = $1", uuid_parameter(&definition->id));
}

bool
has_capture_trigger(Oid relid)
{
	return OidIsValid(layout_find_trigger(relid, extension_require().capture_function));
}

int
count_trigger_monitors(Oid relid)
{
	int count = 0;
	ListCell *cell;

	foreach(cell, definitions_of_table(relid))
		count += !((const Definition *) lfirst(cell))->logical;
	return count;
}

/* Like dropping a constraint, this locks the parent if that loses its trigger. */
static void
delete_key_monitor(const Definition *key)
{
	bool has_trigger = !key->logical && OidIsValid(key->relid) && has_capture_trigger(key->relid);

	if (OidIsValid(key->relid))
	{
		LockRelationOid(key->relid, has_trigger && count_trigger_monitors(key->relid) == 1
										? AccessExclusiveLock
										: AccessShareLock);
		definitions_lock(key->relid);
		commit_wakeup_note_redefinition(definition_channel(key));
	}
	delete_monitor(key);
	if (has_trigger && count_trigger_monitors(key->relid) == 0)
		capture_trigger_drop(key->relid, extension_require().capture_function);
}

/* Removes a watch, and its key monitor if it has one. */
void
definition_delete_watch(const Watch *watch)
{
	const Definition *key = definition_of_key(watch);

	watch_delete(watch);
	if (key != NULL)
		delete_key_monitor(key);
}

/* Removes a monitor, its watches and all that it published. */
void
definition_delete(const Definition *definition)
{
	ListCell *cell;

	foreach(cell, watches_of(&definition->id))
		definition_delete_watch(lfirst(cell));
	delete_monitor(definition);
}

/* Removes the monitors of a table that has been dropped, and returns them with its former OID. */
List *
definitions_delete_bound(Oid relid)
{
	Catalog catalog = catalog_open(NULL);
	List *definitions = read_definitions(
		catalog_query(SELECT_DEFINITIONS " WHERE b.relid = $1", oid_parameter(relid)));
	ListCell *cell;

	foreach(cell, definitions)
	{
		Definition *definition = lfirst(cell);

		definition_delete(definition);
		definition->relid = relid;
	}
	catalog_close(&catalog);
	return definitions;
}

/* Makes a monitor and its watches, which this loads, those of the table's present owner. */
void
definition_approve(Definition *definition, Relation rel)
{
	Catalog catalog = catalog_open(NULL);
	ListCell *cell;

	definition->watches = watches_of(&definition->id);
	catalog_close(&catalog);
	definition->owner = GetUserNameFromId(rel->rd_rel->relowner, false);
	stored_filter_approve(rel, definition->filter);
	foreach(cell, definition->watches)
	{
		stored_filter_approve(rel, ((Watch *) lfirst(cell))->filter);
		stored_filter_approve(rel, ((Watch *) lfirst(cell))->predicate);
	}
}

/* A jsonb object of the settings that are not stored as nulls. */
Datum
definition_settings(const Definition *definition)
{
	static const char *sql = NULL;
	List *rows;

	if (sql == NULL)
		sql = statement_with_settings("SELECT jsonb_strip_nulls(to_jsonb(s)) FROM (SELECT ",
									  " FROM cod3.monitor WHERE id = $1) s");
	rows = catalog_query(sql, uuid_parameter(&definition->id));
	return PointerGetDatum(PG_DETOAST_DATUM_COPY(row_datum(linitial(rows))));
}
