/*
 * catalog_marks.c
 *	  Tells quickly whether the catalogs still say the same of some tables.
 *
 * Invalidation messages cannot tell that.  A transaction sends them only after snapshots have begun
 * to see it, and only a lock on each table would wait that out.  Logical decoding may also reset
 * the caches.  So this looks at the catalogs' pages, of which a thousand partitions fill a hundred
 * or two.
 *
 * A page's mark has a digest of the versions of the tables' rows that the first snapshot saw there.
 * To update or delete a row is to write to its page, so any such change that a later snapshot sees
 * shows in a digest.  A new row can be put anywhere.  It matters only in pg_inherits, where it
 * brings a partition, and so all pages of that catalog have marks.
 *
 * The mark also has the page's LSN, and while that stays the same no row need be read.  A command
 * writes to the page before it commits, and so before any snapshot sees its work.  That leaves one
 * race: the write may come before we look, and the commit afterwards, which moves no LSN.  So
 * an LSN is noted only if the snapshot sees the end of each transaction that wrote to one of the
 * rows.  Until then, each look reads the page's rows again.
 */
#include "compat.h"

#include "access/heapam.h"
#include "access/xact.h"
#include "catalog/pg_index.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_trigger.h"
#include "common/hashfn.h"
#include "storage/bufmgr.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

#include "capture/catalog_marks.h"
#include "support/catalog_scan.h"

/* Looking at this many pages costs about as much as reading one table's rows by index. */
#define MAX_PAGES_PER_TABLE 32

/* Where to find the rows about a table. */
typedef struct RowSource
{
	Oid catalog;
	AttrNumber column;
	Oid index; /* InvalidOid if new rows matter, so that all pages are marked */
} RowSource;

static const RowSource tables = {RelationRelationId, Anum_pg_class_oid, ClassOidIndexId};
static const RowSource links = {InheritsRelationId, Anum_pg_inherits_inhparent};
static const RowSource triggers = {TriggerRelationId, Anum_pg_trigger_tgrelid,
								   TriggerRelidNameIndexId};
static const RowSource indexes = {IndexRelationId, Anum_pg_index_indrelid, IndexIndrelidIndexId};

typedef struct PageMark
{
	BlockNumber block;
	uint64 digest;	/* 0 if there are no rows */
	XLogRecPtr lsn; /* or InvalidXLogRecPtr */
} PageMark;

typedef struct MarkedCatalog
{
	const RowSource *source;
	Oid file; /* which changes if the catalog is rewritten */
	PageMark *pages;
	int npages;
} MarkedCatalog;

struct CatalogMarks
{
	Oid *relids; /* sorted */
	int nrelids;
	MarkedCatalog catalogs[3];
};

/* May a later snapshot see more of a transaction than this one does? */
static bool
is_undecided(TransactionId xid)
{
	return TransactionIdIsNormal(xid) && (TransactionIdIsCurrentTransactionId(xid) ||
										  XidInMVCCSnapshot(xid, GetActiveSnapshot()));
}

/* Rows of catalogs seldom have several lockers, so those are not looked up. */
static bool
may_come_or_go(HeapTupleHeader row)
{
	return is_undecided(HeapTupleHeaderGetXmin(row)) ||
		   ((row->t_infomask & HEAP_XMAX_INVALID) == 0 &&
			((row->t_infomask & HEAP_XMAX_IS_MULTI) != 0 ||
			 is_undecided(HeapTupleHeaderGetRawXmax(row))));
}

/* Returns the mark that a locked page has now. */
static PageMark
read_rows(const CatalogMarks *marks, const RowSource *source, Relation rel, Buffer buffer)
{
	Page page = BufferGetPage(buffer);
	OffsetNumber last = PageGetMaxOffsetNumber(page);
	PageMark mark = {BufferGetBlockNumber(buffer), 0, BufferGetLSNAtomic(buffer)};

	for (OffsetNumber offset = FirstOffsetNumber; offset <= last; offset++)
	{
		ItemId item = PageGetItemId(page, offset);
		HeapTupleData row = {.t_len = ItemIdGetLength(item), .t_tableOid = source->catalog};
		bool is_null;
		Oid relid;

		if (!ItemIdIsNormal(item))
			continue;
		row.t_data = (HeapTupleHeader) PageGetItem(page, item);
		ItemPointerSet(&row.t_self, mark.block, offset);
		relid = DatumGetObjectId(heap_getattr(&row, source->column, rel->rd_att, &is_null));
		if (bsearch(&relid, marks->relids, marks->nrelids, sizeof(Oid), oid_cmp) == NULL)
			continue;
		if (HeapTupleSatisfiesVisibility(&row, GetActiveSnapshot(), buffer))
			mark.digest +=
				hash_bytes_uint32_extended(HeapTupleHeaderGetRawXmin(row.t_data), offset);
		if (may_come_or_go(row.t_data))
			mark.lsn = InvalidXLogRecPtr;
	}
	return mark;
}

/* Returns the mark that a page has now, given its last. */
static PageMark
look_at_page(const CatalogMarks *marks, const RowSource *source, Relation rel, PageMark mark)
{
	Buffer buffer = ReadBuffer(rel, mark.block);

	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	if (XLogRecPtrIsInvalid(mark.lsn) || mark.lsn != BufferGetLSNAtomic(buffer))
		mark = read_rows(marks, source, rel, buffer);
	UnlockReleaseBuffer(buffer);
	return mark;
}

static Bitmapset *
find_pages(const CatalogMarks *marks, const RowSource *source, Relation rel)
{
	Bitmapset *blocks = NULL;

	if (!OidIsValid(source->index))
		return bms_add_range(NULL, 0, (int) RelationGetNumberOfBlocks(rel) - 1);
	for (int i = 0; i < marks->nrelids; i++)
	{
		SysScanDesc scan =
			scan_by_oid(rel, source->index, source->column, marks->relids[i], GetActiveSnapshot());
		HeapTuple row;

		while ((row = systable_getnext(scan)) != NULL)
			blocks = bms_add_member(blocks, (int) ItemPointerGetBlockNumber(&row->t_self));
		systable_endscan(scan);
	}
	return blocks;
}

/* The result has no pages if there would be too many. */
static MarkedCatalog
mark_catalog(const CatalogMarks *marks, const RowSource *source, MemoryContext context)
{
	Relation rel = table_open(source->catalog, AccessShareLock);
	MarkedCatalog marked = {source, relation_file_number(rel)};
	const Bitmapset *blocks = find_pages(marks, source, rel);
	int count = bms_num_members(blocks);

	if (count / MAX_PAGES_PER_TABLE <= marks->nrelids)
	{
		marked.pages = MemoryContextAlloc(context, count * sizeof(PageMark));
		for (int block = -1; (block = bms_next_member(blocks, block)) >= 0;)
			marked.pages[marked.npages++] = look_at_page(marks, source, rel, (PageMark){block});
	}
	table_close(rel, AccessShareLock);
	return marked;
}

/*
 * Marks the tables' own rows, the links to their children, and their triggers or with "logical"
 * their indexes.  Returns NULL if that would save nothing.
 */
CatalogMarks *
catalog_marks_create(const List *relids, bool logical, MemoryContext context)
{
	const RowSource *sources[] = {&links, &tables, logical ? &indexes : &triggers};
	CatalogMarks *marks = MemoryContextAlloc(context, sizeof(CatalogMarks));
	ListCell *cell;

	marks->nrelids = list_length(relids);
	marks->relids = MemoryContextAlloc(context, marks->nrelids * sizeof(Oid));
	foreach(cell, relids)
		marks->relids[foreach_current_index(cell)] = lfirst_oid(cell);
	qsort(marks->relids, marks->nrelids, sizeof(Oid), oid_cmp);
	for (size_t i = 0; i < lengthof(sources); i++)
		if ((marks->catalogs[i] = mark_catalog(marks, sources[i], context)).pages == NULL)
			return NULL;
	return marks;
}

/* The pages that a catalog has gained had no rows. */
static void
add_pages(MarkedCatalog *marked, BlockNumber nblocks)
{
	marked->pages = repalloc(marked->pages, nblocks * sizeof(PageMark));
	for (; (BlockNumber) marked->npages < nblocks; marked->npages++)
		marked->pages[marked->npages] = (PageMark){marked->npages};
}

/*
 * The length is read after the snapshot was taken, and so covers each row that it sees.  VACUUM may
 * have cut off empty pages before, but cannot while the catalog is locked.
 */
static bool
catalog_holds(const CatalogMarks *marks, MarkedCatalog *marked)
{
	Relation rel = table_open(marked->source->catalog, AccessShareLock);
	BlockNumber nblocks = RelationGetNumberOfBlocks(rel);
	bool holds = marked->file == relation_file_number(rel);

	if (!OidIsValid(marked->source->index) && nblocks > (BlockNumber) marked->npages)
		add_pages(marked, nblocks);
	for (PageMark *mark = marked->pages; holds && mark < marked->pages + marked->npages; mark++)
	{
		PageMark now = mark->block < nblocks ? look_at_page(marks, marked->source, rel, *mark)
											 : (PageMark){mark->block};

		holds = now.digest == mark->digest;
		if (holds)
			mark->lsn = now.lsn;
	}
	table_close(rel, AccessShareLock);
	return holds;
}

/* Does the snapshot see all the marked rows unchanged, and no new link? */
bool
catalog_marks_hold(CatalogMarks *marks)
{
	for (size_t i = 0; i < lengthof(marks->catalogs); i++)
		if (!catalog_holds(marks, &marks->catalogs[i]))
			return false;
	return true;
}
