/*
 * table_capture.c
 *	  A table's changes from one round's snapshot to the next, by either kind of capture.
 *
 * This is what a round sees of capture.  With triggers, changes come through the queue (trigger.c,
 * queue.h).  With logical capture they come from WAL (logical_capture.c).  A round calls:
 *
 * 1. table_capture_prepare, for the first of its tables, before it takes its snapshot.
 * 2. decoder_catch_up, after the snapshot and with no table locked, if table_capture_must_decode.
 * 3. table_capture_collect, with the table locked.  This gathers the changes that the snapshot
 *    sees, locks their partitions, compares the layout with the last round's, and finds out whether
 *    any change was lost.
 * 4. table_capture_ensure_on, which turns capture on if it is not (capture_state.c).
 * 5. table_capture_read for each monitor, and then table_capture_consume.
 * 6. table_capture_finish, once the builds are done.
 *
 * Unless collecting reports a loss, a new shape or lost leaves, the rows at the last snapshot plus
 * the changes that are read are exactly the rows at this snapshot.
 *
 * Attaching a partition excludes its writers, so each later change to it is captured.  Its rows as
 * the next snapshot sees them can therefore stand for all that happened to it until then.
 */
#include "compat.h"

#include "access/table.h"
#include "access/tableam.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "capture/capture_state.h"
#include "capture/decoder.h"
#include "capture/table_capture.h"
#include "pool/pool.h"

TableCapture *
table_capture_create(MemoryContext parent, SharedTable *shared)
{
	TableCapture *capture = MemoryContextAlloc(parent, sizeof(TableCapture));

	*capture = (TableCapture){parent, shared, pool_table_channel(shared)};
	capture->layouts = layout_cache_create(parent);
	if (capture->channel.logical)
		capture->logical = logical_capture_create(shared);
	return capture;
}

/* Its memory is freed with the parent context. */
void
table_capture_destroy(TableCapture *capture)
{
	if (capture->logical != NULL)
		logical_capture_destroy(capture->logical);
	old_table_release(capture->old_table);
}

/* Before the table is locked, and the snapshot taken. */
void
table_capture_prepare(TableCapture *capture)
{
	capture->writers = capture_remaining_writers(capture->writers);
}

/* After the snapshot is taken: must decoder_catch_up run before its changes are collected? */
bool
table_capture_must_decode(const TableCapture *capture)
{
	return capture->logical != NULL && decoder_has_work();
}

static bool
has_leaf(const StringInfoData *leaves, const Leaf *leaf)
{
	for (int offset = 0; offset < leaves->len; offset += sizeof(Leaf))
		if (memcmp(leaves->data + offset, leaf, sizeof(Leaf)) == 0)
			return true;
	return false;
}

/* Is a layout the same as the one that changes were last collected with? */
bool
table_capture_has_layout(const TableCapture *capture, const Layout *layout)
{
	return bytes_are_equal(&capture->fingerprint, &layout->fingerprint) &&
		   bytes_are_equal(&capture->leaves, &layout->leaves);
}

/* Notes how a layout differs from the last, and remembers it in the last one's place. */
static void
compare_layouts(TableCapture *capture, const Layout *layout, const QueueBatch *batch)
{
	TableCapture last = *capture;
	int nkept = 0;

	capture->batch = *batch;
	capture->reshaped =
		batch->file != last.batch.file || !bytes_are_equal(&last.fingerprint, &layout->fingerprint);
	capture->fingerprint = bytes_copy(&layout->fingerprint);
	capture->leaves = bytes_copy(&layout->leaves);
	capture->new_leaves = NIL;
	capture->lost_leaves = false;
	if (bytes_are_equal(&last.leaves, &layout->leaves))
		return;

	for (int offset = 0; offset < layout->leaves.len; offset += sizeof(Leaf))
	{
		const Leaf *leaf = (const Leaf *) (layout->leaves.data + offset);

		if (has_leaf(&last.leaves, leaf))
			nkept++;
		else
			capture->new_leaves = lappend_oid(capture->new_leaves, leaf->relid);
	}
	capture->lost_leaves = nkept < last.leaves.len / (int) sizeof(Leaf);
}

static void
read_captured(const TableCapture *capture, const QueueBatch *batch, ChangeVisitor visit, void *arg)
{
	if (capture->logical != NULL)
		logical_capture_read(capture->logical, visit, arg);
	else
		queue_batch_read(batch, visit, arg);
}

/* Where a round's changes are. */
typedef struct ChangedLeaves
{
	List *relids; /* with repeats */
	int most;	  /* past this many, it is cheaper to lock all */
	bool has_removal;
} ChangedLeaves;

static void
note_leaf(void *arg, Oid leaf, HeapTuple tuple, int copies)
{
	ChangedLeaves *changed = arg;

	changed->has_removal |= copies < 0;
	if (changed->relids == NIL ||
		(llast_oid(changed->relids) != leaf && list_length(changed->relids) <= changed->most))
		changed->relids = lappend_oid(changed->relids, leaf);
}

/*
 * Locks the partitions that reading the changes will need.  That must be settled before any monitor
 * has changed, since giving way afterwards would cost a rebuild.  Logical capture has by now locked
 * and read some itself.  If one of those was emptied first, its updates have come to nothing.
 */
static bool
lock_for_changes(const TableCapture *capture, const Layout *layout, const QueueBatch *batch,
				 ChangeUse use)
{
	ChangedLeaves changed = {.most = list_length(layout->members)};

	if (layout_is_all_locked(layout))
		return true;
	if (!table_capture_has_layout(capture, layout))
		return layout_lock_all(layout);
	read_captured(capture, batch, note_leaf, &changed);
	if (list_length(changed.relids) > changed.most ||
		(changed.has_removal && use.queries_on_removal))
		return layout_lock_all(layout);
	return layout_lock_members(layout, changed.relids);
}

static Obstacle
advance_logical(TableCapture *capture, const Layout *layout, bool followed)
{
	if (layout->problem == PROBLEM_NONE)
		decoder_start();
	if (!decoder_is_consistent() && layout->problem == PROBLEM_NONE)
		return OBSTACLE_WRITERS;
	logical_capture_set_needs(capture->logical, followed, layout->keyed);
	return logical_capture_advance(capture->logical) ? OBSTACLE_NONE : OBSTACLE_LOCK;
}

/* To be called after the snapshot was taken. */
static Loss
find_loss(const TableCapture *capture, const Layout *layout)
{
	if (layout->problem != PROBLEM_NONE)
		return LOSS_NONE;
	if (!capture_is_on(capture->shared, layout))
		return capture->shared->loss != LOSS_NONE ? capture->shared->loss : LOSS_INTERRUPTION;
	if (capture->batch.has_gap || !old_table_has_token(capture->old_table, layout->token))
		return LOSS_OTHER_LIBRARY;
	return LOSS_NONE;
}

/* Gathers the changes that the layout's snapshot sees, or returns why it cannot. */
Obstacle
table_capture_collect(TableCapture *capture, const Layout *layout, Oid queue, ChangeUse use)
{
	MemoryContext last = capture->layout_context;
	MemoryContext next;
	MemoryContext caller;
	QueueBatch batch = {queue};
	Obstacle obstacle;

	Assert(ActiveSnapshotSet() && layout->relid == capture->channel.relid);
	if (!capture->claimed &&
		!(capture->claimed = old_table_claim(capture->channel, &capture->old_table)))
		return OBSTACLE_BUSY;
	if (capture->logical != NULL &&
		(obstacle = advance_logical(capture, layout, use.followed)) != OBSTACLE_NONE)
		return obstacle;

	/* Until it is complete, the new context goes with the transaction, as after an error. */
	next = AllocSetContextCreate(CurrentMemoryContext, "cod3 capture", ALLOCSET_SMALL_SIZES);
	caller = MemoryContextSwitchTo(next);
	if (capture->logical == NULL)
		batch = queue_batch_find(queue, layout->relid);
	MemoryContextSwitchTo(caller);
	if (!lock_for_changes(capture, layout, &batch, use))
		return OBSTACLE_LOCK;

	MemoryContextSetParent(next, capture->context);
	MemoryContextSwitchTo(next);
	compare_layouts(capture, layout, &batch);
	MemoryContextSwitchTo(caller);
	if (last != NULL)
		MemoryContextDelete(last);
	capture->layout_context = next;
	capture->loss = find_loss(capture, layout);

	/*
	 * DROP INDEX CONCURRENTLY takes a replica identity under a weak lock, so the relation cache may
	 * have told of one that the marks knew to be gone.  The next update is then lost.
	 */
	if (capture->loss != LOSS_NONE && layout_lock_all(layout))
		layout_cache_forget(capture->layouts);
	return OBSTACLE_NONE;
}

/*
 * Sees that capture is on for just these columns, if it can be.  Returns false if it has only now
 * been turned on for some, so that this snapshot can build nothing.
 */
bool
table_capture_ensure_on(TableCapture *capture, const Layout *layout, const Bitmapset *attnums)
{
	bool whole = !capture->reshaped && capture->loss == LOSS_NONE;
	bool covered = whole && capture_covers(capture->shared, attnums);
	MemoryContext caller;

	if (layout->problem != PROBLEM_NONE)
	{
		capture_turn_off(capture->shared);
		return true;
	}
	capture_set_columns(capture->shared, attnums);
	old_table_set_columns(capture->old_table, capture->shared);
	if (covered)
		return true;

	/* A writer may have turned capture off since find_loss looked, and must not be overruled. */
	if (!whole)
	{
		if (capture->logical != NULL)
			logical_capture_restart(capture->logical);
		capture_turn_on(capture->shared, layout, capture->batch.queue);
		old_table_turn_on(capture->old_table, capture->batch.queue, layout->token);
	}
	pg_memory_barrier();
	caller = MemoryContextSwitchTo(capture->context);
	list_free_deep(capture->writers);
	capture->writers = NIL;
	capture->writers = capture_find_writers(layout);
	MemoryContextSwitchTo(caller);
	return false;
}

bool
table_capture_has_changes(const TableCapture *capture)
{
	return capture->new_leaves != NIL || capture->lost_leaves ||
		   (capture->logical != NULL ? logical_capture_has_changes(capture->logical)
									 : capture->batch.bytes > 0);
}

typedef struct ChangeReader
{
	const TableCapture *capture;
	const Layout *layout;
	ChangeVisitor visit;
	void *arg;
	MemoryContext scratch;
} ChangeReader;

static void
visit_unless_new(void *arg, Oid leaf, HeapTuple tuple, int copies)
{
	const ChangeReader *reader = arg;

	if (list_member_oid(reader->capture->new_leaves, leaf))
		return;
	if (HeapTupleHasExternal(tuple) && list_member_oid(reader->layout->members, leaf))
	{
		MemoryContext caller = MemoryContextSwitchTo(reader->scratch);

		MemoryContextReset(reader->scratch);
		tuple = queue_batch_restore(&reader->capture->batch, leaf, tuple);
		MemoryContextSwitchTo(caller);
	}
	reader->visit(reader->arg, leaf, tuple, copies);
}

static void
read_leaf(Oid relid, ChangeVisitor visit, void *arg)
{
	Relation leaf = table_open(relid, NoLock);
	TupleTableSlot *slot = table_slot_create(leaf, NULL);
	TableScanDesc scan = table_beginscan(leaf, GetActiveSnapshot(), 0, NULL);

	while (table_scan_getnextslot(scan, ForwardScanDirection, slot))
	{
		bool is_copy;
		HeapTuple tuple = ExecFetchSlotHeapTuple(slot, false, &is_copy);

		visit(arg, relid, tuple, 1);
		if (is_copy)
			heap_freetuple(tuple);
	}
	table_endscan(scan);
	ExecDropSingleTupleTableSlot(slot);
	table_close(leaf, NoLock);
}

/* Visits the changes.  The rows of leaves that have gone cannot be read, and are not among them. */
void
table_capture_read(const TableCapture *capture, const Layout *layout, ChangeVisitor visit,
				   void *arg)
{
	ChangeReader reader = {
		capture, layout, visit, arg,
		AllocSetContextCreate(CurrentMemoryContext, "cod3 change", ALLOCSET_DEFAULT_SIZES)};
	ListCell *cell;

	read_captured(capture, &capture->batch, visit_unless_new, &reader);
	MemoryContextDelete(reader.scratch);
	foreach(cell, capture->new_leaves)
		read_leaf(lfirst_oid(cell), visit, arg);
}

static void
count_change(void *arg, Oid leaf, HeapTuple tuple, int copies)
{
	ChangeCounts *counts = arg;

	if (copies > 0)
		counts->added++;
	else
		counts->removed++;
}

/* Adds to some counts, without reading any table. */
void
table_capture_count(const TableCapture *capture, ChangeCounts *counts)
{
	int64 before = counts->added + counts->removed;

	read_captured(capture, &capture->batch, count_change, counts);
	if (capture->logical != NULL)
		logical_capture_count_skipped(capture->logical, &counts->added, &counts->removed);
	counts->added += list_length(capture->new_leaves);
	counts->lost_leaves |= capture->lost_leaves;
	counts->has_others |= capture->loss != LOSS_NONE || (table_capture_has_changes(capture) &&
														 counts->added + counts->removed == before);
}

/* Forgets the changes, once the monitors have read them. */
void
table_capture_consume(TableCapture *capture)
{
	if (capture->logical != NULL)
		logical_capture_consume(capture->logical);
	else
		queue_batch_remove(&capture->batch);
}

/* After the builds.  "followed" tells whether any monitor will read the next changes. */
void
table_capture_finish(TableCapture *capture, const Layout *layout, bool followed)
{
	if (capture->logical != NULL)
		logical_capture_set_needs(capture->logical, followed, layout->keyed);
}

/* The process behind OBSTACLE_WRITERS, or 0. */
pid_t
table_capture_blocker(const TableCapture *capture)
{
	return capture->writers != NIL ? capture_first_writer(capture->writers) : decoder_blocker();
}
