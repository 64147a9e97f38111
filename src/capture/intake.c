/*
 * intake.c
 *	  A table's changes from one round's snapshot to the next, by either kind of capture.
 *
 * Attaching a partition excludes its writers, so each later change to it is captured.  Its rows
 * as the next snapshot sees them can therefore stand for all that happened to it until then.
 */
#include "compat.h"

#include "access/table.h"
#include "access/tableam.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "capture/decoder.h"
#include "capture/intake.h"
#include "capture/switch.h"
#include "pool/pool.h"

Intake *
intake_create(MemoryContext parent, SharedTable *shared)
{
	Intake *intake = MemoryContextAlloc(parent, sizeof(Intake));

	*intake = (Intake){parent, shared, pool_table_channel(shared)};
	if (intake->channel.logical)
		intake->tap = tap_create(shared);
	return intake;
}

/* The rest goes with the parent context. */
void
intake_destroy(Intake *intake)
{
	if (intake->tap != NULL)
		tap_destroy(intake->tap);
	old_table_release(intake->old_table);
}

/* Before the table is locked, and the snapshot taken. */
void
intake_prepare(Intake *intake)
{
	intake->writers = capture_remaining_writers(intake->writers);
	if (intake->tap != NULL)
		decoder_catch_up();
}

static bool
has_leaf(const List *leaves, const Leaf *leaf)
{
	ListCell *cell;

	foreach(cell, leaves)
		if (memcmp(lfirst(cell), leaf, sizeof(Leaf)) == 0)
			return true;
	return false;
}

/* Notes how a layout differs from the last, and remembers it in the last one's place. */
static void
compare_layouts(Intake *intake, const Layout *layout, const QueueBatch *batch)
{
	Intake last = *intake;
	const StringInfoData *fingerprint = &layout->fingerprint;
	bool same_leaves = leaves_are_equal(last.leaves, layout->leaves);
	ListCell *cell;

	intake->batch = *batch;
	intake->reshaped = batch->file != last.batch.file || fingerprint->len != last.fingerprint.len ||
					   memcmp(fingerprint->data, last.fingerprint.data, fingerprint->len) != 0;
	initStringInfo(&intake->fingerprint);
	appendBinaryStringInfo(&intake->fingerprint, fingerprint->data, fingerprint->len);

	intake->leaves = intake->new_leaves = NIL;
	foreach(cell, layout->leaves)
	{
		Leaf *leaf = memcpy(palloc(sizeof(Leaf)), lfirst(cell), sizeof(Leaf));

		intake->leaves = lappend(intake->leaves, leaf);
		if (!same_leaves && !has_leaf(last.leaves, leaf))
			intake->new_leaves = lappend_oid(intake->new_leaves, leaf->relid);
	}
	intake->lost_leaves =
		list_length(intake->leaves) - list_length(intake->new_leaves) < list_length(last.leaves);
}

static Obstacle
advance_tap(Intake *intake, const Layout *layout, bool followed)
{
	if (layout->fault == LAYOUT_SOUND)
		decoder_start();
	if (!decoder_catch_up() && layout->fault == LAYOUT_SOUND)
		return OBSTACLE_WRITERS;
	tap_set_needs(intake->tap, followed, layout->keyed);
	return tap_advance(intake->tap) ? OBSTACLE_NONE : OBSTACLE_LOCK;
}

/* To be called after the snapshot was taken. */
static Loss
find_loss(const Intake *intake, const Layout *layout)
{
	if (layout->fault != LAYOUT_SOUND)
		return LOSS_NONE;
	if (!capture_is_on(intake->shared, layout))
		return intake->shared->loss != LOSS_NONE ? intake->shared->loss : LOSS_INTERRUPTION;
	if (intake->batch.has_gap || !old_table_has_token(intake->old_table, layout->token))
		return LOSS_OTHER_LIBRARY;
	return LOSS_NONE;
}

/*
 * Gathers the changes that the layout's snapshot sees, or returns why it cannot.  "followed" tells
 * whether any monitor will read them.
 */
Obstacle
intake_collect(Intake *intake, const Layout *layout, Oid queue, bool followed)
{
	MemoryContext last = intake->layout_context;
	MemoryContext next;
	MemoryContext caller;
	QueueBatch batch = {queue};
	Obstacle obstacle;

	if (!intake->claimed &&
		!(intake->claimed = old_table_claim(intake->channel, &intake->old_table)))
		return OBSTACLE_BUSY;
	if (intake->tap != NULL && (obstacle = advance_tap(intake, layout, followed)) != OBSTACLE_NONE)
		return obstacle;

	/* Until it is complete, the new context goes with the transaction, as after an error. */
	next = AllocSetContextCreate(CurrentMemoryContext, "cod3 intake", ALLOCSET_SMALL_SIZES);
	caller = MemoryContextSwitchTo(next);
	if (intake->tap == NULL)
		batch = queue_batch_find(queue, layout->relid);
	MemoryContextSetParent(next, intake->context);
	compare_layouts(intake, layout, &batch);
	MemoryContextSwitchTo(caller);
	if (last != NULL)
		MemoryContextDelete(last);
	intake->layout_context = next;
	intake->loss = find_loss(intake, layout);
	return OBSTACLE_NONE;
}

/*
 * Sees that capture is on for just these columns, if it can be.  Returns false if it has only now
 * been turned on for some, so that this snapshot can build nothing.
 */
bool
intake_secure(Intake *intake, const Layout *layout, const Bitmapset *attnums)
{
	bool whole = !intake->reshaped && intake->loss == LOSS_NONE;
	bool covered = whole && capture_covers(intake->shared, attnums);
	MemoryContext caller;

	if (layout->fault != LAYOUT_SOUND)
	{
		capture_turn_off(intake->shared);
		return true;
	}
	capture_set_columns(intake->shared, attnums);
	old_table_set_columns(intake->old_table, intake->shared);
	if (covered)
		return true;

	/* A writer may have turned capture off since find_loss looked, and must not be overruled. */
	if (!whole)
	{
		if (intake->tap != NULL)
			tap_restart(intake->tap);
		capture_turn_on(intake->shared, layout, intake->batch.queue);
		old_table_turn_on(intake->old_table, intake->batch.queue, layout->token);
	}
	pg_memory_barrier();
	caller = MemoryContextSwitchTo(intake->context);
	list_free_deep(intake->writers);
	intake->writers = NIL;
	intake->writers = capture_find_writers(layout);
	MemoryContextSwitchTo(caller);
	return false;
}

bool
intake_has_changes(const Intake *intake)
{
	return intake->new_leaves != NIL || intake->lost_leaves ||
		   (intake->tap != NULL ? tap_has_changes(intake->tap) : intake->batch.bytes > 0);
}

typedef struct Reader
{
	const Intake *intake;
	const Layout *layout;
	ChangeVisitor visit;
	void *arg;
	MemoryContext scratch;
} Reader;

static void
visit_unless_new(void *arg, Oid leaf, HeapTuple tuple, int copies)
{
	const Reader *reader = arg;

	if (list_member_oid(reader->intake->new_leaves, leaf))
		return;
	if (HeapTupleHasExternal(tuple) && list_member_oid(reader->layout->members, leaf))
	{
		MemoryContext caller = MemoryContextSwitchTo(reader->scratch);

		MemoryContextReset(reader->scratch);
		tuple = queue_batch_restore(&reader->intake->batch, leaf, tuple);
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

/* Visits the changes, but for the loss of the rows of leaves that have gone. */
void
intake_read(const Intake *intake, const Layout *layout, ChangeVisitor visit, void *arg)
{
	Reader reader = {
		intake, layout, visit, arg,
		AllocSetContextCreate(CurrentMemoryContext, "cod3 change", ALLOCSET_DEFAULT_SIZES)};
	ListCell *cell;

	if (intake->tap != NULL)
		tap_read(intake->tap, visit_unless_new, &reader);
	else
		queue_batch_read(&intake->batch, visit_unless_new, &reader);
	MemoryContextDelete(reader.scratch);
	foreach(cell, intake->new_leaves)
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
intake_count(const Intake *intake, ChangeCounts *counts)
{
	int64 before = counts->added + counts->removed;

	if (intake->tap != NULL)
		tap_read(intake->tap, count_change, counts);
	else
		queue_batch_read(&intake->batch, count_change, counts);
	counts->added += list_length(intake->new_leaves);
	counts->lost_leaves |= intake->lost_leaves;
	counts->has_others |= intake->loss != LOSS_NONE ||
						  (intake_has_changes(intake) && counts->added + counts->removed == before);
}

/* Forgets the changes, once the monitors have read them. */
void
intake_consume(Intake *intake)
{
	if (intake->tap != NULL)
		tap_consume(intake->tap);
	else
		queue_batch_remove(&intake->batch);
}

/* After the builds.  "followed" tells whether any monitor will read the next changes. */
void
intake_finish(Intake *intake, const Layout *layout, bool followed)
{
	if (intake->tap != NULL)
		tap_set_needs(intake->tap, followed, layout->keyed);
}

/* The process behind OBSTACLE_WRITERS, or 0. */
pid_t
intake_blocker(const Intake *intake)
{
	return intake->writers != NIL ? capture_first_writer(intake->writers) : decoder_blocker();
}
