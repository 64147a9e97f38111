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

#include "monitor/cleaner.h"
#include "registry/catalog.h"
#include "registry/definition.h"
#include "registry/watch.h"
#include "rows/filter.h"

SQL_FUNCTION(cod3_follow_ddl);

/*
 * Returns the definitions that a table had under a name, with their lock taken and a catalog
 * open, or else NIL.  The DDL's own lock has outwaited any attach.
 */
static List *
lock_definitions(Oid relid, const char *schema_name, const char *table_name, Catalog *catalog)
{
	List *definitions = definitions_of(schema_name, table_name);

	if (definitions == NIL)
		return NIL;
	catalog_close(catalog);
	definitions_lock(relid);
	definitions_announce(relid, definitions);
	*catalog = catalog_open(NULL);
	return definitions_of(schema_name, table_name);
}

static void
follow_drops(Catalog *catalog)
{
	List *names = NIL;
	List *relids = NIL;
	ListCell *cell;

	foreach(cell,
			catalog_execute(
				"SELECT DISTINCT d.objid, d.schema_name, d.object_name"
				" FROM pg_event_trigger_dropped_objects() d JOIN cod3.monitor m"
				"  ON (m.schema_name, m.table_name) = (d.schema_name::name, d.object_name::name)"
				" WHERE d.object_type = 'table' ORDER BY 1",
				NULL, 0))
	{
		relids = lappend_oid(relids, DatumGetObjectId(row_datum(lfirst(cell))));
		names = lappend(names, row_text(lfirst(cell)));
		names = lappend(names, row_text(lfirst(cell)));
	}
	for (int i = 0; i < list_length(relids); i++)
		foreach(cell, lock_definitions(list_nth_oid(relids, i), list_nth(names, 2 * i),
									   list_nth(names, 2 * i + 1), catalog))
			definition_delete(lfirst(cell));
}

static void
follow_move(Oid relid, const char *old_schema, const char *old_name, Catalog *catalog)
{
	ListCell *cell;

	foreach(cell, lock_definitions(relid, old_schema, old_name, catalog))
	{
		Definition *definition = lfirst(cell);

		definition->schema_name = get_namespace_name(get_rel_namespace(relid));
		definition->table_name = get_rel_name(relid);
		definition_evict_namesake(definition);
		definition_store(definition);
	}
}

static void
follow_schema_rename(Oid namespace, const char *old_name, Catalog *catalog)
{
	ListCell *cell;

	catalog_close(catalog);
	definitions_lock_schema(namespace);
	*catalog = catalog_open(NULL);
	foreach(cell, definitions_in_database())
	{
		const Definition *definition = lfirst(cell);
		Oid relid = get_relname_relid(definition->table_name, namespace);

		if (strcmp(definition->schema_name, old_name) == 0 && OidIsValid(relid))
			follow_move(relid, old_name, definition->table_name, catalog);
	}
}

static char *
rename_in_field(char *text, const RenameStmt *rename)
{
	FieldName name;

	if (text == NULL || !field_name_parse(text, &name) || strcmp(name.column, rename->subname) != 0)
		return text;
	name.column = rename->newname;
	return field_name_format(&name);
}

static void
rename_in_fields(List *fields, const RenameStmt *rename)
{
	ListCell *cell;

	foreach(cell, fields)
		lfirst(cell) = rename_in_field(lfirst(cell), rename);
}

static void
rename_in_rules(List *rules, const RenameStmt *rename)
{
	ListCell *cell;

	foreach(cell, rules)
		lfirst(cell) = cleaner_rename_column(lfirst(cell), rename->subname, rename->newname);
}

static char *
rename_in_filter(char *filter, const RenameStmt *rename)
{
	return filter != NULL ? filter_rename_column(filter, rename->subname, rename->newname) : NULL;
}

static void
rename_in_watches(const Definition *definition, const RenameStmt *rename)
{
	ListCell *cell;

	foreach(cell, watches_of(&definition->id))
	{
		Watch *watch = lfirst(cell);
		Rule *rule;

		if (watch_is_on_schema(watch))
			continue;
		rule = rule_parse(NULL, watch->rule);
		rule_rename_column(rule, rename->subname, rename->newname);
		watch->rule = rule_format(rule);
		watch->filter = rename_in_filter(watch->filter, rename);
		watch_store(&definition->id, watch);
	}
}

/* A rename recurses to partitions, and from a composite type to the tables of that type. */
static List *
tables_sharing_columns(Oid root)
{
	List *tables = find_all_inheritors(root, NoLock, NULL);
	ListCell *cell;

	if (get_rel_relkind(root) != RELKIND_COMPOSITE_TYPE)
		return tables;
	foreach(cell, catalog_query("SELECT oid FROM pg_class WHERE reloftype = $1",
								oid_parameter(get_rel_type_id(root))))
		tables = list_concat_unique_oid(
			tables, find_all_inheritors(DatumGetObjectId(row_datum(lfirst(cell))), NoLock, NULL));
	return tables;
}

static void
follow_column_rename(Oid root, const RenameStmt *rename, Catalog *catalog)
{
	ListCell *member;
	ListCell *cell;

	foreach(member, tables_sharing_columns(root))
	{
		Oid relid = lfirst_oid(member);

		foreach(cell, lock_definitions(relid, get_namespace_name(get_rel_namespace(relid)),
									   get_rel_name(relid), catalog))
		{
			Definition *definition = lfirst(cell);

			rename_in_fields(definition->fields, rename);
			rename_in_fields(definition->exclude, rename);
			rename_in_fields(definition->overseer.mandatory, rename);
			rename_in_fields(definition->overseer.hidden, rename);
			rename_in_rules(definition->clean_rules, rename);
			definition->filter = rename_in_filter(definition->filter, rename);
			definition->window.by = rename_in_field(definition->window.by, rename);
			rename_in_watches(definition, rename);
			definition->revision++;
			definition_store(definition);
		}
	}
}

static void
follow_command(const CollectedCommand *command, Catalog *catalog)
{
	const ObjectAddress *object = &command->d.simple.address;
	const RenameStmt *rename = (const RenameStmt *) command->parsetree;
	bool is_relation = object->classId == RelationRelationId;

	if (IsA(command->parsetree, AlterObjectSchemaStmt))
	{
		if (is_relation)
			follow_move(object->objectId,
						get_namespace_name(command->d.simple.secondaryObject.objectId),
						get_rel_name(object->objectId), catalog);
	}
	else if (rename->renameType == OBJECT_SCHEMA)
		follow_schema_rename(object->objectId, rename->subname, catalog);
	else if (is_relation && object->objectSubId != 0)
		follow_column_rename(object->objectId, rename, catalog);
	else if (is_relation)
		follow_move(object->objectId, get_namespace_name(get_rel_namespace(object->objectId)),
					rename->relation->relname, catalog);
}

static void
follow_renames(Catalog *catalog)
{
	List *rows = catalog_execute("SELECT command FROM pg_event_trigger_ddl_commands()", NULL, 0);
	const CollectedCommand *command;

	/* IF EXISTS may have done nothing. */
	if (rows == NIL)
		return;
	command = (const CollectedCommand *) DatumGetPointer(row_datum(linitial(rows)));
	if (command->type == SCT_Simple)
		follow_command(command, catalog);
}

Datum
cod3_follow_ddl(PG_FUNCTION_ARGS)
{
	const EventTriggerData *data = (const EventTriggerData *) fcinfo->context;
	Extension extension;
	Catalog catalog;
	bool dropping;

	if (!CALLED_AS_EVENT_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_EVENT_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("this function can only run as an event trigger"),
				errhint("The extension creates the event triggers that it needs."));

	dropping = strcmp(data->event, "sql_drop") == 0;
	if (!dropping && !IsA(data->parsetree, RenameStmt) &&
		!IsA(data->parsetree, AlterObjectSchemaStmt))
		PG_RETURN_VOID();
	if (IsBinaryUpgrade || !extension_find(&extension))
		PG_RETURN_VOID();

	/* While the extension's own script runs, its tables may be in neither version's format. */
	if (creating_extension && CurrentExtensionObject == extension.oid)
		PG_RETURN_VOID();

	catalog = catalog_open(NULL);
	if (dropping)
		follow_drops(&catalog);
	else
		follow_renames(&catalog);
	catalog_close(&catalog);
	PG_RETURN_VOID();
}
