/*
 * queue.h
 *	  What writers put in the table cod3.queue, for a worker to read.
 *
 * Each row belongs to the transaction or subtransaction whose changes it holds, and so becomes
 * visible with them, or never.  That is the queue's invariant: a snapshot sees exactly the queue
 * rows of the changes that it sees, less those that the worker has removed.  The order of the rows
 * means nothing.  There are three kinds of entry:
 *
 * - A chunk of records, each a tuple that a leaf table gained or lost.
 *
 * - A copy of a TOASTed value.  Records keep only pointers to those, so that a large value costs
 *   nothing to a writer who leaves it alone.  Whoever deletes or replaces one in a column that
 *   capture covers queues a copy.  So for any such pointer that a snapshot sees in a record, it
 *   sees either the value or the copy.
 *
 * - A gap, which says that its transaction made changes that are not in the queue.
 *
 * A table's rows are read and removed only by its worker, in three phases under one snapshot:
 *
 * 1. queue_batch_find takes RowExclusiveLock on the queue, and lists the rows that the snapshot
 *    sees.  Writers hold the same mode, so neither blocks the other, but no rewrite can move the
 *    rows.
 * 2. queue_batch_read visits their records, as often as there are monitors to read them.
 * 3. queue_batch_remove removes the rows for all snapshots at once, and releases the lock.  An
 *    abort does not bring them back, so after one the monitors must rebuild.
 *
 * Release 0.1.0 reads gaps, and writes chunks without pointers, in the same form.
 */
#ifndef COD3_QUEUE_H
#define COD3_QUEUE_H

#include "access/htup.h"
#include "lib/stringinfo.h"
#include "utils/hsearch.h"

#include "pool/shared.h"

/* Gets a tuple of a leaf table, with 1 if it was added and -1 if it was removed. */
typedef void (*ChangeVisitor)(void *arg, Oid leaf, HeapTuple tuple, int copies);

/* Records that a writer has gathered, and not yet written. */
typedef struct ChangeLog
{
	StringInfoData records;
	StringInfoData chunks; /* how they divide; the cursor is at the first that is unwritten */
} ChangeLog;

/*
 * queue_write.c.  Writing returns LOSS_NONE or why it failed.  It raises only what the user's
 * transaction would meet anyway: a cancellation or a serialization failure.
 */
extern void change_log_init(ChangeLog *log);
extern void change_log_append(ChangeLog *log, Oid leaf, const HeapTupleData *tuple, int copies);
extern void change_log_reset(ChangeLog *log);
extern Loss queue_write_changes(Oid queue, Oid relid, ChangeLog *log);
extern Loss queue_write_value(Oid queue, Oid relid, Datum external);
extern Loss queue_write_gap(Oid queue, Oid relid);

/* The rows that a round's snapshot sees for one monitored table. */
typedef struct QueueBatch
{
	Oid queue;
	Oid file; /* which changes if the queue is rewritten or truncated */
	Oid relid;
	StringInfoData rows; /* ItemPointers */
	HTAB *values;		 /* where each copy of a value begins, or NULL */
	int64 bytes;
	bool has_gap;
} QueueBatch;

/* queue_read.c.  The queue is locked from the first of these to the last. */
extern QueueBatch queue_batch_find(Oid queue, Oid relid);
extern void queue_batch_read(const QueueBatch *batch, ChangeVisitor visit, void *arg);
extern HeapTuple queue_batch_restore(const QueueBatch *batch, Oid leaf, HeapTuple tuple);
extern void queue_batch_remove(const QueueBatch *batch);

#endif
