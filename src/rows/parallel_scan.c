/*
 * parallel_scan.c
 *	  Has parallel workers read and code a scan's rows.
 *
 * The table is divided into chunks of blocks, which all processes claim from one counter.  A worker
 * filters, deforms, detoasts and codes the rows of its chunk, and sends them through a queue of its
 * own as coded parts.  The leader goes through the chunks in their order.  It merges the parts of a
 * worker's chunk, and reads one of its own as a serial scan would.  So its sink gets the same codes
 * in the same order, whoever read what.
 *
 * The leader claims a chunk only when the workers are not far enough ahead of it.  With none it
 * reads everything, and with many it only merges.  Only the leader holds what grows with the table,
 * so nothing changes here when that goes on in temporary files, and the shared memory is small.
 *
 * A worker that meets a row too large for its memory leaves the rest of that chunk to the leader.
 */
#include "compat.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/paths.h"
#include "storage/latch.h"
#include "storage/proc.h"
#include "storage/shm_mq.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/wait_event.h"

#include "rows/chunk_scan.h"
#include "rows/elements.h"
#include "rows/parallel_scan.h"
#include "rows/scan_query.h"
#include "rows/scope_transfer.h"
#include "support/parallel_job.h"
#include "support/progress.h"

/* The workers and their queues together take at most this part of the memory that is left. */
#define WORKERS_SHARE 4
#define MAX_WORKER_MEMORY ((Size) 16 << 20)

/* A worker's queue, and the blocks of a chunk, as parts of its memory. */
#define QUEUE_SHARE 8
#define CHUNK_SHARE 32

/* A small table has smaller chunks, so that all processes end at about the same time. */
#define MIN_CHUNKS_PER_PROCESS 16

/* The map, the text of the plan and the scope, and the workers' queues follow. */
typedef struct SharedScan
{
	pg_atomic_uint64 next_chunk;
	Size worker_memory;
	Size text_offset;
	Size queues_offset;
} SharedScan;

typedef enum MessageKind
{
	MESSAGE_PART,	  /* a coded part follows */
	MESSAGE_FINISHED, /* the chunk has no more rows */
	MESSAGE_STOPPED	  /* its other rows are for the leader to read */
} MessageKind;

typedef struct Message
{
	int64 chunk;
	int64 nrows; /* of the chunk that have been read */
	MessageKind kind;
} Message;

typedef struct Inbox
{
	shm_mq_handle *queue;	/* NULL once its worker has left */
	const Message *message; /* that has been received and not yet taken, or NULL */
} Inbox;

typedef struct Leader
{
	QueryDesc *query;
	const CodeSink *sink;
	int64 *nrows;
	SharedScan *shared;
	ChunkScan *chunks;
	List *claims; /* its own chunks that it has yet to read */
	Inbox *inboxes;
	int nworkers;
	MemoryContext part_context;
	int64 nmerged; /* rows that workers have read */
} Leader;

typedef struct Worker
{
	shm_mq_handle *queue;
	ChunkScan *chunks;
	PartWriter *writer;
	RowSink sink;
	MemoryContext row_context;
	Message message;
} Worker;

static ChunkMap *
chunk_map_of(SharedScan *shared)
{
	return (ChunkMap *) ((char *) shared + MAXALIGN(sizeof(SharedScan)));
}

static Size
queue_size(Size worker_memory)
{
	return MAXALIGN(worker_memory / QUEUE_SHARE);
}

/* Workers count from 1. */
static void *
queue_of(SharedScan *shared, int worker)
{
	return (char *) shared + shared->queues_offset +
		   (worker - 1) * queue_size(shared->worker_memory);
}

static bool
claim_chunk(SharedScan *shared, int64 *chunk)
{
	*chunk = (int64) pg_atomic_fetch_add_u64(&shared->next_chunk, 1);
	return *chunk < chunk_map_of(shared)->nchunks;
}

/* The leader stops listening only after an error, and then ends its workers. */
static void
send_message(Worker *worker, MessageKind kind, Image part)
{
	shm_mq_iovec pieces[] = {{(const char *) &worker->message, sizeof(Message)},
							 {part.bytes, part.length}};

	StaticAssertStmt(sizeof(Message) % MAXIMUM_ALIGNOF == 0, "a part must be aligned");
	worker->message.kind = kind;
	shm_mq_sendv(worker->queue, pieces, kind == MESSAGE_PART ? 2 : 1, false, true);
}

static void
send_part(void *arg, Image part)
{
	send_message(arg, MESSAGE_PART, part);
}

static void
code_chunk(Worker *worker)
{
	TupleTableSlot *slot;

	chunk_scan_seek(worker->chunks, worker->message.chunk);
	for (worker->message.nrows = 0; (slot = chunk_scan_next(worker->chunks)) != NULL;
		 worker->message.nrows++)
	{
		Row row = {slot->tts_values, slot->tts_isnull};
		MemoryContext caller;

		slot_getallattrs(slot);
		if (!part_writer_can_take(worker->writer, &row))
			break;
		caller = MemoryContextSwitchTo(worker->row_context);
		sink_accept(worker->sink, &row, 1);
		MemoryContextSwitchTo(caller);
		if (!worker->row_context->isReset)
			MemoryContextReset(worker->row_context);
	}
	part_writer_flush(worker->writer);
	send_message(worker, slot == NULL ? MESSAGE_FINISHED : MESSAGE_STOPPED, (Image){0});
}

/* Starting the executor checks the privileges again, as the same role. */
static void
run_worker(ParallelJob *job)
{
	SharedScan *shared = job->shared;
	List *nodes = stringToNode((char *) shared + shared->text_offset);
	QueryDesc *query = CreateQueryDesc(linitial(nodes), SCAN_QUERY_TEXT, GetActiveSnapshot(),
									   InvalidSnapshot, None_Receiver, NULL, NULL, 0);
	ElementSink elements = {scope_fields_from_node(lsecond(nodes)), job->budget};
	Worker worker = {0};

	shm_mq_set_sender(queue_of(shared, job->number), MyProc);
	worker.queue = shm_mq_attach(queue_of(shared, job->number), job->segment, NULL);
	ExecutorStart(query, 0);
	worker.chunks = chunk_scan_create(query, chunk_map_of(shared));
	worker.writer =
		part_writer_create(job->budget, elements.scope, shared->worker_memory, send_part, &worker);
	elements.downstream = part_writer_sink(worker.writer);
	worker.sink = element_sink(&elements);
	worker.row_context =
		AllocSetContextCreate(job->budget->context, "cod3 row", ALLOCSET_DEFAULT_SIZES);

	while (claim_chunk(shared, &worker.message.chunk))
		code_chunk(&worker);
	ExecutorFinish(query);
	ExecutorEnd(query);
	FreeQueryDesc(query);
}

PARALLEL_ENTRY(cod3_scan_worker, run_worker);

static void
read_chunk(Leader *leader, int64 chunk, int64 skip)
{
	DestReceiver *dest = leader->query->dest;
	TupleTableSlot *slot;

	chunk_scan_seek(leader->chunks, chunk);
	while ((slot = chunk_scan_next(leader->chunks)) != NULL)
		if (skip-- <= 0)
			dest->receiveSlot(slot, dest);
}

/* Returns the inbox's next message, or NULL if none has come. */
static const Message *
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
static const Message *
receive_message(Leader *leader, int64 chunk)
{
	for (;;)
	{
		CHECK_FOR_INTERRUPTS();
		for (Inbox *inbox = leader->inboxes; inbox < leader->inboxes + leader->nworkers; inbox++)
		{
			const Message *message = peek(inbox);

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
	const Message *message;

	while ((message = receive_message(leader, chunk))->kind == MESSAGE_PART)
	{
		MemoryContext caller = MemoryContextSwitchTo(leader->part_context);

		part_merge((const char *) (message + 1), leader->sink);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(leader->part_context);
	}

	/* Rows that are coded one by one count on the room that the last of them has left. */
	if (leader->sink->make_room != NULL)
		leader->sink->make_room(leader->sink->arg);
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
		if (claim_chunk(leader->shared, &claim))
			leader->claims = lappend_int(leader->claims, (int) claim);
}

static void
lead(Leader *leader)
{
	for (int64 chunk = 0; chunk < chunk_map_of(leader->shared)->nchunks; chunk++)
	{
		claim_if_workers_lag(leader, chunk);
		if (leader->claims == NIL || linitial_int(leader->claims) != chunk)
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
	Size by_memory = budget_left(budget) / WORKERS_SHARE / (min_memory + queue_size(min_memory));
	int allowed = Min(parallel_workers_allowed(budget), map->max_workers);

	return (int) Min(allowed, Min(by_size, (double) by_memory));
}

/* Returns NULL if there is not enough memory. */
static ParallelJob *
create_job(Budget *budget, ChunkMap *map, const char *text, int nworkers)
{
	Size share = budget_left(budget) / WORKERS_SHARE / nworkers;
	Size memory = Min(share / (QUEUE_SHARE + 1) * QUEUE_SHARE, MAX_WORKER_MEMORY);
	Size text_offset = MAXALIGN(sizeof(SharedScan)) + chunk_map_size(map->ntables);
	Size queues_offset = BUFFERALIGN(text_offset + strlen(text) + 1);
	ParallelJob *job = parallel_job_create(
		budget, &(ParallelRequest){"cod3_scan_worker", nworkers,
								   queues_offset + nworkers * queue_size(memory), memory});
	SharedScan *shared;

	if (job == NULL)
		return NULL;
	shared = job->shared;
	*shared = (SharedScan){
		.worker_memory = memory, .text_offset = text_offset, .queues_offset = queues_offset};
	pg_atomic_init_u64(&shared->next_chunk, 0);
	chunk_map_divide(map, Min((double) memory / CHUNK_SHARE / BLCKSZ,
							  map->weight / (nworkers + 1) / MIN_CHUNKS_PER_PROCESS));
	memcpy(chunk_map_of(shared), map, chunk_map_size(map->ntables));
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
		shm_mq *queue = shm_mq_create(queue_of(shared, i + 1), queue_size(shared->worker_memory));

		shm_mq_set_receiver(queue, MyProc);
		inboxes[i].queue = shm_mq_attach(queue, job->segment, NULL);
	}
	return inboxes;
}

/* Returns NULL if the scan is to be serial.  Fewer workers need less shared memory. */
static ParallelJob *
plan_job(QueryDesc *query, Budget *budget, const Scope *scope)
{
	ChunkMap *map = chunk_map_create(query);
	int nworkers = map != NULL ? count_workers(map, budget, part_writer_min_memory(scope)) : 0;
	ParallelJob *job = NULL;
	const char *text;

	if (nworkers == 0 || !scope_fields_are_parallel_safe(scope))
		return NULL;
	text = nodeToString(list_make2(query->plannedstmt, scope_fields_to_node(scope)));
	for (; job == NULL && nworkers > 0; nworkers /= 2)
		job = create_job(budget, map, text, nworkers);
	return job;
}

/*
 * Takes a query that has been started, is parallel safe, and gives the columns of the encoder's
 * scope.  The rows that the leader reads go to the query's receiver.  The others go to the sink,
 * and are added to *nrows.  Returns false, having read nothing, if workers would not help.
 */
bool
parallel_scan_run(QueryDesc *query, Budget *budget, const CodeSink *sink, int64 *nrows)
{
	ParallelJob *job = plan_job(query, budget, sink->encoder->scope);
	Leader leader = {query, sink, nrows};
	MemoryContext caller;

	if (job == NULL)
		return false;
	caller = MemoryContextSwitchTo(job->budget->context);
	leader.shared = job->shared;
	leader.chunks = chunk_scan_create(query, chunk_map_of(job->shared));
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
