/*
 * exported_snapshot.c
 *	  The table cod3.loan, through which a worker gives cod3_verify the snapshot of an answer.
 *
 * Each transaction that publishes for a monitor either stores its round's snapshot or deletes the
 * last one.  So a stored snapshot always belongs to the answer that is visible with it.
 */
#include "compat.h"

#include "utils/memdebug.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "store/catalog.h"
#include "store/exported_snapshot.h"

const Definition references_as_monitor = {0};

/* The active snapshot, as exported_snapshot_store takes it. */
bytea *
export_active_snapshot(MemoryContext context)
{
	Size size = EstimateSnapshotSpace(GetActiveSnapshot());
	bytea *bytes = MemoryContextAlloc(context, VARHDRSZ + size);

	SET_VARSIZE(bytes, VARHDRSZ + size);
	SerializeSnapshot(GetActiveSnapshot(), VARDATA(bytes));
	VALGRIND_MAKE_MEM_DEFINED(VARDATA(bytes), size); /* the server leaves its padding as it is */
	return bytes;
}

void
exported_snapshot_store(const Definition *definition, const bytea *snapshot, TimestampTz now,
						int64 rows)
{
	catalog_query("INSERT INTO cod3.loan VALUES ($1, $2, $3, $4)", uuid_parameter(&definition->id),
				  bytea_parameter(snapshot), time_parameter(now), bigint_parameter(rows));
}

void
exported_snapshot_delete(const Definition *definition)
{
	catalog_query("DELETE FROM cod3.loan WHERE monitor = $1", uuid_parameter(&definition->id));
}

/* False if there is none, or if it is older than the snapshots that this transaction holds. */
bool
exported_snapshot_read(const Definition *definition, ExportedSnapshot *exported)
{
	List *rows =
		catalog_query("SELECT snapshot, window_end, rows FROM cod3.loan WHERE monitor = $1",
					  uuid_parameter(&definition->id));

	if (rows == NIL)
		return false;
	exported->snapshot = RestoreSnapshot(VARDATA(DatumGetByteaPCopy(row_datum(linitial(rows)))));
	exported->now = DatumGetTimestampTz(row_datum(linitial(rows)));
	exported->rows = DatumGetInt64(row_datum(linitial(rows)));
	return TransactionIdFollowsOrEquals(exported->snapshot->xmin, TransactionXmin);
}
