/*
 * follow_ddl.c
 *	  The event triggers that keep definitions in step with renamed and dropped objects.
 *
 * They run in the transaction of the DDL, so a dump never sees a definition with a stale name.
 * Every other change to a table is left for the worker to notice.
 */
#include "compat.h"

#include "catalog/pg_inherits.h"
#include "commands/event_trigger.h"
#include "commands/extension.h"
#include "miscadmin.h"
#include "tcop/deparse_utility.h"
#include "utils/lsyscache.h"

#include "store/binding.h"
#include "store/catalog.h"
#include "store/catch_up.h"

SQL_FUNCTION(cod3_follow_ddl);

/* The types that go with every table do not count, so that dropping one stays cheap. */
static bool
code_was_dropped(void)
{
	Catalog catalog = catalog_open(NULL);
	List *rows = catalog_execute("SELECT FROM pg_event_trigger_dropped_objects()"
								 " WHERE object_type IN ('function', 'operator', 'type')"
								 "  AND (original OR normal) LIMIT 1",
								 NULL, 0);

	catalog_close(&catalog);
	return rows != NIL;
}

/* The DDL's own lock has outwaited any attach.  A monitor that is not yet bound goes by name. */
static void
follow_drops(void)
{
	Catalog catalog = catalog_open(NULL);
	List *relids = NIL;
	ListCell *cell;

	foreach(cell,
			catalog_execute(
				"WITH dropped AS (SELECT * FROM pg_event_trigger_dropped_objects()"
				"  WHERE object_type = 'table'),"
				" claimed AS (INSERT INTO cod3.binding (id, relid)"
				"  SELECT m.id, d.objid FROM dropped d JOIN cod3.monitor m"
				"   ON (m.schema_name, m.table_name) = (d.schema_name::name, d.object_name::name)"
				"  WHERE NOT EXISTS (SELECT FROM cod3.binding WHERE id = m.id)"
				"  ON CONFLICT DO NOTHING RETURNING relid)"
				" SELECT relid FROM cod3.binding JOIN dropped ON objid = relid"
				" UNION TABLE claimed ORDER BY 1",
				NULL, 0))
		relids = lappend_oid(relids, DatumGetObjectId(row_datum(lfirst(cell))));
	catalog_close(&catalog);
	foreach(cell, relids)
	{
		definitions_lock(lfirst_oid(cell));
		definitions_delete_bound(lfirst_oid(cell));
	}
	if (code_was_dropped())
		catch_up_after_ddl();
}

static void
follow_move(Oid relid, const char *old_schema, const char *old_name)
{
	Catalog catalog = catalog_open(NULL);

	binding_claim(relid, old_schema, old_name);
	catalog_close(&catalog);
}

static void
follow_schema_rename(Oid namespace, const char *old_name)
{
	ListCell *cell;

	definitions_lock_schema(namespace);
	foreach(cell, definitions_at_present(InvalidOid))
	{
		const Definition *definition = lfirst(cell);

		if (!OidIsValid(definition->relid) && strcmp(definition->schema_name, old_name) == 0)
			follow_move(get_relname_relid(definition->table_name, namespace), old_name,
						definition->table_name);
	}
}

/* A rename recurses to partitions, and from a composite type to the tables of that type. */
static List *
tables_sharing_columns(Oid root)
{
	List *tables = find_all_inheritors(root, NoLock, NULL);
	Catalog catalog;
	ListCell *cell;

	if (get_rel_relkind(root) != RELKIND_COMPOSITE_TYPE)
		return tables;
	catalog = catalog_open(NULL);
	foreach(cell, catalog_query("SELECT oid FROM pg_class WHERE reloftype = $1",
								oid_parameter(get_rel_type_id(root))))
		tables = list_concat_unique_oid(
			tables, find_all_inheritors(DatumGetObjectId(row_datum(lfirst(cell))), NoLock, NULL));
	catalog_close(&catalog);
	return tables;
}

static void
follow_column_rename(Oid root, const RenameStmt *rename)
{
	ListCell *cell;

	foreach(cell, tables_sharing_columns(root))
		catch_up_table(lfirst_oid(cell), &(ColumnRename){rename->subname, rename->newname});
}

/* Does what needs the old name, which only the command knows. */
static void
follow_command(const CollectedCommand *command)
{
	const ObjectAddress *object = &command->d.simple.address;
	const RenameStmt *rename = (const RenameStmt *) command->parsetree;
	bool is_relation = object->classId == RelationRelationId;

	if (IsA(command->parsetree, AlterObjectSchemaStmt) && is_relation)
		follow_move(object->objectId,
					get_namespace_name(command->d.simple.secondaryObject.objectId),
					get_rel_name(object->objectId));
	else if (!IsA(command->parsetree, RenameStmt))
		return;
	else if (rename->renameType == OBJECT_SCHEMA)
		follow_schema_rename(object->objectId, rename->subname);
	else if (is_relation && object->objectSubId != 0)
		follow_column_rename(object->objectId, rename);
	else if (is_relation)
		follow_move(object->objectId, get_namespace_name(get_rel_namespace(object->objectId)),
					rename->relation->relname);
}

static void
follow_renames(void)
{
	Catalog catalog = catalog_open(NULL);
	List *rows = catalog_execute("SELECT command FROM pg_event_trigger_ddl_commands()", NULL, 0);
	const CollectedCommand *command =
		rows != NIL ? (const CollectedCommand *) DatumGetPointer(row_datum(linitial(rows))) : NULL;

	catalog_close(&catalog);

	/* IF EXISTS may have done nothing. */
	if (command == NULL)
		return;
	if (command->type == SCT_Simple)
		follow_command(command);
	catch_up_after_ddl();
}

static bool
changes_a_name(const Node *statement)
{
	return IsA(statement, RenameStmt) || IsA(statement, AlterObjectSchemaStmt) ||
		   (IsA(statement, AlterEnumStmt) && ((const AlterEnumStmt *) statement)->oldVal != NULL);
}

Datum
cod3_follow_ddl(PG_FUNCTION_ARGS)
{
	const EventTriggerData *data = (const EventTriggerData *) fcinfo->context;
	Extension extension;
	bool dropping;

	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("this function can only run as an event trigger"),
				errhint("The extension creates the event triggers that it needs."));

	dropping = strcmp(data->event, "sql_drop") == 0;
	if (!dropping && !changes_a_name(data->parsetree))
		PG_RETURN_VOID();
	if (IsBinaryUpgrade || !extension_find(&extension))
		PG_RETURN_VOID();

	/* While the extension's own script runs, its tables may be in neither version's format. */
	if (creating_extension && CurrentExtensionObject == extension.oid)
		PG_RETURN_VOID();

	if (dropping)
		follow_drops();
	else
		follow_renames();
	PG_RETURN_VOID();
}
