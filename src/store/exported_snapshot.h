/*
 * exported_snapshot.h
 *	  The table cod3.loan, through which a worker gives cod3_verify the snapshot of an answer.
 */
#ifndef COD3_EXPORTED_SNAPSHOT_H
#define COD3_EXPORTED_SNAPSHOT_H

#include "datatype/timestamp.h"
#include "utils/snapshot.h"

#include "store/definition.h"

typedef struct ExportedSnapshot
{
	Snapshot snapshot; /* in which the table had the rows behind the published answer */
	TimestampTz now;   /* where the monitor's window then ended */
	int64 rows;
} ExportedSnapshot;

/* Stands for the published references, which are no one monitor's. */
extern const Definition references_as_monitor;

extern bytea *export_active_snapshot(MemoryContext context);

/* These need an open catalog. */
extern void exported_snapshot_store(const Definition *definition, const bytea *snapshot,
									TimestampTz now, int64 rows);
extern void exported_snapshot_delete(const Definition *definition);
extern bool exported_snapshot_read(const Definition *definition, ExportedSnapshot *exported);

#endif
