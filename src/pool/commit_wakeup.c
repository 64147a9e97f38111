/*
 * commit_wakeup.c
 *	  Wakes the workers of the tables that a transaction has changed, once it has committed.
 */
#include "compat.h"

#include "access/xact.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "pool/commit_wakeup.h"
#include "pool/pool.h"

/* Writers ask for a missing worker at most this often, all together. */
#define LAUNCH_INTERVAL_MS 1000

/* The OIDs of tables to see to.  The lists are in the transaction's memory. */
static List *written;
static List *redefined[2]; /* by kind of capture */

static void
announce_write(Channel channel)
{
	SharedTable *table = pool_find_table(channel);
	TimestampTz now = GetCurrentTimestamp();
	uint64 last = pg_atomic_read_u64(&cod3_shared->launch_requested_at);

	if (table != NULL)
		pool_mark_dirty(table, now);
	else if (llabs(now - (TimestampTz) last) >= (int64) LAUNCH_INTERVAL_MS * 1000 &&
			 pg_atomic_compare_exchange_u64(&cod3_shared->launch_requested_at, &last, now))
		pool_request_round(channel);
}

/* The flag lets a worker break out of an old filter that never returns. */
static void
announce_redefinition(Channel channel)
{
	SharedTable *table = pool_find_table(channel);

	if (table != NULL)
		table->redefined = true;
	pool_request_round(channel);
}

/*
 * A prepared transaction wakes nobody when it commits.  Workers poll for that, so they are started
 * as it is prepared.
 */
static void
at_transaction_end(XactEvent event, void *arg)
{
	ListCell *cell;

	if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_PREPARE)
	{
		foreach(cell, written)
			announce_write((Channel){lfirst_oid(cell)});
		for (int logical = false; logical <= true; logical++)
			foreach(cell, redefined[logical])
				announce_redefinition((Channel){lfirst_oid(cell), logical});
	}
	if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_ABORT || event == XACT_EVENT_PREPARE)
		written = redefined[false] = redefined[true] = NIL;
}

static void
remember_until_commit(List **tables, Oid relid)
{
	static bool registered = false;
	MemoryContext caller = MemoryContextSwitchTo(TopTransactionContext);

	if (!registered)
		RegisterXactCallback(at_transaction_end, NULL);
	registered = true;
	*tables = list_append_unique_oid(*tables, relid);
	MemoryContextSwitchTo(caller);
}

/* For a transaction that changes a table's monitors. */
void
commit_wakeup_note_redefinition(Channel channel)
{
	if (pool_is_available())
		remember_until_commit(&redefined[channel.logical], channel.relid);
}

/* For a transaction that fires a table's trigger.  The pool must be available. */
void
commit_wakeup_note_write(Oid relid)
{
	remember_until_commit(&written, relid);
}
