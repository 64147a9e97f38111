/*
 * transaction.c
 *	  Begins and commits a worker's transactions on the extension's tables.
 */
#include "compat.h"

#include "catalog/pg_extension.h"
#include "storage/lmgr.h"
#include "utils/syscache.h"

#include "capture/xmin_horizon.h"
#include "worker/transaction.h"

static MemoryContext caller_context;

/*
 * Returns false unless the extension is installed, in this library's version.  Either way the
 * transaction has begun.  "extension" may be NULL.
 *
 * DROP EXTENSION locks the extension before any of its tables.  With this lock, a worker therefore
 * never waits for a table only to find that it has gone.
 */
bool
worker_transaction_begin(Extension *extension)
{
	Extension found;

	caller_context = CurrentMemoryContext;
	horizon_start_transaction();
	do
	{
		if (!extension_find(&found))
			return false;
		LockDatabaseObject(ExtensionRelationId, found.oid, 0, AccessShareLock);
	} while (!SearchSysCacheExists1(RELOID, ObjectIdGetDatum(found.queue)));
	if (extension != NULL)
		*extension = found;
	return true;
}

/* Returns to the caller's memory context, as the server itself does only from version 18 on. */
void
worker_transaction_commit(void)
{
	horizon_commit_transaction();
	MemoryContextSwitchTo(caller_context);
}
