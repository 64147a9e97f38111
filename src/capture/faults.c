/*
 * faults.c
 *	  Explains why capture cannot follow a table, and repairs a trigger that has been demoted.
 */
#include "compat.h"

#include "access/relation.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "commands/tablecmds.h"
#include "commands/trigger.h"
#include "storage/lmgr.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/varlena.h"

#include "capture/decoder.h"
#include "capture/layout.h"
#include "support/names.h"

/* NULL on the releases that predate the setting, and trust every library. */
static const char *
trusted_plugins(void)
{
	return GetConfigOption("output_plugin_libraries", true, false);
}

/* The setting's elements, and cod3, as literals for ALTER SYSTEM; NIL if it needs no change. */
static List *
plugins_to_trust(void)
{
	List *literals = NIL;
	List *names;
	ListCell *cell;

	if (trusted_plugins() == NULL || !SplitGUCList(pstrdup(trusted_plugins()), ',', &names))
		return NIL;
	foreach(cell, names)
	{
		if (strcmp(lfirst(cell), PLUGIN_NAME) == 0)
			return NIL;
		literals = lappend(literals, quote_literal_cstr(lfirst(cell)));
	}
	return lappend(literals, quote_literal_cstr(PLUGIN_NAME));
}

/* Why this server cannot decode for the current database, or LAYOUT_SOUND. */
LayoutFault
layout_server_fault(void)
{
	if (wal_level < WAL_LEVEL_LOGICAL)
		return LAYOUT_WAL_LEVEL;
	if (plugins_to_trust() != NIL)
		return LAYOUT_PLUGIN_REFUSED;
	return decoder_can_have_slot() ? LAYOUT_SOUND : LAYOUT_NO_SLOT;
}

#define ON_DEMAND_HINT \
	"Use cod3_discover() and cod3_check(), which read the table when they are called."

typedef struct Wording
{
	const char *message;
	const char *detail; /* or NULL */
	const char *hint;
} Wording;

static Wording
word_logical_fault(LayoutFault fault, Oid member)
{
	const char *name = get_rel_name(member);
	const char *sql =
		quote_qualified_identifier(get_namespace_name(get_rel_namespace(member)), name);

	if (fault == LAYOUT_WAL_LEVEL)
		return (Wording){
			"logical capture needs \"wal_level\" to be \"logical\"", NULL,
			"Run ALTER SYSTEM SET wal_level = logical and restart the server, or use capture => 'trigger'."};
	if (fault == LAYOUT_PLUGIN_REFUSED)
		return (Wording){
			"logical capture needs cod3 to be listed in \"output_plugin_libraries\"", NULL,
			psprintf(
				"Run ALTER SYSTEM SET output_plugin_libraries = %s and reload the configuration.",
				join_names(plugins_to_trust()))};
	if (fault == LAYOUT_NO_SLOT)
		return (Wording){
			"logical capture needs a replication slot, and none is free", NULL,
			"Drop a slot with pg_drop_replication_slot(), or raise \"max_replication_slots\" and restart the server."};
	if (fault == LAYOUT_NOT_LOGGED)
		return (Wording){
			psprintf("cannot decode the changes to table \"%s\"", name),
			"An unlogged table writes no WAL.",
			psprintf("Run ALTER TABLE %s SET LOGGED, or use capture => 'trigger'.", sql)};
	if (fault == LAYOUT_NOT_HEAP)
		return (Wording){
			psprintf("cannot decode the changes to table \"%s\"", name),
			"Only the heap access method writes rows to WAL in a form that can be decoded.",
			"Use capture => 'trigger'."};
	return (Wording){
		psprintf("table \"%s\" has no replica identity that logical capture can use", name),
		"Without one, WAL does not say which rows are updated or deleted.",
		psprintf(
			"Add a primary key that is not deferrable, or run ALTER TABLE %s REPLICA IDENTITY FULL.",
			sql)};
}

static Wording
word_fault(const Layout *layout)
{
	const char *member = get_rel_name(layout->faulty_member);
	const char *table = get_rel_name(layout->relid);

	switch (layout->fault)
	{
		case LAYOUT_TRIGGER_DISABLED:
			return (Wording){
				psprintf("the cod3 trigger on table \"%s\" is disabled", member), NULL,
				"Enable it with ALTER TABLE ... ENABLE TRIGGER, and the monitor will rebuild."};
		case LAYOUT_TRIGGER_MISSING:
			return (Wording){psprintf("table \"%s\" has no cod3 trigger", member), NULL,
							 psprintf("Call cod3_alter() on \"%s\" to create it again.", table)};
		case LAYOUT_FOREIGN_PARTITION:
			return (Wording){
				psprintf(
					"cannot monitor table \"%s\" because its partition \"%s\" is a foreign table",
					table, member),
				"Changes that are made on another server cannot be captured.",
				"Monitor the local partitions, or use cod3_discover()."};
		case LAYOUT_INHERITED:
			return (Wording){
				psprintf("cannot monitor table \"%s\" because table \"%s\" inherits from it", table,
						 member),
				"Unlike partitions, inheritance children are not captured with their parent.",
				"Monitor the children, or use cod3_discover()."};
		case LAYOUT_COLUMNAR:
			return (Wording){
				psprintf("cannot capture the changes to columnar table \"%s\"", member),
				"Such a table has no row triggers, and its WAL cannot be decoded.", ON_DEMAND_HINT};
		case LAYOUT_HYPERTABLE:
			return (Wording){
				psprintf("cannot monitor table \"%s\" because it is a hypertable or a chunk of one",
						 table),
				"TimescaleDB adds, compresses and drops rows in ways that cannot be captured.",
				ON_DEMAND_HINT};
		case LAYOUT_DISTRIBUTED:
			return (Wording){
				psprintf("cannot monitor table \"%s\" because Citus keeps its rows in shards",
						 table),
				"Changes that are made to shards cannot be captured.", ON_DEMAND_HINT};
		default:
			return word_logical_fault(layout->fault, layout->faulty_member);
	}
}

/* Raises the error for a fault, unless there is none or the worker can mend it. */
void
layout_raise_fault(const Layout *layout)
{
	Wording wording;

	if (layout->fault <= LAYOUT_TRIGGER_DEMOTED)
		return;
	wording = word_fault(layout);
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE), errmsg("%s", wording.message),
			wording.detail != NULL ? errdetail("%s", wording.detail) : 0,
			errhint("%s", wording.hint));
}

static char *
trigger_name(Relation rel, Oid trigger)
{
	for (int i = 0; rel->trigdesc != NULL && i < rel->trigdesc->numtriggers; i++)
		if (rel->trigdesc->triggers[i].tgoid == trigger &&
			rel->trigdesc->triggers[i].tgenabled == TRIGGER_FIRES_ON_ORIGIN)
			return pstrdup(rel->trigdesc->triggers[i].tgname);
	return NULL;
}

/*
 * ENABLE TRIGGER ALL leaves a trigger that replication does not fire.  Makes the demoted ones
 * fire always again, or returns false if a lock is not free.
 */
bool
layout_promote_triggers(const Layout *layout)
{
	for (int i = 0; i < list_length(layout->demoted); i += 2)
	{
		Oid member = list_nth_oid(layout->demoted, i);
		AlterTableCmd *command = makeNode(AlterTableCmd);
		Relation rel;

		if (!ConditionalLockRelationOid(member, ShareRowExclusiveLock))
			return false;
		rel = relation_open(member, NoLock);
		command->subtype = AT_EnableAlwaysTrig;
		command->name = trigger_name(rel, list_nth_oid(layout->demoted, i + 1));
		relation_close(rel, NoLock);
		if (command->name != NULL)
			AlterTableInternal(member, list_make1(command), false);
		CommandCounterIncrement();
	}
	return true;
}
