/*
 * subtransaction.c
 *	  Keeps an error from ending the transaction.
 */
#include "compat.h"

#include "access/xact.h"
#include "utils/resowner.h"

#include "support/subtransaction.h"

/*
 * Does some work, in the subtransaction's memory, and returns NULL.  If the work raises an error,
 * it is undone, and a copy of the error is returned.  Outside a transaction there is
 * nothing to undo, and the work must hold no resource but memory.
 */
ErrorData *
subtransaction_try(void (*work)(void *arg), void *arg, MemoryContext for_error)
{
	MemoryContext caller = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	bool in_transaction = IsTransactionState();
	ErrorData *volatile error = NULL;

	if (in_transaction)
		BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
		work(arg);
		if (in_transaction)
			ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(for_error);
		error = CopyErrorData();
		FlushErrorState();
		if (in_transaction)
			RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
	CurrentResourceOwner = owner;
	return error;
}

/*
 * The same within a user's statement, which a cancellation or a timeout must still end.  So must a
 * serialization failure: it says nothing about the work, and the transaction could not commit.
 */
ErrorData *
subtransaction_try_for_user(void (*work)(void *arg), void *arg)
{
	ErrorData *error = subtransaction_try(work, arg, CurrentMemoryContext);

	if (error != NULL && (error->sqlerrcode == ERRCODE_QUERY_CANCELED ||
						  error->sqlerrcode == ERRCODE_T_R_SERIALIZATION_FAILURE))
		ReThrowError(error);
	return error;
}

/* Does an error say nothing about the work, which only had to give way to someone else? */
bool
is_interruption(const ErrorData *error)
{
	return error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE ||
		   error->sqlerrcode == ERRCODE_QUERY_CANCELED ||
		   error->sqlerrcode == ERRCODE_T_R_DEADLOCK_DETECTED;
}
