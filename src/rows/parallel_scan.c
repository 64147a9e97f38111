/*
 * parallel_scan.c
 *	  Has parallel workers read a scan's rows, and takes what they make of them in table order.
 *
 * The table is divided into chunks of blocks, which all processes claim from one counter.  A worker
 * filters, deforms and detoasts the rows of its chunk, and sends them through a queue of its own as
 * parts, in which each distinct value stands once.  The leader goes through the chunks in their
 * order.  It merges the parts of a worker's chunk, and reads one of its own as a serial scan would.
 * So the result is the same whoever read what.
 *
 * The leader claims a chunk only when the workers are not far enough ahead of it.  With none it
 * reads everything, and with many it only merges.  Only the leader holds what grows with the table,
 * so nothing changes here when that goes on in temporary files, and the shared memory is small.
 * The price is that a field whose values seldom repeat gains little.  To split the fields instead
 * would have every process read all blocks, and walk all documents.
 */
#include "compat.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/paths.h"
#include "storage/latch.h"
#include "storage/proc.h"
#include "storage/shm_mq.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#include "rows/parallel_scan.h"
#include "rows/scan_worker.h"
#include "rows/scope_transfer.h"
#include "support/progress.h"

/* The workers and their queues together take at most this part of the memory that is left. */
#define WORKERS_SHARE 4
#define MAX_WORKER_MEMORY ((Size) 16 << 20)

/*
 * A worker's queue, and the blocks of a chunk, as parts of its memory.  The larger a chunk, the
 * fewer values are merged twice, but what comes of it should fit the queue.
 */
#define QUEUE_SHARE 8
#define CHUNK_SHARE 12

/* A small table has smaller chunks, so that all processes end at about the same time. */
#define MIN_CHUNKS_PER_PROCESS 12

typedef struct Inbox
{
	shm_mq_handle *queue;		/* NULL once its worker has left */
	const ScanMessage *message; /* that has been received and not yet taken, or NULL */
} Inbox;

typedef struct Leader
{
	QueryDesc *query;
	Budget *budget;
	ScanPartSink sink;
	int64 *nrows;
	SharedScan *shared;
	ChunkScan *chunks;
	ColumnReader *reader; /* or NULL */
	List *claims;		  /* the low bits of its own chunks, all near, that it has yet to read */
	Inbox *inboxes;
	int nworkers;
	MemoryContext part_context;
	int64 nmerged; /* rows that workers have read */
} Leader;

/*
 * Returns false at the end of the node.  A plain batch goes to the sink and counts in *nrows, and
 * the rows of any other go to "dest".
 */
bool
part_sink_read_batch(ScanPartSink sink, ColumnReader *reader, DestReceiver *dest,
					 MemoryContext scratch, int64 *nrows)
{
	const ColumnBatch *batch = column_reader_next(reader);

	if (batch == NULL)
		return false;
	if (batch->is_plain)
	{
		MemoryContext caller = MemoryContextSwitchTo(scratch);

		sink.accept_batch(sink.arg, batch);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(scratch);
		*nrows += batch->nrows;
		progress_set(*nrows);
	}
	else
		for (int row = 0; row < batch->nrows; row++)
			dest->receiveSlot(column_reader_row(reader, row), dest);
	return true;
}

static void
read_chunk(Leader *leader, int64 chunk, int64 skip)
{
	DestReceiver *dest = leader->query->dest;
	ScanState *node = chunk_scan_seek(leader->chunks, chunk);
	TupleTableSlot *slot;

	if (leader->reader != NULL && skip == 0)
	{
		column_reader_start(leader->reader, node);
		while (part_sink_read_batch(leader->sink, leader->reader, dest, leader->part_context,
									leader->nrows))
			continue;
		return;
	}
	while ((slot = chunk_scan_next(leader->chunks)) != NULL)
		if (skip-- <= 0)
			dest->receiveSlot(slot, dest);
}

/* Returns the inbox's next message, or NULL if none has come. */
static const ScanMessage *
peek(Inbox *inbox)
{
	shm_mq_result result;
	Size size;
	void *data;

	if (inbox->message != NULL || inbox->queue == NULL)
		return inbox->message;
	result = shm_mq_receive(inbox->queue, &size, &data, true);
	if (result == SHM_MQ_SUCCESS)
		inbox->message = data;
	else if (result == SHM_MQ_DETACHED)
		inbox->queue = NULL;
	return inbox->message;
}

/*
 * The message lasts until the next call.  If the chunk's worker has left without sending it, the
 * server raises that worker's error here.
 */
static const ScanMessage *
receive_message(Leader *leader, int64 chunk)
{
	for (;;)
	{
		CHECK_FOR_INTERRUPTS();
		for (Inbox *inbox = leader->inboxes; inbox < leader->inboxes + leader->nworkers; inbox++)
		{
			const ScanMessage *message = peek(inbox);

			if (message != NULL && message->chunk == chunk)
			{
				inbox->message = NULL;
				return message;
			}
		}
		(void) WaitLatch(MyLatch, WL_LATCH_SET | WL_EXIT_ON_PM_DEATH, 0, WAIT_EVENT_EXECUTE_GATHER);
		ResetLatch(MyLatch);
	}
}

static void
merge_chunk(Leader *leader, int64 chunk)
{
	const ScanMessage *message;

	while ((message = receive_message(leader, chunk))->kind == MESSAGE_PART)
	{
		MemoryContext caller = MemoryContextSwitchTo(leader->part_context);

		leader->sink.merge(leader->sink.arg, (const char *) (message + 1));
		MemoryContextSwitchTo(caller);
		MemoryContextReset(leader->part_context);
	}
	budget_poll(leader->budget);
	leader->nmerged += message->nrows;
	*leader->nrows += message->nrows;
	progress_set(*leader->nrows);
	if (message->kind == MESSAGE_STOPPED)
		read_chunk(leader, chunk, message->nrows);
}

/*
 * Each worker should have a chunk ready besides the one in hand.  The leader makes up for what is
 * missing, but gradually, since the workers may only be starting.
 */
static void
claim_if_workers_lag(Leader *leader, int64 chunk)
{
	uint64 wanted = chunk + 2 * (int64) leader->nworkers + 1;
	int64 claim;

	for (int i = 0; i < 2 && pg_atomic_read_u64(&leader->shared->next_chunk) < wanted; i++)
		if (shared_scan_claim(leader->shared, &claim))
			leader->claims = lappend_int(leader->claims, (int) claim);
}

static void
lead(Leader *leader)
{
	for (int64 chunk = 0; chunk < shared_scan_map(leader->shared)->nchunks; chunk++)
	{
		claim_if_workers_lag(leader, chunk);
		if (leader->claims == NIL || linitial_int(leader->claims) != (int) chunk)
			merge_chunk(leader, chunk);
		else
		{
			leader->claims = list_delete_first(leader->claims);
			read_chunk(leader, chunk, 0);
		}
	}
}

/* A worker for each min_parallel_table_scan_size, if the settings and the memory allow. */
static int
count_workers(const ChunkMap *map, Budget *budget, Size min_memory)
{
	double by_size = map->weight / Max(min_parallel_table_scan_size, 1);
	Size by_memory = budget_left(budget) / WORKERS_SHARE / (min_memory + min_memory / QUEUE_SHARE);
	int allowed = Min(parallel_workers_allowed(budget), map->max_workers);

	return (int) Min(allowed, Min(by_size, (double) by_memory));
}

/* Returns NULL if there is not enough memory. */
static ParallelJob *
create_job(Budget *budget, const char *entry, ChunkMap *map, const char *text, int nworkers)
{
	Size share = budget_left(budget) / WORKERS_SHARE / nworkers;
	Size memory = Min(share / (QUEUE_SHARE + 1) * QUEUE_SHARE, MAX_WORKER_MEMORY);
	Size queue_size = MAXALIGN_DOWN(memory / QUEUE_SHARE);
	Size text_offset = MAXALIGN(sizeof(SharedScan)) + chunk_map_size(map->ntables);
	Size queues_offset = BUFFERALIGN(text_offset + strlen(text) + 1);
	ParallelJob *job = parallel_job_create(
		budget, &(ParallelRequest){entry, nworkers, queues_offset + nworkers * queue_size, memory});
	SharedScan *shared;

	if (job == NULL)
		return NULL;
	shared = job->shared;
	*shared = (SharedScan){.worker_memory = memory,
						   .queue_size = queue_size,
						   .text_offset = text_offset,
						   .queues_offset = queues_offset};
	pg_atomic_init_u64(&shared->next_chunk, 0);
	chunk_map_divide(map, Min((double) memory / CHUNK_SHARE / BLCKSZ,
							  map->weight / (nworkers + 1) / MIN_CHUNKS_PER_PROCESS));
	memcpy(shared_scan_map(shared), map, chunk_map_size(map->ntables));
	memcpy((char *) shared + text_offset, text, strlen(text) + 1);
	return job;
}

static Inbox *
open_inboxes(ParallelJob *job)
{
	SharedScan *shared = job->shared;
	Inbox *inboxes = palloc0(job->nworkers * sizeof(Inbox));

	for (int i = 0; i < job->nworkers; i++)
	{
		shm_mq *queue = shm_mq_create(shared_scan_queue(shared, i + 1), shared->queue_size);

		shm_mq_set_receiver(queue, MyProc);
		inboxes[i].queue = shm_mq_attach(queue, job->segment, NULL);
	}
	return inboxes;
}

/* Returns NULL if the scan is to be serial.  Fewer workers need less shared memory. */
static ParallelJob *
plan_job(QueryDesc *query, const Scope *scope, Budget *budget, const char *entry)
{
	ChunkMap *map = chunk_map_create(query);
	int nworkers = map != NULL ? count_workers(map, budget, scan_worker_min_memory(scope)) : 0;
	ParallelJob *job = NULL;
	const char *text;

	if (nworkers == 0 || !types_are_parallel_safe(query->tupDesc))
		return NULL;
	text = nodeToString(list_make2(query->plannedstmt, scope_fields_to_node(scope)));
	for (; job == NULL && nworkers > 0; nworkers /= 2)
		job = create_job(budget, entry, map, text, nworkers);
	return job;
}

/*
 * Takes a query of the scope's rows that has been started, and is parallel safe.  The rows that the
 * leader reads go to the query's receiver.  The others go to the sink, and are added to *nrows.
 * Returns false, having read nothing, if workers would not help.
 */
bool
parallel_scan_run(QueryDesc *query, const Scope *scope, Budget *budget, ScanPartSink sink,
				  int64 *nrows)
{
	ParallelJob *job = plan_job(query, scope, budget, sink.entry);
	Leader leader = {query, budget, sink, nrows};
	MemoryContext caller;

	if (job == NULL)
		return false;
	caller = MemoryContextSwitchTo(job->budget->context);
	leader.shared = job->shared;
	leader.chunks = chunk_scan_create(query, shared_scan_map(job->shared));
	leader.reader = sink.accept_batch != NULL ? column_reader_create(query, job->budget) : NULL;
	leader.inboxes = open_inboxes(job);
	leader.part_context =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 part", ALLOCSET_DEFAULT_SIZES);
	leader.nworkers = parallel_job_launch(job);
	lead(&leader);
	MemoryContextSwitchTo(caller);
	parallel_job_end(job);
	ereport(DEBUG1, errmsg_internal("workers read %lld of %lld rows", (long long) leader.nmerged,
									(long long) *nrows));
	return true;
}
