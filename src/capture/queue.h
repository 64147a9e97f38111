/*
 * queue.h
 *	  The table cod3.queue, which carries changed rows from writers to workers.
 *
 * A queue row holds a chunk of records from one transaction.  Since it is written by that
 * transaction, it becomes visible with the changes that it describes, or never: a snapshot sees
 * exactly the queue rows of the changes that it sees.  Their order tells nothing.  An empty
 * chunk says that its transaction made changes which are not in the queue.
 */
#ifndef COD3_QUEUE_H
#define COD3_QUEUE_H

#include "access/htup.h"
#include "lib/stringinfo.h"
#include "utils/snapshot.h"

/* A chunk of up to this size fits a page, and is not TOASTed. */
#define QUEUE_CHUNK_SIZE (BLCKSZ - 128)

/* Gets a tuple of a leaf table, with 1 if it was added and -1 if it was removed. */
typedef void (*ChangeVisitor)(void *arg, Oid leaf, HeapTuple tuple, int copies);

/* The queue rows that a round has read, to be deleted when it publishes. */
typedef struct QueueReceipt
{
	StringInfoData rows; /* ItemPointers, ascending */
	int64 bytes;
	bool incomplete; /* was one of them empty? */
} QueueReceipt;

extern Size queue_record_size(const HeapTupleData *tuple);
extern void queue_append_record(StringInfo chunk, Oid leaf, const HeapTupleData *tuple, int copies);
extern bool queue_write(Oid queue, Oid relid, const StringInfoData *chunk);

extern void queue_read(Oid queue, Oid relid, ChangeVisitor visit, void *arg);
extern void queue_list(Oid queue, Oid relid, QueueReceipt *receipt);
extern void queue_delete(Oid queue, Oid relid, const QueueReceipt *receipt);

#endif
