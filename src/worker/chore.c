/*
 * chore.c
 *	  Runs a piece of a worker's work, so that no error in it ends the worker.
 */
#include "compat.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/ipc.h"

#include "capture/xmin_horizon.h"
#include "pool/membership.h"
#include "worker/chore.h"
#include "worker/transaction.h"
#include "worker/watchdog.h"
#include "worker/yield.h"

/* Exits if the pool needs the worker's place, or a command needs its database. */
void
worker_make_way(void)
{
	if (pool_must_give_way())
	{
		pool_ask_for_successor();
		proc_exit(0);
	}
	if (!yield_is_due())
		return;
	if (IsTransactionState())
		yield_database();
	else
	{
		horizon_start_transaction();
		yield_database();
		horizon_commit_transaction();
	}
}

/* Runs something that opens transactions.  Returns NULL, or the error that ended it. */
ErrorData *
run_guarded(void (*work)(void *arg), void *arg)
{
	MemoryContext caller = CurrentMemoryContext;
	ErrorData *volatile error = NULL;

	SetCurrentStatementStartTimestamp();
	PG_TRY();
	{
		worker_make_way();
		MemoryContextSwitchTo(caller);
		work(arg);
	}
	PG_CATCH();
	{
		HOLD_INTERRUPTS();
		MemoryContextSwitchTo(caller);
		error = CopyErrorData();
		if (watchdog_reset())
			error->sqlerrcode = ERRCODE_LOCK_NOT_AVAILABLE;
		LWLockReleaseAll();
		yield_abort_transaction();
		FlushErrorState();
		RESUME_INTERRUPTS();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
	return error;
}

void
run_chore(Chore *chore, void *arg)
{
	ErrorData *error = run_guarded(chore->work, arg);

	if (error == NULL)
		chore->last_error = 0;
	else
	{
		worker_log_error(error, &chore->last_error);
		FreeErrorData(error);
	}
}
