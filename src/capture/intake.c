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
}

/* Before the table is locked, and the snapshot taken. */
void
intake_prepare(Intake *intake)
{
	intake->writers = capture_remaining_writers(intake->writers);
	if (intake->tap != NULL)
		decoder_catch_up();
}

static Oid
file_of(Oid relid)
{
	Relation rel = table_open(relid, AccessShareLock);
	Oid file = relation_file_number(rel);

	table_close(rel, NoLock);
	return file;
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
compare_layouts(Intake *intake, const Layout *layout, Oid queue_file)
{
	Intake last = *intake;
	const StringInfoData *fingerprint = &layout->fingerprint;
	bool same_leaves = leaves_are_equal(last.leaves, layout->leaves);
	ListCell *cell;

	intake->queue_file = queue_file;
	intake->reshaped = intake->queue_file != last.queue_file ||
					   fingerprint->len != last.fingerprint.len ||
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

/*
 * Gathers the changes that the layout's snapshot sees, or returns why it cannot.  "followed" tells
 * whether any monitor will read them.
 */
Obstacle
intake_collect(Intake *intake, const Layout *layout, Oid queue, bool followed)
{
	Obstacle obstacle = intake->tap != NULL ? advance_tap(intake, layout, followed) : OBSTACLE_NONE;
	Oid queue_file = intake->tap == NULL ? file_of(queue) : InvalidOid;
	MemoryContext last = intake->layout_context;
	MemoryContext next;
	MemoryContext caller;

	if (obstacle != OBSTACLE_NONE)
		return obstacle;

	next = AllocSetContextCreate(intake->context, "cod3 intake", ALLOCSET_SMALL_SIZES);
	caller = MemoryContextSwitchTo(next);
	intake->queue = queue;
	intake->receipt = (QueueReceipt){0};
	if (intake->tap == NULL)
		queue_list(queue, layout->relid, &intake->receipt);
	compare_layouts(intake, layout, queue_file);
	MemoryContextSwitchTo(caller);
	if (last != NULL)
		MemoryContextDelete(last);
	intake->layout_context = next;

	intake->interrupted = layout->fault == LAYOUT_SOUND &&
						  (intake->receipt.incomplete || !capture_is_on(intake->shared, layout));
	return OBSTACLE_NONE;
}

/*
 * Sees that capture is on for these columns, if it can be.  Returns false if it has only now been
 * turned on, so that this snapshot can build nothing.
 */
bool
intake_secure(Intake *intake, const Layout *layout, const Bitmapset *attnums)
{
	bool whole = !intake->reshaped && !intake->interrupted;
	MemoryContext caller;

	if (layout->fault != LAYOUT_SOUND)
	{
		capture_turn_off(intake->shared);
		return true;
	}
	if (whole && capture_covers(intake->shared, attnums))
		return true;

	if (!whole && intake->tap != NULL)
		tap_restart(intake->tap);
	caller = MemoryContextSwitchTo(intake->context);
	list_free_deep(intake->writers);
	intake->writers = NIL;
	intake->writers = capture_turn_on(intake->shared, layout, intake->queue, attnums);
	MemoryContextSwitchTo(caller);
	return false;
}

bool
intake_has_changes(const Intake *intake)
{
	return intake->new_leaves != NIL || intake->lost_leaves ||
		   (intake->tap != NULL ? tap_has_changes(intake->tap) : intake->receipt.bytes > 0);
}

typedef struct Sieve
{
	const List *new_leaves;
	ChangeVisitor visit;
	void *arg;
} Sieve;

static void
visit_unless_new(void *arg, Oid leaf, HeapTuple tuple, int copies)
{
	const Sieve *sieve = arg;

	if (!list_member_oid(sieve->new_leaves, leaf))
		sieve->visit(sieve->arg, leaf, tuple, copies);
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
intake_read(const Intake *intake, ChangeVisitor visit, void *arg)
{
	Sieve sieve = {intake->new_leaves, visit, arg};
	ListCell *cell;

	if (intake->tap != NULL)
		tap_read(intake->tap, visit_unless_new, &sieve);
	else if (intake->receipt.bytes > 0)
		queue_read(intake->queue, intake->channel.relid, visit_unless_new, &sieve);
	foreach(cell, intake->new_leaves)
		read_leaf(lfirst_oid(cell), visit, arg);
}

/* After the monitors have read the changes or the table. */
void
intake_finish(Intake *intake, const Layout *layout, bool followed)
{
	if (intake->tap == NULL)
		return;
	tap_consume(intake->tap);
	tap_set_needs(intake->tap, followed, layout->keyed);
}

/* The process behind OBSTACLE_WRITERS, or 0. */
pid_t
intake_blocker(const Intake *intake)
{
	return intake->writers != NIL ? capture_first_writer(intake->writers) : decoder_blocker();
}

/* Deletes what the round read from the queue.  If that was rewritten, the next will rebuild. */
void
intake_acknowledge(const Intake *intake, Oid queue)
{
	if (intake->receipt.bytes == 0 || file_of(queue) != intake->queue_file)
		return;
	PushActiveSnapshot(GetLatestSnapshot());
	queue_delete(queue, intake->channel.relid, &intake->receipt);
	PopActiveSnapshot();
}
