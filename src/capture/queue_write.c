/*
 * queue_write.c
 *	  Writes changes to the queue, and keeps any failure to do so from the user's transaction.
 */
#include "compat.h"

#include "access/transam.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "capture/queue.h"
#include "capture/queue_format.h"
#include "capture/queue_table.h"
#include "support/subtransaction.h"

#define PART_SIZE (QUEUE_ROW_SIZE - sizeof(PartHeader))

/* The records of one (sub)transaction that go in one row, or a single record too long for that. */
typedef struct Chunk
{
	TransactionId xid;
	int start;
	int length;
} Chunk;

/* One write to the queue, which runs in a subtransaction of its own. */
typedef struct WriteRequest
{
	Oid queue;
	Oid relid;
	bool (*write)(const struct WriteRequest *request); /* returns false if the queue is full */
	ChangeLog *log;
	Datum external;
	TransactionId xid; /* the user's, outside that subtransaction */

	QueueTable table;
	Loss loss;
} WriteRequest;

void
change_log_init(ChangeLog *log)
{
	initStringInfo(&log->records);
	initStringInfo(&log->chunks);
}

void
change_log_reset(ChangeLog *log)
{
	resetStringInfo(&log->records);
	resetStringInfo(&log->chunks);
}

/* The unwritten chunk to which a record of this size belongs. */
static Chunk *
chunk_for(ChangeLog *log, int size)
{
	StringInfo chunks = &log->chunks;
	Chunk next = {GetCurrentTransactionId(), log->records.len};
	const Chunk *last =
		chunks->len > chunks->cursor ? (Chunk *) (chunks->data + chunks->len) - 1 : NULL;

	if (last == NULL || last->xid != next.xid || last->length + size > QUEUE_ROW_SIZE)
		appendBinaryStringInfo(chunks, (const char *) &next, sizeof(next));
	return (Chunk *) (chunks->data + chunks->len) - 1;
}

void
change_log_append(ChangeLog *log, Oid leaf, const HeapTupleData *tuple, int copies)
{
	int size = (int) RECORD_SIZE(tuple);
	char *record;

	Assert(copies == 1 || copies == -1);
	enlargeStringInfo(&log->records, size);
	chunk_for(log, size)->length += size;
	record = log->records.data + log->records.len;
	log->records.len += size;
	memset(record + size - MAXIMUM_ALIGNOF, 0, MAXIMUM_ALIGNOF);
	*(RecordHeader *) record = (RecordHeader){leaf, (int32) tuple->t_len * copies};
	memcpy(record + RECORD_HEADER_SIZE, tuple->t_data, tuple->t_len);
}

/* "part" may be NULL.  Returns where the row is, which is invalid if the queue is full. */
static ItemPointerData
write_row(const QueueTable *table, TransactionId xid, const PartHeader *part, const char *data,
		  Size length)
{
	Size offset = part != NULL ? sizeof(PartHeader) : 0;
	PGAlignedBlock bytes;
	ItemPointerData nowhere;

	ItemPointerSetInvalid(&nowhere);
	if (!queue_table_has_room(table, offset + length))
		return nowhere;
	SET_VARSIZE(bytes.data, VARHDRSZ + offset + length);
	if (part != NULL)
		memcpy(VARDATA(bytes.data), part, offset);
	memcpy(VARDATA(bytes.data) + offset, data, length);
	return queue_table_insert(table, xid, (bytea *) bytes.data);
}

/* The first part is written last.  Until then the others are part of nothing, and are ignored. */
static bool
write_parts(const QueueTable *table, TransactionId xid, PartHeader first, const char *data,
			Size length)
{
	PartHeader part = first;

	ItemPointerSetInvalid(&part.next);
	for (Size end = length, start; end > 0; end = start)
	{
		CHECK_FOR_INTERRUPTS();
		start = (end - 1) / PART_SIZE * PART_SIZE;
		part.kind = start == 0 ? first.kind : PART_LATER;
		part.next = write_row(table, xid, &part, data + start, end - start);
		if (!ItemPointerIsValid(&part.next))
			return false;
	}
	return true;
}

static bool
write_chunk(const QueueTable *table, const Chunk *chunk, const char *records)
{
	ItemPointerData row;

	if (chunk->length > QUEUE_ROW_SIZE)
		return write_parts(table, chunk->xid, (PartHeader){.kind = PART_FIRST_OF_CHUNK}, records,
						   chunk->length);
	row = write_row(table, chunk->xid, NULL, records, chunk->length);
	return ItemPointerIsValid(&row);
}

/* A cancellation may end only a savepoint, so the log's cursor must keep up with the writing. */
static bool
write_changes(const WriteRequest *request)
{
	StringInfo chunks = &request->log->chunks;

	for (; chunks->cursor < chunks->len; chunks->cursor += sizeof(Chunk))
	{
		const Chunk *chunk = (const Chunk *) (chunks->data + chunks->cursor);

		if ((chunk->xid == request->xid || !TransactionIdDidAbort(chunk->xid)) &&
			!write_chunk(&request->table, chunk, request->log->records.data + chunk->start))
			return false;
	}
	return true;
}

static bool
write_value(const WriteRequest *request)
{
	PartHeader first = {.key = value_key_of(request->external), .kind = PART_FIRST_OF_VALUE};
	struct varlena *value =
		detoast_external_attr((struct varlena *) DatumGetPointer(request->external));

	return write_parts(&request->table, request->xid, first, (const char *) value, VARSIZE(value));
}

/* Nothing else would tell of the changes, so a gap is written even past the cap. */
static bool
write_gap(const WriteRequest *request)
{
	bytea *empty = palloc(VARHDRSZ);

	SET_VARSIZE(empty, VARHDRSZ);
	queue_table_insert(&request->table, request->xid, empty);
	return true;
}

/* A subtransaction's memory outlives it unless it is empty, so the work has its own context. */
static void
open_and_write(void *arg)
{
	WriteRequest *request = arg;
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 queue", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);

	if (!queue_table_try_open(&request->table, request->queue, request->relid))
		request->loss = LOSS_QUEUE_LOCKED;
	else if (!request->write(request))
		request->loss = LOSS_QUEUE_FULL;
	queue_table_close(&request->table);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
}

static Loss
try_to_write(WriteRequest request)
{
	ErrorData *error;

	request.xid = GetCurrentTransactionId();
	error = subtransaction_try_for_user(open_and_write, &request);
	if (error == NULL)
		return request.loss;
	ereport(LOG_SERVER_ONLY, errcode(error->sqlerrcode),
			errmsg("cod3 could not queue changes: %s", error->message),
			errdetail("The write goes on, and the table's monitors will rebuild."));
	FreeErrorData(error);
	return LOSS_QUEUE_ERROR;
}

Loss
queue_write_changes(Oid queue, Oid relid, ChangeLog *log)
{
	return try_to_write((WriteRequest){queue, relid, write_changes, .log = log});
}

/* For a value that the current subtransaction has deleted or replaced. */
Loss
queue_write_value(Oid queue, Oid relid, Datum external)
{
	return try_to_write((WriteRequest){queue, relid, write_value, .external = external});
}

Loss
queue_write_gap(Oid queue, Oid relid)
{
	return try_to_write((WriteRequest){queue, relid, write_gap});
}
