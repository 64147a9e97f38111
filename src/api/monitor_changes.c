/*
 * monitor_changes.c
 *	  What every change to a table's monitors or watches begins and ends with.
 */
#include "compat.h"

#include "access/relation.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"

#include "api/monitor_changes.h"
#include "pool/commit_wakeup.h"
#include "store/definition_locks.h"
#include "store/stored_definition.h"

void
require_ownership(Oid relid)
{
	if (get_rel_name(relid) == NULL)
		report_missing_relation(relid);
	if (!owns_relation(relid, GetUserId()))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be owner of relation \"%s\"", get_rel_name(relid)),
				errhint("Only a table's owner can change how it is monitored."));
}

void
require_writable_transaction(void)
{
	PreventCommandDuringRecovery("a change of monitors");
	PreventCommandIfReadOnly("a change of monitors");
}

/*
 * Opens a table whose monitors the user is about to change, and has their workers look at them upon
 * commit.  Ownership is checked before the lock, which others must not be able to queue for, and
 * again under it.
 */
Relation
open_table_for_change(Oid relid, LOCKMODE mode)
{
	require_writable_transaction();
	require_ownership(relid);
	LockRelationOid(relid, mode);
	require_ownership(relid);
	definitions_lock_schema(get_rel_namespace(relid), ShareLock);
	definitions_lock(relid);
	wake_workers_at_commit(definitions_at_present(relid));
	return relation_open(relid, NoLock);
}

/*
 * For a call that will change the monitors of several tables, parents of watched foreign keys
 * included.  Two such calls would deadlock if each took these locks as it came to a table.  As in
 * open_table_for_change, the tables and their schemas are locked first.
 */
void
lock_definitions_in_order(const List *relids)
{
	List *sorted = list_copy(relids);
	ListCell *cell;

	list_sort(sorted, list_oid_cmp);
	foreach(cell, sorted)
		LockRelationOid(lfirst_oid(cell), AccessShareLock);
	foreach(cell, sorted)
		definitions_lock_schema(get_rel_namespace(lfirst_oid(cell)), ShareLock);
	foreach(cell, sorted)
		definitions_lock(lfirst_oid(cell));
}

void
wake_workers_at_commit(const List *definitions)
{
	ListCell *cell;

	foreach(cell, definitions)
		commit_wakeup_note_redefinition(definition_channel(lfirst(cell)));
}
