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

#include "api/monitor_changes.h"
#include "store/binding.h"
#include "store/catalog.h"
#include "store/definition_locks.h"
#include "store/renames.h"
#include "store/stored_definition.h"

SQL_FUNCTION(cod3_follow_ddl);

/* The types that go with every table are no reason to look, so that dropping one stays cheap. */
static void
follow_dropped_code(void)
{
	Catalog catalog = catalog_open(NULL);
	List *rows =
		catalog_execute("SELECT array_agg(objid::text) FROM pg_event_trigger_dropped_objects()"
						" WHERE object_type IN ('function', 'operator', 'type')"
						" HAVING bool_or(original OR normal)",
						NULL, 0);
	List *objects = rows != NIL ? row_names(linitial(rows)) : NIL;

	catalog_close(&catalog);
	if (objects != NIL)
		wake_workers_at_commit(follow_drop_of(objects));
}

/*
 * Any attach has committed by now, since the DDL waited for its lock.  A monitor that is not yet
 * bound stays, since it may be waiting for another role's table of the same name.
 */
static void
follow_drops(void)
{
	Catalog catalog = catalog_open(NULL);
	List *relids = NIL;
	ListCell *cell;

	foreach(cell, catalog_execute("SELECT DISTINCT relid FROM cod3.binding"
								  " JOIN pg_event_trigger_dropped_objects() ON objid = relid"
								  " WHERE object_type = 'table' ORDER BY 1",
								  NULL, 0))
		relids = lappend_oid(relids, DatumGetObjectId(row_datum(lfirst(cell))));
	catalog_close(&catalog);
	foreach(cell, relids)
	{
		definitions_lock(lfirst_oid(cell));
		wake_workers_at_commit(definitions_delete_bound(lfirst_oid(cell)));
	}
	follow_dropped_code();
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

	definitions_lock_schema(namespace, ExclusiveLock);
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
		wake_workers_at_commit(follow_renames_of_table(
			lfirst_oid(cell), &(ColumnRename){rename->subname, rename->newname}));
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

/* The name that a command has changed, or that of the schema it has moved something out of. */
static const char *
old_name_of(const CollectedCommand *command)
{
	const RenameStmt *rename = (const RenameStmt *) command->parsetree;

	if (IsA(command->parsetree, AlterEnumStmt))
		return ((const AlterEnumStmt *) command->parsetree)->oldVal;
	if (IsA(command->parsetree, AlterObjectSchemaStmt))
		return get_namespace_name(command->d.simple.secondaryObject.objectId);
	if (rename->subname != NULL)
		return rename->subname;
	if (rename->relation != NULL)
		return rename->relation->relname;
	if (IsA(rename->object, ObjectWithArgs))
		return strVal(llast(((const ObjectWithArgs *) rename->object)->objname));
	return strVal(IsA(rename->object, List) ? llast((List *) rename->object) : rename->object);
}

static void
follow_renames(void)
{
	Catalog catalog = catalog_open(NULL);
	List *rows = catalog_execute("SELECT command FROM pg_event_trigger_ddl_commands()", NULL, 0);
	const CollectedCommand *command =
		rows != NIL ? (const CollectedCommand *) DatumGetPointer(row_datum(linitial(rows))) : NULL;
	const char *old_name = command != NULL ? old_name_of(command) : NULL;

	catalog_close(&catalog);

	/* IF EXISTS, or a move to the present schema, may have done nothing. */
	if (old_name == NULL)
		return;
	follow_command(command);
	wake_workers_at_commit(follow_rename_of(old_name));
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
	const EventTriggerData *data = require_event_trigger(fcinfo);
	Extension extension;
	bool dropping;

	dropping = strcmp(data->event, "sql_drop") == 0;
	if (!dropping && !changes_a_name(data->parsetree))
		PG_RETURN_VOID();
	if (IsBinaryUpgrade || !extension_try_to_keep(&extension))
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
