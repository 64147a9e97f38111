/*
 * xmin_horizon.c
 *	  Keeps VACUUM from the old rows that a worker may yet read, in its own database only.
 *
 * A slot's xmin holds back every database, while a process's counts only in its own.  So the
 * process holds the horizon: in a transaction through a registered snapshot, and between
 * transactions in MyProc->xmin, as a walsender does for a standby.  The server resets that field as
 * a transaction begins and ends, and for those instants the slot stands in.  One always takes hold
 * before the other lets go.
 *
 * The slot's catalog_xmin is the server's to manage.  It holds back only system catalogs.
 */
#include "compat.h"

#include "access/twophase.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "replication/slot.h"
#include "storage/proc.h"
#include "utils/snapmgr.h"

#include "capture/xmin_horizon.h"
#include "pool/shared.h"

static TransactionId horizon; /* InvalidTransactionId while no old row is needed */
static Snapshot registered;	  /* holds it during a transaction */

/*
 * Older minor releases add up the slots' xmins and store the result in two steps, so that one
 * worker could overwrite what another has just stored.  The area's lock keeps them apart.
 */
static void
set_slot_xmin(TransactionId xmin)
{
	ReplicationSlot *slot = MyReplicationSlot;

	if (slot == NULL || slot->effective_xmin == xmin)
		return;
	LWLockAcquire(&cod3_shared->lock, LW_EXCLUSIVE);
	SpinLockAcquire(&slot->mutex);
	slot->data.xmin = slot->effective_xmin = xmin;
	SpinLockRelease(&slot->mutex);
	ReplicationSlotsComputeRequiredXmin(false);
	LWLockRelease(&cod3_shared->lock);
}

/* A transaction that was begun or ended without this file would let VACUUM take rows unnoticed. */
static void
check_still_held(void)
{
	TransactionId held = TransactionIdOlder(MyProc->xmin, MyReplicationSlot->effective_xmin);

	if (!TransactionIdIsValid(held) || TransactionIdFollows(held, horizon))
		elog(FATAL, "cod3 worker has lost its hold on old rows");
}

/* Without a slot there are no decoded changes, and so no old row is needed. */
void
horizon_pass_to_slot(void)
{
	if (MyReplicationSlot == NULL)
		horizon = InvalidTransactionId;
	if (TransactionIdIsValid(horizon))
		check_still_held();
	set_slot_xmin(horizon);
	if (!IsTransactionState())
		MyProc->xmin = InvalidTransactionId;
}

/* To be called outside a transaction. */
void
horizon_take_from_slot(void)
{
	Assert(!IsTransactionState());
	registered = NULL;
	MyProc->xmin = horizon;
	set_slot_xmin(InvalidTransactionId);
}

/* The registered snapshot also protects every later one, any of which may set the horizon. */
void
horizon_start_transaction(void)
{
	SnapshotData snapshot;

	Assert(!IsTransactionState());
	horizon_pass_to_slot();
	StartTransactionCommand();
	snapshot = *GetTransactionSnapshot();
	snapshot.xmin = TransactionIdOlder(snapshot.xmin, horizon);
	registered = RegisterSnapshot(&snapshot);
	MyProc->xmin = TransactionXmin = TransactionIdOlder(MyProc->xmin, snapshot.xmin);
	set_slot_xmin(InvalidTransactionId);
}

void
horizon_commit_transaction(void)
{
	Assert(registered != NULL);
	horizon_pass_to_slot();
	UnregisterSnapshot(registered);
	CommitTransactionCommand();
	horizon_take_from_slot();
}

/* Prepared transactions have their entries after those of all processes. */
static bool
runs_in_other_database(TransactionId xid)
{
	const PGPROC *end = ProcGlobal->allProcs + ProcGlobal->allProcCount + max_prepared_xacts;

	for (const PGPROC *process = ProcGlobal->allProcs; process < end; process++)
		if (process->xid == xid)
			return process->databaseId != MyDatabaseId;
	return false;
}

/*
 * The oldest transaction that a snapshot does not see and that may write in this database.  For
 * reading this database's tables, it can stand for the snapshot's xmin.
 */
TransactionId
horizon_of_snapshot(Snapshot snapshot)
{
	TransactionId oldest = snapshot->xmax;

	LWLockAcquire(ProcArrayLock, LW_SHARED);
	for (uint32 i = 0; i < snapshot->xcnt; i++)
		if (TransactionIdPrecedes(snapshot->xip[i], oldest) &&
			!runs_in_other_database(snapshot->xip[i]))
			oldest = snapshot->xip[i];
	LWLockRelease(ProcArrayLock);
	return oldest;
}

/*
 * Keeps the row versions that snapshots from "xmin" on see.  Those must be kept already, by the
 * horizon or by a snapshot of this transaction.
 */
void
horizon_set(TransactionId xmin)
{
	Assert(!TransactionIdIsValid(xmin) || (TransactionIdIsValid(MyProc->xmin) &&
										   TransactionIdPrecedesOrEquals(MyProc->xmin, xmin)));
	horizon = xmin;
}
