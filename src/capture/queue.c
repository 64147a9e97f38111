/*
 * queue.c
 *	  Writes, reads and empties the table cod3.queue.
 */
#include "compat.h"

#include "access/detoast.h"
#include "access/genam.h"
#include "access/heapam.h"
#include "access/heaptoast.h"
#include "access/table.h"
#include "catalog/indexing.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "storage/freespace.h"
#include "storage/lmgr.h"
#include "storage/smgr.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "capture/queue.h"
#include "settings.h"

#define Anum_queue_source 1
#define Anum_queue_changes 2

/* A writer outwaits a vacuum's truncation of the queue, and nothing longer. */
#define LOCK_ATTEMPTS 100
#define LOCK_RETRY_US 1000

/* A record is this, and then the tuple, padded to MAXALIGN. */
typedef struct RecordHeader
{
	Oid leaf;
	int32 length; /* of the tuple; negated if it was removed */
} RecordHeader;

Size
queue_record_size(const HeapTupleData *tuple)
{
	return MAXALIGN(sizeof(RecordHeader)) + MAXALIGN(tuple->t_len);
}

/* The tuple must have no external values. */
void
queue_append_record(StringInfo chunk, Oid leaf, const HeapTupleData *tuple, int copies)
{
	int size = (int) queue_record_size(tuple);
	char *record;

	enlargeStringInfo(chunk, size);
	record = chunk->data + chunk->len;
	chunk->len += size;
	memset(record + size - MAXIMUM_ALIGNOF, 0, MAXIMUM_ALIGNOF);
	*(RecordHeader *) record = (RecordHeader){leaf, (int32) tuple->t_len * copies};
	memcpy(record + MAXALIGN(sizeof(RecordHeader)), tuple->t_data, tuple->t_len);
}

/* Never joins the lock's queue, so a writer can be no part of a deadlock here. */
static Relation
open_for_writer(Oid queue)
{
	for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++)
	{
		if (ConditionalLockRelationOid(queue, RowExclusiveLock))
			return try_table_open(queue, NoLock);
		pg_usleep(LOCK_RETRY_US);
	}
	return NULL;
}

static Size
free_space_in(Relation rel, BlockNumber block)
{
	Buffer buffer = ReadBuffer(rel, block);
	Size space;

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	space = PageIsNew(BufferGetPage(buffer)) ? MaxHeapTupleSize
											 : PageGetHeapFreeSpace(BufferGetPage(buffer));
	UnlockReleaseBuffer(buffer);
	return space;
}

/*
 * Can the relation take a row without growing past the cap?  The free space map is not told when
 * a page is filled, so what it offers is checked, and then made the insertion's first choice.
 */
static bool
has_room(Relation rel, Size length)
{
	BlockNumber size = RelationGetNumberOfBlocks(rel);
	BlockNumber block;
	Size space;

	if ((int64) size * (BLCKSZ / 1024) < cod3_max_queue_size)
		return true;
	block = GetPageWithFreeSpace(rel, length);
	while (block < size && (space = free_space_in(rel, block)) < length)
		block = RecordAndGetPageWithFreeSpace(rel, block, space, length);
	if (block < size)
		RelationSetTargetBlock(rel, block);
	return block < size;
}

static bool
queue_has_room(Relation rel, Size length)
{
	Relation toast;
	bool room;

	if (length <= QUEUE_CHUNK_SIZE)
		return has_room(rel, Min(length + 64, MaxHeapTupleSize));
	toast = table_open(rel->rd_rel->reltoastrelid, RowExclusiveLock);
	room = has_room(toast, TOAST_MAX_CHUNK_SIZE);
	table_close(toast, NoLock);
	return room;
}

/* Adds a chunk of changes to a monitored table.  False if the queue is full, locked or gone. */
bool
queue_write(Oid queue, Oid relid, const StringInfoData *chunk)
{
	Relation rel = open_for_writer(queue);
	bool room = rel != NULL && queue_has_room(rel, chunk->len);

	if (room)
	{
		bytea *changes = palloc(VARHDRSZ + chunk->len);
		Datum values[] = {ObjectIdGetDatum(relid), PointerGetDatum(changes)};
		bool nulls[] = {false, false};
		bool needs_snapshot = !ActiveSnapshotSet();
		HeapTuple tuple;

		SET_VARSIZE(changes, VARHDRSZ + chunk->len);
		memcpy(VARDATA(changes), chunk->data, chunk->len);
		tuple = heap_form_tuple(RelationGetDescr(rel), values, nulls);

		/* Inserting into a table with TOAST wants a snapshot, and just before commit has none. */
		if (needs_snapshot)
			PushActiveSnapshot(GetTransactionSnapshot());
		CatalogTupleInsert(rel, tuple);
		if (needs_snapshot)
			PopActiveSnapshot();
		heap_freetuple(tuple);
		pfree(changes);
	}
	if (rel != NULL)
		table_close(rel, NoLock);
	return room;
}

typedef void (*QueueRowVisitor)(void *arg, Relation rel, HeapTuple row);

/* Visits a table's queue rows that the active snapshot sees.  A btree returns them by TID. */
static void
visit_rows(Oid queue, Oid relid, LOCKMODE mode, QueueRowVisitor visit, void *arg)
{
	Relation rel = table_open(queue, mode);
	Relation index = index_open(linitial_oid(RelationGetIndexList(rel)), AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;

	ScanKeyInit(&key, Anum_queue_source, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(relid));
	scan = systable_beginscan_ordered(rel, index, GetActiveSnapshot(), 1, &key);
	while ((row = systable_getnext_ordered(scan, ForwardScanDirection)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		visit(arg, rel, row);
	}
	systable_endscan_ordered(scan);
	index_close(index, NoLock);
	table_close(rel, NoLock);
}

static Datum
row_changes(Relation rel, HeapTuple row)
{
	bool is_null;

	return heap_getattr(row, Anum_queue_changes, RelationGetDescr(rel), &is_null);
}

typedef struct Reader
{
	ChangeVisitor visit;
	void *arg;
	StringInfoData chunk; /* an aligned copy */
} Reader;

static void
read_row(void *arg, Relation rel, HeapTuple row)
{
	Reader *reader = arg;
	Datum stored = row_changes(rel, row);
	bytea *changes = DatumGetByteaPP(stored);

	resetStringInfo(&reader->chunk);
	appendBinaryStringInfo(&reader->chunk, VARDATA_ANY(changes), VARSIZE_ANY_EXHDR(changes));
	if (PointerGetDatum(changes) != stored)
		pfree(changes);

	for (char *record = reader->chunk.data; record < reader->chunk.data + reader->chunk.len;)
	{
		const RecordHeader *header = (const RecordHeader *) record;
		HeapTupleData tuple = {
			.t_len = abs(header->length),
			.t_tableOid = header->leaf,
			.t_data = (HeapTupleHeader) (record + MAXALIGN(sizeof(RecordHeader))),
		};

		reader->visit(reader->arg, header->leaf, &tuple, header->length > 0 ? 1 : -1);
		record += queue_record_size(&tuple);
	}
}

/* Visits the changes to a monitored table that the active snapshot sees. */
void
queue_read(Oid queue, Oid relid, ChangeVisitor visit, void *arg)
{
	Reader reader = {visit, arg};

	initStringInfo(&reader.chunk);
	visit_rows(queue, relid, AccessShareLock, read_row, &reader);
	pfree(reader.chunk.data);
}

static void
list_row(void *arg, Relation rel, HeapTuple row)
{
	QueueReceipt *receipt = arg;
	Size size = toast_raw_datum_size(row_changes(rel, row));

	appendBinaryStringInfo(&receipt->rows, (const char *) &row->t_self, sizeof(ItemPointerData));
	receipt->bytes += (int64) size;
	receipt->incomplete |= size == VARHDRSZ;
}

/* Notes the rows that queue_read would read. */
void
queue_list(Oid queue, Oid relid, QueueReceipt *receipt)
{
	*receipt = (QueueReceipt){0};
	initStringInfo(&receipt->rows);
	visit_rows(queue, relid, AccessShareLock, list_row, receipt);
}

static int
compare_pointers(const void *a, const void *b)
{
	return ItemPointerCompare((ItemPointer) a, (ItemPointer) b);
}

static void
delete_row_if_listed(void *arg, Relation rel, HeapTuple row)
{
	const QueueReceipt *receipt = arg;

	if (receipt == NULL ||
		bsearch(&row->t_self, receipt->rows.data, receipt->rows.len / sizeof(ItemPointerData),
				sizeof(ItemPointerData), compare_pointers) != NULL)
		simple_heap_delete(rel, &row->t_self);
}

/* Deletes the rows on a receipt, or without one all that a table has. */
void
queue_delete(Oid queue, Oid relid, const QueueReceipt *receipt)
{
	visit_rows(queue, relid, RowExclusiveLock, delete_row_if_listed,
			   unconstify(QueueReceipt *, receipt));
}
