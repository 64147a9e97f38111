/*
 * unguard.c
 *	  cod3_unguard.
 */
#include "compat.h"

#include "access/relation.h"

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
	List *relids;
	ListCell *cell;

	require_writable_transaction();
	relids = tables_to_unguard(relations_argument(fcinfo, 0));
	lock_together(relids, ShareUpdateExclusiveLock);
	lock_together(tables_losing_triggers(relids), AccessExclusiveLock);
	foreach(cell, relids)
		unguard_table(lfirst_oid(cell));
	PG_RETURN_VOID();
}
