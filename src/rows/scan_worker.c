/*
 * scan_worker.c
 *	  A parallel worker's side of a scan: it reads chunks, and sends their rows on in parts.
 *
 * A part does not depend on those before it.  So a worker's dictionaries stay in the processor's
 * cache, and the leader's work is the same however many workers there are.  A worker that meets a
 * row too large for its memory leaves the rest of that chunk to the leader.
 */
#include "compat.h"

#include "access/detoast.h"
#include "executor/executor.h"
#include "storage/proc.h"
#include "storage/shm_mq.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "engine/fieldset.h"
#include "rows/elements.h"
#include "rows/scan_query.h"
#include "rows/scan_worker.h"
#include "rows/scope_transfer.h"

/* A worker needs this much memory, and so much more for each field. */
#define MIN_MEMORY ((Size) 1 << 20)
#define MEMORY_PER_FIELD ((Size) 4096)

/* The shares of its memory for an unfinished part, for its writer, and for one row of the table. */
#define PART_SHARE 16
#define WRITER_SHARE 3
#define ROW_SHARE 16

typedef struct Worker
{
	Budget *budget;
	Size memory;
	const Scope *scope;
	TupleDesc descriptor;
	List *varlenas; /* the positions of such values in a row */
	ChunkScan *chunks;
	ColumnReader *reader; /* or NULL */
	MemoryContext row_context;

	const PartWriterKind *kind;
	Budget *writer_budget;
	void *writer;
	ScanPart part;
	int nrows; /* in the part */

	shm_mq_handle *queue;
	ScanMessage message;
} Worker;

Size
scan_worker_min_memory(const Scope *scope)
{
	return MIN_MEMORY +
		   (scope_has_documents(scope) ? MAX_FIELDS : scope_width(scope)) * MEMORY_PER_FIELD;
}

/* The leader stops listening only after an error, and then ends its workers. */
static void
send_message(Worker *worker, ScanMessageKind kind)
{
	shm_mq_iovec pieces[] = {{(const char *) &worker->message, sizeof(ScanMessage)},
							 {worker->part.bytes, worker->part.size}};

	StaticAssertStmt(sizeof(ScanMessage) % MAXIMUM_ALIGNOF == 0, "a part must be aligned");
	worker->message.kind = kind;
	shm_mq_sendv(worker->queue, pieces, kind == MESSAGE_PART ? 2 : 1, false, true);
}

static void
create_writer(Worker *worker)
{
	worker->writer_budget = budget_within(worker->budget);
	worker->writer = worker->kind->create(worker->writer_budget, worker->scope, worker->descriptor,
										  &worker->part);
}

static inline bool
writer_is_full(const Worker *worker)
{
	return worker->writer_budget->context->mem_allocated > worker->memory / WRITER_SHARE;
}

static void
send_part(Worker *worker)
{
	bool was_full = writer_is_full(worker);

	worker->kind->finish(worker->writer);
	send_message(worker, MESSAGE_PART);
	worker->part.size = 0;
	worker->nrows = 0;
	if (was_full)
	{
		budget_release(worker->writer_budget);
		create_writer(worker);
	}
}

/* A part must keep room for a whole batch. */
static inline void
count_rows(Worker *worker, int nrows)
{
	worker->nrows += nrows;
	if (worker->nrows > MAX_PART_ROWS - MAX_RUN_LENGTH ||
		worker->part.size > worker->memory / PART_SHARE || writer_is_full(worker))
		send_part(worker);
}

static void
accept_batch(Worker *worker, const ColumnBatch *batch)
{
	MemoryContext caller = MemoryContextSwitchTo(worker->row_context);

	worker->kind->accept_batch(worker->writer, batch);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(worker->row_context);
	worker->message.nrows += batch->nrows;
	count_rows(worker, batch->nrows);
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	Worker *worker = arg;

	worker->kind->accept(worker->writer, row, copies);
	count_rows(worker, 1);
}

/* This decodes nothing, and passes over values of a few bytes. */
static inline bool
is_too_large(const Worker *worker, const Row *row)
{
	Size size = 0;
	ListCell *cell;

	foreach(cell, worker->varlenas)
	{
		Pointer value = DatumGetPointer(row->values[lfirst_int(cell)]);

		if (!row->nulls[lfirst_int(cell)] && (!VARATT_IS_SHORT(value) || VARATT_IS_EXTERNAL(value)))
			size += toast_raw_datum_size(PointerGetDatum(value));
	}
	return size > worker->memory / ROW_SHARE;
}

/* Returns false if the row is left to the leader. */
static inline bool
read_row(Worker *worker, RowSink sink, TupleTableSlot *slot)
{
	Row row = {slot->tts_values, slot->tts_isnull};

	slot_getallattrs(slot);
	if (is_too_large(worker, &row))
		return false;
	sink_accept_in(worker->row_context, sink, &row, 1);
	worker->message.nrows++;
	return true;
}

/* This and read_batches return whether they came to the end of the chunk. */
static bool
read_rows(Worker *worker, RowSink sink)
{
	TupleTableSlot *slot;

	while ((slot = chunk_scan_next(worker->chunks)) != NULL)
		if (!read_row(worker, sink, slot))
			return false;
	return true;
}

static bool
read_batches(Worker *worker, RowSink sink, ScanState *node)
{
	const ColumnBatch *batch;

	column_reader_start(worker->reader, node);
	while ((batch = column_reader_next(worker->reader)) != NULL)
		if (batch->is_plain)
			accept_batch(worker, batch);
		else
			for (int row = 0; row < batch->nrows; row++)
				if (!read_row(worker, sink, column_reader_row(worker->reader, row)))
					return false;
	return true;
}

static void
read_chunk(Worker *worker, RowSink sink)
{
	ScanState *node = chunk_scan_seek(worker->chunks, worker->message.chunk);
	bool is_finished;

	worker->message.nrows = 0;
	is_finished =
		worker->reader != NULL ? read_batches(worker, sink, node) : read_rows(worker, sink);
	if (worker->nrows > 0)
		send_part(worker);
	send_message(worker, is_finished ? MESSAGE_FINISHED : MESSAGE_STOPPED);
}

/* Starting the executor checks the privileges again, as the same role. */
void
scan_worker_run(ParallelJob *job, const PartWriterKind *kind)
{
	SharedScan *shared = job->shared;
	List *nodes = stringToNode((char *) shared + shared->text_offset);
	QueryDesc *query = CreateQueryDesc(linitial(nodes), SCAN_QUERY_TEXT, GetActiveSnapshot(),
									   InvalidSnapshot, None_Receiver, NULL, NULL, 0);
	Worker worker = {job->budget, shared->worker_memory, scope_fields_from_node(lsecond(nodes)),
					 .kind = kind, .part = {job->budget}};
	ElementSink elements = {worker.scope, job->budget, {accept_row, &worker}};

	shm_mq_set_sender(shared_scan_queue(shared, job->number), MyProc);
	worker.queue = shm_mq_attach(shared_scan_queue(shared, job->number), job->segment, NULL);
	ExecutorStart(query, 0);
	worker.descriptor = query->tupDesc;
	for (int i = 0; i < worker.descriptor->natts; i++)
		if (TupleDescAttr(worker.descriptor, i)->attlen == -1)
			worker.varlenas = lappend_int(worker.varlenas, i);
	worker.chunks = chunk_scan_create(query, shared_scan_map(shared));
	if (kind->accept_batch != NULL && !scope_has_documents(worker.scope))
		worker.reader = column_reader_create(query, job->budget);
	worker.row_context =
		AllocSetContextCreate(job->budget->context, "cod3 row", ALLOCSET_DEFAULT_SIZES);
	create_writer(&worker);

	while (shared_scan_claim(shared, &worker.message.chunk))
		read_chunk(&worker, element_sink(&elements));
	ExecutorFinish(query);
	ExecutorEnd(query);
	FreeQueryDesc(query);
}
