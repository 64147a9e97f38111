/*
 * definition_locks.c
 *	  Who may change a table's monitors, and the locks that keep such changes apart.
 */
#include "compat.h"

#include "access/relation.h"
#include "catalog/pg_namespace.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "storage/lock.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"

#include "pool/commit_wakeup.h"
#include "store/catalog.h"
#include "store/definition.h"

/* With pg_class and a table's OID, names the lock on its definitions.  The server has no such. */
#define DEFINITIONS_SUBID 0xC0D3

static LOCKTAG
definitions_tag(Oid relid)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, RelationRelationId, relid, DEFINITIONS_SUBID);
	return tag;
}

/*
 * Taken until commit by whoever changes a table's monitors.  It keeps out others who would, and
 * the worker's publishing, but no reader or writer of the table.
 */
void
definitions_lock(Oid relid)
{
	LOCKTAG tag = definitions_tag(relid);

	LockAcquire(&tag, ExclusiveLock, false, false);
}

/* The same for a worker, which never waits for a user's transaction. */
bool
definitions_try_to_lock(Oid relid)
{
	LOCKTAG tag = definitions_tag(relid);

	return LockAcquire(&tag, ExclusiveLock, false, true) != LOCKACQUIRE_NOT_AVAIL;
}

/* Has the workers of some of a table's monitors look at them when this transaction commits. */
void
definitions_announce(Oid relid, const List *definitions)
{
	ListCell *cell;

	foreach(cell, definitions)
		commit_wakeup_note_redefinition(
			(Channel){relid, ((const Definition *) lfirst(cell))->logical});
}

/* Outwaits, and keeps out, all who change monitors in a schema, as a schema's renaming does not. */
void
definitions_lock_schema(Oid schema)
{
	LockDatabaseObject(NamespaceRelationId, schema, DEFINITIONS_SUBID, ExclusiveLock);
}

static void
require_ownership(Oid relid)
{
	if (get_rel_name(relid) == NULL)
		report_missing_relation(relid);
	if (!owns_relation(relid, GetUserId()))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("must be owner of relation \"%s\"", get_rel_name(relid)),
				errhint("Only a table's owner can change how it is monitored."));
}

/*
 * Opens a table whose monitors the user is about to change, and has its worker look at them upon
 * commit.  Ownership is checked before the lock, which others must not be able to queue for, and
 * again under it.
 */
Relation
definitions_open_table(Oid relid, LOCKMODE mode)
{
	Catalog catalog;

	PreventCommandDuringRecovery("a change of monitors");
	PreventCommandIfReadOnly("a change of monitors");
	require_ownership(relid);
	LockRelationOid(relid, mode);
	require_ownership(relid);
	LockDatabaseObject(NamespaceRelationId, get_rel_namespace(relid), DEFINITIONS_SUBID, ShareLock);
	definitions_lock(relid);
	catalog = catalog_open(NULL);
	definitions_announce(relid, definitions_of_table(relid));
	catalog_close(&catalog);
	return relation_open(relid, NoLock);
}

/* For the worker, which never waits for a user's transaction. */
bool
definitions_try_to_hold_still(Oid relid)
{
	LOCKTAG tag = definitions_tag(relid);

	return LockAcquire(&tag, ShareLock, false, true) != LOCKACQUIRE_NOT_AVAIL;
}

bool
definitions_locked_by_me(Oid relid)
{
	LOCKTAG tag = definitions_tag(relid);

	return lock_held_by_me(&tag, ExclusiveLock);
}
