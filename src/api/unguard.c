/*
 * unguard.c
 *	  cod3_unguard.
 *
 * So that two calls do not deadlock, each takes its locks in one order, and before any change:
 *
 * 1. It keeps others from changing the tables' monitors.  It has no lock on the tables while it
 *	  waits for that, since the call before it may have yet to keep out their readers.
 * 2. It keeps everyone out of the tables that lose their triggers.
 * 3. It locks the definitions of the tables and of their parents, in the order of their OIDs.
 */
#include "compat.h"

#include "access/relation.h"
#include "utils/lsyscache.h"

#include "api/arguments.h"
#include "api/guard_tables.h"
#include "api/monitor_changes.h"
#include "api/monitors.h"
#include "store/catalog.h"
#include "store/guard_record.h"
#include "store/stored_definition.h"
#include "support/lock_together.h"

SQL_FUNCTION(cod3_unguard);

/* What is to go from one table. */
typedef struct Removal
{
	Definition *guard; /* NULL if another session was first */
	List *watches;
	int nkept; /* the watches that users have put on that monitor, which then stays */
} Removal;

/* This needs an open catalog. */
static Removal
find_removal(Oid relid)
{
	Removal removal = {definitions_find_guard(definitions_of_table(relid))};
	List *records;
	ListCell *cell;

	if (removal.guard == NULL)
		return removal;
	records = guard_records_of(&removal.guard->id);
	foreach(cell, watches_of(&removal.guard->id))
	{
		if (guard_records_find(records, &((const Watch *) lfirst(cell))->id) != NULL)
			removal.watches = lappend(removal.watches, lfirst(cell));
		else
			removal.nkept++;
	}
	return removal;
}

/* The table of each monitor with trigger capture that is to go, those of parents included. */
static List *
tables_losing_monitors(const List *relids)
{
	List *losers = NIL;
	ListCell *table;
	ListCell *cell;

	foreach(table, relids)
	{
		Removal removal = find_removal(lfirst_oid(table));

		if (removal.guard != NULL && !removal.guard->logical && removal.nkept == 0)
			losers = lappend_oid(losers, lfirst_oid(table));
		foreach(cell, removal.watches)
		{
			const Definition *key = definition_of_key(lfirst(cell));

			if (key != NULL && !key->logical && OidIsValid(key->relid))
				losers = lappend_oid(losers, key->relid);
		}
	}
	return losers;
}

/*
 * Dropping a trigger keeps out even readers, so no other table is locked in that way.  A parent
 * that the user may only read has a key monitor, but need not have a trigger.
 */
static List *
tables_losing_triggers(const List *relids)
{
	Catalog catalog = catalog_open(NULL);
	List *losers = tables_losing_monitors(relids);
	List *tables = NIL;
	int run = 0;

	list_sort(losers, list_oid_cmp);
	for (int i = 0; i < list_length(losers); i++)
	{
		Oid relid = list_nth_oid(losers, i);

		run = i > 0 && list_nth_oid(losers, i - 1) == relid ? run + 1 : 1;
		if (run == count_trigger_monitors(relid) && has_capture_trigger(relid))
			tables = lappend_oid(tables, relid);
	}
	catalog_close(&catalog);
	return tables;
}

/* The tables that lose a key monitor. */
static List *
parents_of(const List *relids)
{
	Catalog catalog = catalog_open(NULL);
	List *parents = NIL;
	ListCell *table;
	ListCell *cell;

	foreach(table, relids)
	{
		Removal removal = find_removal(lfirst_oid(table));

		foreach(cell, removal.watches)
		{
			const Definition *key = definition_of_key(lfirst(cell));

			if (key != NULL && OidIsValid(key->relid))
				parents = lappend_oid(parents, key->relid);
		}
	}
	catalog_close(&catalog);
	return parents;
}

static void
unguard_table(Oid relid)
{
	Relation rel = open_table_for_change(relid, ShareUpdateExclusiveLock);
	Catalog catalog = catalog_open(NULL);
	Removal removal = find_removal(relid);
	ListCell *cell;

	if (removal.nkept > 0)
	{
		foreach(cell, removal.watches)
			definition_delete_watch(lfirst(cell));
		guard_records_delete(&removal.guard->id);
		ereport(NOTICE,
				errmsg("monitor \"%s\" of table \"%s\" stays, since it has watches of yours",
					   removal.guard->name, removal.guard->table_name));
	}
	else if (removal.guard != NULL)
		definition_delete(removal.guard);
	catalog_close(&catalog);
	fit_trigger(relid);
	relation_close(rel, NoLock);
}

Datum
cod3_unguard(PG_FUNCTION_ARGS)
{
	List *named = relations_argument(fcinfo, 0);
	List *relids;
	ListCell *cell;

	require_writable_transaction();
	relids = tables_to_unguard(named);
	lock_together(relids, ShareUpdateExclusiveLock);
	foreach(cell, relids)
	{
		if (named == NIL && get_rel_name(lfirst_oid(cell)) == NULL)
			relids = foreach_delete_current(relids, cell);
		else
			require_ownership(lfirst_oid(cell));
	}
	lock_together(tables_losing_triggers(relids), AccessExclusiveLock);
	lock_definitions_in_order(list_concat(parents_of(relids), relids));
	foreach(cell, relids)
		unguard_table(lfirst_oid(cell));
	PG_RETURN_VOID();
}
