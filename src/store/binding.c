/*
 * binding.c
 *	  What the names in a definition stand for in this database: the rows of cod3.binding.
 *
 * A name can come to mean another role's table without any event trigger firing.  So a monitor is
 * bound to its table's OID when it is attached or restored, and has no table once that is gone.
 * One that was restored without its table waits for a table of that name and of the same owner.
 * The function cod3.monitored_tables() is the one place that applies these rules.
 */
#include "compat.h"

#include "commands/trigger.h"
#include "miscadmin.h"

#include "store/binding.h"
#include "store/catalog.h"

SQL_FUNCTION(cod3_restore_definition);

/* A monitor has no predicate, and a watch no relid.  Nothing is stored for a removed watch. */
void
binding_store(const pg_uuid_t *id, Oid relid, const StoredFilter *filter,
			  const StoredFilter *predicate)
{
	catalog_query(
		"INSERT INTO cod3.binding AS b (id, relid, filter, predicate) SELECT $1, $2, $3, $4"
		" WHERE $2 IS NOT NULL OR EXISTS (SELECT FROM cod3.watch WHERE id = $1)"
		" ON CONFLICT (id) DO UPDATE SET filter = $3, predicate = $4"
		" WHERE (b.filter, b.predicate) IS DISTINCT FROM ($3, $4)",
		uuid_parameter(id), null_unless(OidIsValid(relid), oid_parameter(relid)),
		text_parameter(filter != NULL ? filter->tree : NULL),
		text_parameter(predicate != NULL ? predicate->tree : NULL));
}

/* Records that a monitor and its watches use the present names of the table's columns. */
void
binding_note_columns(const pg_uuid_t *monitor)
{
	catalog_query("UPDATE cod3.binding SET columns = (SELECT columns FROM cod3.monitored_tables()"
				  " WHERE id = $1) WHERE id = $1",
				  uuid_parameter(monitor));
}

void
binding_delete(const pg_uuid_t *id)
{
	catalog_query("DELETE FROM cod3.binding WHERE id = $1", uuid_parameter(id));
}

/* Binds to a table the monitors that had found it by the name that it has just lost. */
void
binding_claim(Oid relid, const char *schema_name, const char *table_name)
{
	catalog_query("INSERT INTO cod3.binding (id, relid) SELECT m.id, c.oid"
				  " FROM cod3.monitor m JOIN pg_class c ON pg_get_userbyid(c.relowner) = m.owner"
				  " WHERE m.schema_name = $2::name AND m.table_name = $3::name"
				  "  AND c.oid = $1 AND c.relkind IN ('r', 'p')"
				  "  AND NOT EXISTS (SELECT FROM cod3.binding WHERE id = m.id)"
				  " ON CONFLICT DO NOTHING",
				  oid_parameter(relid), text_parameter(schema_name), text_parameter(table_name));
}

static Parameter
column_parameter(const TriggerData *data, const char *column)
{
	TupleDesc descriptor = RelationGetDescr(data->tg_relation);
	int attnum = SPI_fnumber(descriptor, column);
	Parameter parameter = {.type = SPI_gettypeid(descriptor, attnum)};

	parameter.value = SPI_getbinval(data->tg_trigtuple, descriptor, attnum, &parameter.is_null);
	return parameter;
}

/*
 * A dump creates its tables before it loads any row, and leaves out a monitor whose table is gone.
 * So a table of this name is the right one, even if the restore has given it another owner.
 */
static bool
restore_monitor(const TriggerData *data)
{
	Parameter id = column_parameter(data, "id");
	Parameter schema = column_parameter(data, "schema_name");
	Parameter table = column_parameter(data, "table_name");

	if (catalog_query(
			"SELECT FROM cod3.monitor m JOIN cod3.monitored_tables() USING (id) WHERE id = $1"
			" OR (m.schema_name, m.table_name, name) = ($2, $3, $4) AND is_dumped",
			id, schema, table, column_parameter(data, "name")) != NIL)
		return false;
	catalog_query("DELETE FROM cod3.binding WHERE id = $1", id);
	catalog_query("INSERT INTO cod3.binding (id, relid) SELECT $1, c.oid"
				  " FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace"
				  " WHERE n.nspname = $2 AND c.relname = $3 AND c.relkind IN ('r', 'p')",
				  id, schema, table);
	return true;
}

static bool
restore_watch(const TriggerData *data)
{
	return catalog_query("SELECT FROM cod3.watch WHERE id = $1 OR (monitor, name) = ($2, $3)",
						 column_parameter(data, "id"), column_parameter(data, "monitor"),
						 column_parameter(data, "name")) == NIL;
}

/* An incident is not opened beside a true verdict, since an idle table's is not published again. */
static bool
restore_incident(const TriggerData *data)
{
	return catalog_query(
			   "SELECT FROM cod3.incident WHERE watch = $1"
			   " AND (opened_at = $2 OR closed_at IS NULL AND $3 IS NULL)"
			   " UNION ALL SELECT FROM cod3.verdict WHERE watch = $1 AND holds AND $3 IS NULL",
			   column_parameter(data, "watch"), column_parameter(data, "opened_at"),
			   column_parameter(data, "closed_at")) == NIL;
}

static bool
restore_guard_record(const TriggerData *data)
{
	return catalog_query("SELECT FROM cod3.guard_record WHERE watch = $1",
						 column_parameter(data, "watch")) == NIL;
}

static bool
restore_row(const TriggerData *data)
{
	const char *table = RelationGetRelationName(data->tg_relation);

	if (strcmp(table, "monitor") == 0)
		return restore_monitor(data);
	if (strcmp(table, "guard_record") == 0)
		return restore_guard_record(data);
	return strcmp(table, "watch") == 0 ? restore_watch(data) : restore_incident(data);
}

/*
 * The trigger for a row that a restore loads into one of the dumped tables.  It passes over one
 * that the database already has, as after a dump of data only.
 */
Datum
cod3_restore_definition(PG_FUNCTION_ARGS)
{
	const TriggerData *data = (const TriggerData *) fcinfo->context;
	Catalog catalog;
	bool wanted;

	if (!CALLED_AS_TRIGGER(fcinfo) || !TRIGGER_FIRED_FOR_ROW(data->tg_event) ||
		!TRIGGER_FIRED_BY_INSERT(data->tg_event) ||
		!extension_has_table(RelationGetRelid(data->tg_relation)))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("this function can only run as a trigger on the tables of definitions"),
				errhint("The extension creates the triggers that it needs."));

	/* The extension's own queries are restricted, and a restore is not. */
	if (InSecurityRestrictedOperation())
		return PointerGetDatum(data->tg_trigtuple);

	catalog = catalog_open(NULL);
	wanted = restore_row(data);
	catalog_close(&catalog);
	return PointerGetDatum(wanted ? data->tg_trigtuple : NULL);
}
