/*
 * transaction.c
 *	  Begins and commits a worker's transactions on the extension's tables, and logs their errors.
 */
#include "compat.h"

#include "catalog/pg_extension.h"
#include "common/hashfn.h"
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

/*
 * Logs an error of work that is tried again and again, unless it only gave way, or is the same as
 * last time.  *last remembers that, and is to be zeroed when the work succeeds.
 */
void
worker_log_error(ErrorData *error, uint32 *last)
{
	MemoryContext caller = CurrentMemoryContext;
	uint32 hash = hash_bytes((const uint8 *) error->message, (int) strlen(error->message));

	if (error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE || hash == *last)
		return;
	*last = hash;

	/* Only an error that is being handled can be logged as one. */
	PG_TRY();
	{
		ReThrowError(error);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(caller);
		EmitErrorReport();
		FlushErrorState();
	}
	PG_END_TRY();
}
