/*
 * definition_locks.c
 *	  The locks that keep changes to a table's monitors apart.
 *
 * Each table has a lock on its definitions, which is not a lock on the table and so keeps out none
 * of its readers or writers.  Whoever changes a definition holds it exclusively until commit.  A
 * worker shares it while it publishes, so it never publishes for a monitor that is being altered or
 * removed.  A worker only ever tries for the lock, since it must not wait for a user's transaction.
 *
 * Renaming a schema locks none of its tables.  So each schema has a lock too, which whoever changes
 * a monitor in it shares, and which the renaming takes exclusively.
 */
#include "compat.h"

#include "catalog/pg_class.h"
#include "catalog/pg_namespace.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "storage/lock.h"

#include "store/definition_locks.h"

/* With the OID of a table or a schema, this names the lock.  The server locks no such subobject. */
#define DEFINITIONS_SUBID 0xC0D3

static LOCKTAG
definitions_tag(Oid relid)
{
	LOCKTAG tag;

	SET_LOCKTAG_OBJECT(tag, MyDatabaseId, RelationRelationId, relid, DEFINITIONS_SUBID);
	return tag;
}

void
definitions_lock(Oid relid)
{
	LOCKTAG tag = definitions_tag(relid);

	LockAcquire(&tag, ExclusiveLock, false, false);
}

bool
definitions_try_to_lock(Oid relid, LOCKMODE mode)
{
	LOCKTAG tag = definitions_tag(relid);

	return LockAcquire(&tag, mode, false, true) != LOCKACQUIRE_NOT_AVAIL;
}

/* Is this transaction changing the table's monitors? */
bool
definitions_locked_by_me(Oid relid)
{
	LOCKTAG tag = definitions_tag(relid);

	return lock_held_by_me(&tag, ExclusiveLock);
}

void
definitions_lock_schema(Oid schema, LOCKMODE mode)
{
	LockDatabaseObject(NamespaceRelationId, schema, DEFINITIONS_SUBID, mode);
}
