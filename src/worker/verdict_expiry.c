/*
 * verdict_expiry.c
 *	  Withdraws the published verdicts of tables whose rounds have stopped concluding.
 *
 * Listeners and standbys cannot see a worker, so they must be told when a rule is no longer known
 * to hold.  Each round that concludes moves its table's time of expiry on.  Once that has passed,
 * any of the database's workers withdraws the verdicts, between its rounds.  A worker that is in a
 * long transaction cannot, so its timer starts a notifier: a process that does only this, and
 * exits.  For a worker that has stopped altogether, the launcher starts one.
 *
 * Locks.  Whatever holds up the rounds must not hold up this too, so it locks neither the table nor
 * its definitions, and passes over a verdict that someone else has locked.
 *
 * Invariant: a withdrawal is counted after it has committed, and a table's worker publishes its
 * verdicts again after each one that it sees.  So one that races with a round is soon undone.
 */
#include "compat.h"

#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "tcop/tcopprot.h"
#include "utils/timestamp.h"

#include "pool/notifier.h"
#include "pool/pool.h"
#include "pool/session.h"
#include "store/catalog.h"
#include "store/definition.h"
#include "store/stored_definition.h"
#include "store/watch.h"
#include "worker/transaction.h"
#include "worker/verdict_expiry.h"

/* After an error, or a verdict that was locked. */
#define RETRY_MS 2000

PGDLLEXPORT void cod3_notifier_main(Datum argument);

/* Needs a transaction.  Returns false if it has passed over a verdict. */
static bool
withdraw_verdicts(Channel channel)
{
	Catalog catalog = catalog_open(NULL);
	bool all = true;
	ListCell *monitor;
	ListCell *cell;

	foreach(monitor, definitions_of_table(channel.relid))
	{
		const Definition *definition = lfirst(monitor);

		foreach(cell, definition->logical == channel.logical ? watches_of(&definition->id) : NIL)
			all &= watch_withdraw_verdict(lfirst(cell), "the monitor is held up");
	}
	catalog_close(&catalog);
	return all;
}

/* To be called outside a transaction. */
void
withdraw_expired_verdicts(void)
{
	ListCell *cell;

	foreach(cell, pool_tables_with_expired_verdicts())
	{
		SharedTable *table = lfirst(cell);
		TimestampTz now = GetCurrentTimestamp();
		uint64 expiry = pg_atomic_read_u64(&table->verdicts_expire_at);
		uint64 retry_at = TimestampTzPlusMilliseconds(now, RETRY_MS);
		bool all;

		/* A round may have concluded meanwhile, or another process may be doing this. */
		if ((TimestampTz) expiry > now ||
			!pg_atomic_compare_exchange_u64(&table->verdicts_expire_at, &expiry, retry_at))
			continue;
		all = !worker_transaction_begin(NULL) || withdraw_verdicts(pool_table_channel(table));
		worker_transaction_commit();
		if (all)
			pg_atomic_compare_exchange_u64(&table->verdicts_expire_at, &retry_at, DT_NOEND);
		pg_atomic_fetch_add_u32(&table->withdrawals, 1);
	}
}

void
cod3_notifier_main(Datum argument)
{
	Oid database;

	pqsignal(SIGTERM, die);
	database = pool_join_as_notifier(argument);
	BackgroundWorkerUnblockSignals();
	if (!OidIsValid(database))
		return;
	session_connect(database);
	pgstat_report_appname("cod3");
	PG_TRY();
	{
		withdraw_expired_verdicts();
	}
	PG_CATCH();
	{
		/* Meeting a lock is no error.  Exiting aborts the transaction, and another will try. */
		if (geterrcode() != ERRCODE_LOCK_NOT_AVAILABLE)
			PG_RE_THROW();
		FlushErrorState();
	}
	PG_END_TRY();
}
