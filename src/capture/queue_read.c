/*
 * queue_read.c
 *	  Reads and removes the queue's rows for one monitored table, as the active snapshot sees them.
 */
#include "compat.h"

#include "access/table.h"
#include "storage/lmgr.h"

#include "capture/queue.h"
#include "capture/queue_format.h"
#include "capture/queue_table.h"

typedef struct CopiedValue
{
	ValueKey key;
	ItemPointerData first_part;
} CopiedValue;

/* Returns false if a row's bytes are not a part. */
static bool
read_part_header(const char *bytes, Size length, PartHeader *part)
{
	if (length < sizeof(PartHeader))
		return false;
	memcpy(part, bytes, sizeof(PartHeader));
	return !OidIsValid(part->no_leaf);
}

static void
note_value(QueueBatch *batch, const ValueKey *key, ItemPointer row)
{
	HASHCTL options = {.keysize = sizeof(ValueKey),
					   .entrysize = sizeof(CopiedValue),
					   .hcxt = CurrentMemoryContext};

	if (batch->values == NULL)
		batch->values =
			hash_create("cod3 values", 16, &options, HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	((CopiedValue *) hash_search(batch->values, key, HASH_ENTER, NULL))->first_part = *row;
}

static void
note_row(void *arg, ItemPointer row, Datum bytes)
{
	QueueBatch *batch = arg;
	const char *stored = DatumGetPointer(bytes);
	Size size = toast_raw_datum_size(bytes);
	PartHeader part;

	appendBinaryStringInfo(&batch->rows, (const char *) row, sizeof(*row));
	batch->bytes += (int64) size;
	batch->has_gap |= size == VARHDRSZ;
	if (!VARATT_IS_EXTERNAL(stored) &&
		read_part_header(VARDATA_ANY(stored), VARSIZE_ANY_EXHDR(stored), &part) &&
		part.kind == PART_FIRST_OF_VALUE)
		note_value(batch, &part.key, row);
}

QueueBatch
queue_batch_find(Oid queue, Oid relid)
{
	QueueTable table = queue_table_open(queue, relid);
	QueueBatch batch = {queue, relation_file_number(table.rel), relid};

	initStringInfo(&batch.rows);
	queue_table_scan(&table, note_row, &batch);
	queue_table_close(&table);
	return batch;
}

/* The batch has the queue locked. */
static QueueTable
reopen(const QueueBatch *batch)
{
	return (QueueTable){table_open(batch->queue, NoLock), NIL, batch->relid};
}

static ItemPointer
rows_end(const QueueBatch *batch)
{
	return (ItemPointer) (batch->rows.data + batch->rows.len);
}

/* Appends the bytes of a part and of those that follow it, without their headers. */
static void
join_parts(const QueueTable *table, ItemPointerData first, StringInfo bytes)
{
	for (PartHeader part = {.next = first}; ItemPointerIsValid(&part.next);)
	{
		int start = bytes->len;

		queue_table_fetch(table, &part.next, bytes);
		if (!read_part_header(bytes->data + start, bytes->len - start, &part))
			elog(ERROR, "an entry in table \"cod3.queue\" lacks a part");
		bytes->len -= sizeof(part);
		memmove(bytes->data + start, bytes->data + start + sizeof(part), bytes->len - start);
	}
}

/* Leaves in "chunk" the records that begin in a row, if any do. */
static void
read_chunk(const QueueTable *table, ItemPointer row, StringInfo chunk)
{
	PartHeader part;

	resetStringInfo(chunk);
	queue_table_fetch(table, row, chunk);
	if (!read_part_header(chunk->data, chunk->len, &part))
		return;
	resetStringInfo(chunk);
	if (part.kind == PART_FIRST_OF_CHUNK)
		join_parts(table, *row, chunk);
}

static void
visit_records(const StringInfoData *chunk, ChangeVisitor visit, void *arg)
{
	for (char *record = chunk->data; record < chunk->data + chunk->len;)
	{
		const RecordHeader *header = (const RecordHeader *) record;
		HeapTupleData tuple = {
			.t_len = abs(header->length),
			.t_tableOid = header->leaf,
			.t_data = (HeapTupleHeader) (record + RECORD_HEADER_SIZE),
		};

		Assert(record + RECORD_SIZE(&tuple) <= chunk->data + chunk->len);
		visit(arg, header->leaf, &tuple, header->length > 0 ? 1 : -1);
		record += RECORD_SIZE(&tuple);
	}
}

/* A tuple's TOASTed values must not be read until it has been through queue_batch_restore. */
void
queue_batch_read(const QueueBatch *batch, ChangeVisitor visit, void *arg)
{
	QueueTable table = reopen(batch);
	StringInfoData chunk;

	initStringInfo(&chunk);
	for (ItemPointer row = (ItemPointer) batch->rows.data; row < rows_end(batch); row++)
	{
		read_chunk(&table, row, &chunk);
		visit_records(&chunk, visit, arg);
	}
	pfree(chunk.data);
	queue_table_close(&table);
}

/* The queue's copy of a TOASTed value, or the same pointer if there is none. */
static Datum
copy_or_pointer(const QueueBatch *batch, Datum external)
{
	ValueKey key = value_key_of(external);
	const CopiedValue *copy = hash_search(batch->values, &key, HASH_FIND, NULL);
	StringInfoData value;
	QueueTable table;

	if (copy == NULL)
		return external;
	table = reopen(batch);
	initStringInfo(&value);
	join_parts(&table, copy->first_part, &value);
	queue_table_close(&table);
	return PointerGetDatum(value.data);
}

/*
 * Returns a record's tuple with the queue's copies in place of the TOASTed values that are gone.
 * The snapshot protects the others, unless they are in columns that capture does not cover.  The
 * leaf must be locked, and the caller must free the memory that this takes.
 */
HeapTuple
queue_batch_restore(const QueueBatch *batch, Oid leaf, HeapTuple tuple)
{
	Relation rel;
	TupleDesc descriptor;
	Datum *values;
	bool *nulls;

	if (batch->values == NULL || !HeapTupleHasExternal(tuple))
		return tuple;
	rel = table_open(leaf, NoLock);
	descriptor = RelationGetDescr(rel);
	values = palloc(descriptor->natts * sizeof(Datum));
	nulls = palloc(descriptor->natts * sizeof(bool));
	heap_deform_tuple(tuple, descriptor, values, nulls);
	for (int i = 0; i < descriptor->natts; i++)
		if (!nulls[i] && TupleDescAttr(descriptor, i)->attlen == -1 &&
			VARATT_IS_EXTERNAL_ONDISK(DatumGetPointer(values[i])))
			values[i] = copy_or_pointer(batch, values[i]);
	tuple = heap_form_tuple(descriptor, values, nulls);
	table_close(rel, NoLock);
	return tuple;
}

/* An error afterwards does not bring the rows back, so it must discard the monitors. */
void
queue_batch_remove(const QueueBatch *batch)
{
	QueueTable table = reopen(batch);

	for (ItemPointer row = (ItemPointer) batch->rows.data; row < rows_end(batch); row++)
		queue_table_remove(&table, row);
	queue_table_close(&table);

	/* A build may follow, and maintenance that waited for it would hold up the writers. */
	UnlockRelationOid(batch->queue, RowExclusiveLock);
}
