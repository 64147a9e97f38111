/*
 * loan.c
 *	  The table cod3.loan, through which a worker lends a verifier the snapshot of an answer.
 *
 * Each transaction that publishes for a monitor either stores its round's snapshot or withdraws
 * the last, so a loan is always that of the answer which is visible with it.
 */
#include "compat.h"

#include "utils/memdebug.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "store/catalog.h"
#include "store/loan.h"

/* The active snapshot, as loan_store takes it. */
bytea *
loan_of_snapshot(MemoryContext context)
{
	Size size = EstimateSnapshotSpace(GetActiveSnapshot());
	bytea *bytes = MemoryContextAlloc(context, VARHDRSZ + size);

	SET_VARSIZE(bytes, VARHDRSZ + size);
	SerializeSnapshot(GetActiveSnapshot(), VARDATA(bytes));
	VALGRIND_MAKE_MEM_DEFINED(VARDATA(bytes), size); /* the server leaves its padding as it is */
	return bytes;
}

void
loan_store(const Definition *definition, const bytea *snapshot, TimestampTz now, int64 rows)
{
	catalog_query("INSERT INTO cod3.loan VALUES ($1, $2, $3, $4)", uuid_parameter(&definition->id),
				  bytea_parameter(snapshot), time_parameter(now), bigint_parameter(rows));
}

void
loan_withdraw(const Definition *definition)
{
	catalog_query("DELETE FROM cod3.loan WHERE monitor = $1", uuid_parameter(&definition->id));
}

/* False if there is none, or if it is older than the snapshots that this transaction holds. */
bool
loan_read(const Definition *definition, Loan *loan)
{
	List *rows =
		catalog_query("SELECT snapshot, window_end, rows FROM cod3.loan WHERE monitor = $1",
					  uuid_parameter(&definition->id));

	if (rows == NIL)
		return false;
	loan->snapshot = RestoreSnapshot(VARDATA(DatumGetByteaPCopy(row_datum(linitial(rows)))));
	loan->now = DatumGetTimestampTz(row_datum(linitial(rows)));
	loan->rows = DatumGetInt64(row_datum(linitial(rows)));
	return TransactionIdFollowsOrEquals(loan->snapshot->xmin, TransactionXmin);
}
