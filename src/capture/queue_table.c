/*
 * queue_table.c
 *	  Adds, finds and removes the rows of the table cod3.queue, whatever they hold.
 *
 * The queue is an ordinary unlogged heap, which VACUUM and REINDEX maintain.  But two things
 * that it needs are beyond heap_insert and heap_delete, so this file changes its pages itself.
 *
 * A row is written under a given transaction ID, that of the changes in it.  The writing can then
 * have a subtransaction of its own, which keeps an error such as a full disk from the user, without
 * spending a transaction ID on it or overflowing the backend's cache of subtransactions.
 *
 * A row that the worker has read is marked as never inserted, as a failed speculative insertion is.
 * No other snapshot has a use for it.  If it were deleted instead, any old snapshot, such as
 * pg_dump's, would keep it: each round would step over more dead rows, until they filled the queue.
 *
 * Both are safe only because the table writes no WAL.
 */
#include "compat.h"

#include "access/genam.h"
#include "access/heapam.h"
#include "access/hio.h"
#include "access/relation.h"
#include "access/table.h"
#include "access/visibilitymap.h"
#include "access/xact.h"
#include "catalog/index.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "storage/freespace.h"
#include "storage/lmgr.h"
#include "storage/smgr.h"
#include "utils/resowner.h"
#include "utils/snapmgr.h"

#include "capture/queue_table.h"
#include "settings.h"
#include "support/catalog_scan.h"

#define Anum_queue_source 1
#define Anum_queue_changes 2

/* At least the size of a row's header and of all but its bytes. */
#define ROW_OVERHEAD 64

/* A writer retries for long enough to outlast a vacuum's truncation of the queue, and no longer. */
#define LOCK_ATTEMPTS 100
#define LOCK_RETRY_US 1000

static void
require_unlogged_heap(Relation rel)
{
	if (RelationIsPermanent(rel) || rel->rd_tableam != GetHeapamTableAmRoutine())
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("table \"cod3.queue\" is not an unlogged heap"),
				errhint("Run ALTER TABLE cod3.queue SET UNLOGGED, SET ACCESS METHOD heap."));
}

/*
 * A row may belong to a transaction outside the savepoint in which it is written, and then outlives
 * a rollback to that savepoint.  So must the lock.
 */
static bool
try_to_lock_until_commit(Oid relid)
{
	ResourceOwner owner = CurrentResourceOwner;
	bool locked;

	CurrentResourceOwner = TopTransactionResourceOwner;
	locked = ConditionalLockRelationOid(relid, RowExclusiveLock);
	CurrentResourceOwner = owner;
	return locked;
}

/* Never joins the lock's queue, so a writer can be no part of a deadlock here. */
static Relation
open_for_writer(Oid relid)
{
	for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++)
	{
		if (try_to_lock_until_commit(relid))
			return try_relation_open(relid, NoLock);
		pg_usleep(LOCK_RETRY_US);
	}
	return NULL;
}

/*
 * Returns false if the queue is locked or gone.  It must be closed in either case.  The locks last
 * until the transaction ends, since building an index must wait for whoever has added rows.
 */
bool
queue_table_try_open(QueueTable *table, Oid queue, Oid source)
{
	ListCell *cell;

	*table = (QueueTable){open_for_writer(queue), NIL, source};
	if (table->rel == NULL)
		return false;
	require_unlogged_heap(table->rel);
	foreach(cell, RelationGetIndexList(table->rel))
	{
		Relation index = open_for_writer(lfirst_oid(cell));

		if (index == NULL)
			return false;
		table->indexes = lappend(table->indexes, index);
	}
	return true;
}

/* The lock keeps the rows where they are, and is the caller's to release. */
QueueTable
queue_table_open(Oid queue, Oid source)
{
	QueueTable table = {table_open(queue, RowExclusiveLock), NIL, source};

	require_unlogged_heap(table.rel);
	return table;
}

void
queue_table_close(const QueueTable *table)
{
	ListCell *cell;

	foreach(cell, table->indexes)
		index_close(lfirst(cell), NoLock);
	if (table->rel != NULL)
		table_close(table->rel, NoLock);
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
 * Can the queue take a row without growing past its cap?  The free space map is not told when a
 * page is filled, so what it offers is checked, and then made the insertion's first choice.
 */
bool
queue_table_has_room(const QueueTable *table, Size size)
{
	Relation rel = table->rel;
	BlockNumber nblocks = RelationGetNumberOfBlocks(rel);
	Size needed = size + ROW_OVERHEAD;
	BlockNumber block;
	Size space;

	if ((int64) nblocks * (BLCKSZ / 1024) < cod3_max_queue_size)
		return true;
	block = GetPageWithFreeSpace(rel, needed);
	while (block < nblocks && (space = free_space_in(rel, block)) < needed)
		block = RecordAndGetPageWithFreeSpace(rel, block, space, needed);
	if (block < nblocks)
		RelationSetTargetBlock(rel, block);
	return block < nblocks;
}

/* The buffer is locked, and "map" is pinned if the page is all-visible. */
static void
note_page_changed(Relation rel, Buffer buffer, Buffer map)
{
	Assert(CritSectionCount > 0 && !RelationIsPermanent(rel));
	if (PageIsAllVisible(BufferGetPage(buffer)))
	{
		PageClearAllVisible(BufferGetPage(buffer));
		visibilitymap_clear(rel, BufferGetBlockNumber(buffer), map, VISIBILITYMAP_VALID_BITS);
	}
	MarkBufferDirty(buffer);
}

static HeapTupleHeader
header_of(Buffer buffer, ItemPointer row)
{
	Page page = BufferGetPage(buffer);

	return (HeapTupleHeader) PageGetItem(page,
										 PageGetItemId(page, ItemPointerGetOffsetNumber(row)));
}

/* Forms only our two columns.  Any that someone has added after them then read as missing. */
static HeapTuple
form_row(const QueueTable *table, bytea *bytes)
{
	Datum values[] = {ObjectIdGetDatum(table->source), PointerGetDatum(bytes)};
	TupleDesc descriptor = CreateTemplateTupleDesc(lengthof(values));
	HeapTuple tuple;

	TupleDescCopyEntry(descriptor, Anum_queue_source, RelationGetDescr(table->rel),
					   Anum_queue_source);
	TupleDescCopyEntry(descriptor, Anum_queue_changes, RelationGetDescr(table->rel),
					   Anum_queue_changes);
	tuple = heap_form_tuple(descriptor, values, (bool[]){false, false});
	FreeTupleDesc(descriptor);
	return tuple;
}

/* Adds a row that its own transaction has deleted, and returns its buffer, pinned. */
static Buffer
put_deleted_row(Relation rel, HeapTuple tuple, TransactionId xid)
{
	Buffer map = InvalidBuffer;
	Buffer buffer;

	tuple->t_data->t_infomask &= ~HEAP_XACT_MASK;
	HeapTupleHeaderSetXmin(tuple->t_data, xid);
	HeapTupleHeaderSetXmax(tuple->t_data, xid);
	HeapTupleHeaderSetCmin(tuple->t_data, FirstCommandId);

	buffer = buffer_for_tuple(rel, tuple->t_len, &map);
	START_CRIT_SECTION();
	RelationPutHeapTuple(rel, buffer, tuple, false);
	note_page_changed(rel, buffer, map);
	END_CRIT_SECTION();
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	if (BufferIsValid(map))
		ReleaseBuffer(map);
	return buffer;
}

static bool
is_on_source(Relation index)
{
	return index->rd_index->indnatts == 1 && index->rd_index->indkey.values[0] == Anum_queue_source;
}

static void
index_row(const QueueTable *table, Relation index, ItemPointer row)
{
	if (!is_on_source(index))
		elog(ERROR, "table \"cod3.queue\" has an unexpected index \"%s\"",
			 RelationGetRelationName(index));
	index_insert(index, &(Datum){ObjectIdGetDatum(table->source)}, &(bool){false}, row, table->rel,
				 UNIQUE_CHECK_NO, false, BuildIndexInfo(index));
}

/*
 * Adds a row that becomes visible if and when "xid" commits, and returns where it is.  That must be
 * this transaction, or one of its subtransactions that has not aborted.
 *
 * An error does not roll the row back.  So it stands as deleted until the indexes have it, and is
 * either added whole or not at all.
 */
ItemPointerData
queue_table_insert(const QueueTable *table, TransactionId xid, bytea *bytes)
{
	HeapTuple tuple = form_row(table, bytes);
	ItemPointerData row;
	Buffer buffer;
	ListCell *cell;

	Assert(VARSIZE(bytes) - VARHDRSZ <= QUEUE_ROW_SIZE);
	Assert(TransactionIdIsCurrentTransactionId(xid));
	Assert(CheckRelationLockedByMe(table->rel, RowExclusiveLock, false));
	buffer = put_deleted_row(table->rel, tuple, xid);
	row = tuple->t_self;
	heap_freetuple(tuple);
	pgstat_count_heap_insert(table->rel, 1);
	foreach(cell, table->indexes)
		if (((Relation) lfirst(cell))->rd_index->indisready)
			index_row(table, lfirst(cell), &row);

	LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
	HeapTupleHeaderSetXmax(header_of(buffer, &row), InvalidTransactionId);
	header_of(buffer, &row)->t_infomask |= HEAP_XMAX_INVALID;
	MarkBufferDirty(buffer);
	UnlockReleaseBuffer(buffer);
	return row;
}

/* A REINDEX CONCURRENTLY that is under way, or was cancelled, leaves one that cannot be read. */
static Oid
find_valid_index(Relation rel)
{
	ListCell *cell;

	foreach(cell, RelationGetIndexList(rel))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);
		bool is_usable = index->rd_index->indisvalid && is_on_source(index);

		index_close(index, AccessShareLock);
		if (is_usable)
			return lfirst_oid(cell);
	}
	return InvalidOid;
}

static Datum
bytes_of(const QueueTable *table, HeapTuple tuple)
{
	bool is_null;

	return heap_getattr(tuple, Anum_queue_changes, RelationGetDescr(table->rel), &is_null);
}

void
queue_table_scan(const QueueTable *table, QueueRowVisitor visit, void *arg)
{
	Oid index = find_valid_index(table->rel);
	SysScanDesc scan;
	HeapTuple tuple;

	scan = scan_by_oid(table->rel, index, Anum_queue_source, table->source, GetActiveSnapshot());
	while ((tuple = systable_getnext(scan)) != NULL)
	{
		CHECK_FOR_INTERRUPTS();
		visit(arg, &tuple->t_self, bytes_of(table, tuple));
	}
	systable_endscan(scan);
}

/* Returns the row's buffer, pinned. */
static Buffer
pin_row(const QueueTable *table, ItemPointer row, HeapTuple tuple)
{
	Buffer buffer;

	CHECK_FOR_INTERRUPTS();
	tuple->t_self = *row;
	if (!heap_fetch(table->rel, GetActiveSnapshot(), tuple, &buffer, false))
		elog(ERROR, "row (%u,%u) of table \"cod3.queue\" is missing",
			 ItemPointerGetBlockNumber(row), ItemPointerGetOffsetNumber(row));
	return buffer;
}

/* Appends a row's bytes. */
void
queue_table_fetch(const QueueTable *table, ItemPointer row, StringInfo bytes)
{
	HeapTupleData tuple;
	Buffer buffer = pin_row(table, row, &tuple);
	Datum stored = bytes_of(table, &tuple);
	bytea *value = DatumGetByteaPP(stored);

	appendBinaryStringInfo(bytes, VARDATA_ANY(value), VARSIZE_ANY_EXHDR(value));
	if (PointerGetDatum(value) != stored)
		pfree(value);
	ReleaseBuffer(buffer);
}

/* Removes a row for all snapshots at once, even if this transaction aborts. */
void
queue_table_remove(const QueueTable *table, ItemPointer row)
{
	HeapTupleData tuple;
	Buffer buffer = pin_row(table, row, &tuple);
	Buffer map = InvalidBuffer;

	Assert(CheckRelationLockedByMe(table->rel, RowExclusiveLock, false));

	/* Only release 0.1.0 writes rows with TOAST. */
	if (HeapTupleHasExternal(&tuple))
	{
		ReleaseBuffer(buffer);
		simple_heap_delete(table->rel, row);
		return;
	}

	/* The map's page may have to be read, which must not happen under the buffer's lock. */
	LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
	if (PageIsAllVisible(BufferGetPage(buffer)))
	{
		LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
		visibilitymap_pin(table->rel, BufferGetBlockNumber(buffer), &map);
		LockBuffer(buffer, BUFFER_LOCK_EXCLUSIVE);
	}
	START_CRIT_SECTION();
	/* A frozen row's ID may be older than the table allows in a row that is not frozen. */
	HeapTupleHeaderSetXmin(tuple.t_data, InvalidTransactionId);
	tuple.t_data->t_infomask &= ~HEAP_XMIN_COMMITTED;
	tuple.t_data->t_infomask |= HEAP_XMIN_INVALID;
	note_page_changed(table->rel, buffer, map);
	END_CRIT_SECTION();
	UnlockReleaseBuffer(buffer);
	if (BufferIsValid(map))
		ReleaseBuffer(map);
	pgstat_count_heap_delete(table->rel);
}
