/*
 * logical_capture.c
 *	  One table's share of what a worker decodes, cut at snapshots as the queue is.
 *
 * A change passes through three phases:
 *
 * 1. Decoding.  decoder.c reads WAL, and plugin.c appends each committed change of the table to the
 *    spool "decoded", with the ID of its top transaction.
 * 2. Advancing.  A commit is in WAL before any snapshot sees it, perhaps long before.  So once all
 *    WAL has been decoded after a snapshot was taken, the spool has every change that the snapshot
 *    sees.  resolve.c picks those out by transaction ID, turns them into whole rows, and appends
 *    them to "resolved".  The others stay.  The snapshot becomes the base, with which old rows are
 *    looked up the next time.
 * 3. Reading.  A round advances to its own snapshot, and its monitors read and consume "resolved".
 *
 * The worker also decodes and advances between rounds, so that a slow monitor holds back neither
 * WAL nor dead rows.
 *
 * Writers do nothing for logical capture, and all of this state is the worker's own.  Looking up
 * old rows takes AccessShareLock on a leaf and its index, but only if those are free.  Otherwise
 * the capture stays at its base, and after MAX_STALL_MS it is turned off.
 *
 * While capture is on, these invariants hold:
 *
 * - The decoder's epoch is the one in which capture was turned on, so no commit has been skipped.
 * - "decoded" has exactly the decoded changes that the last snapshot advanced to does not see.  So
 *   each transaction counts once, either in a build or in a round.
 * - "resolved" has only whole rows, and "later" is empty except while advancing.
 * - The row versions that the base sees are kept from VACUUM, by xmin_horizon.c.
 *
 * Whatever would break one of them turns capture off, and the monitors rebuild.
 */
#include "compat.h"

#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "capture/capture_state.h"
#include "capture/decoder.h"
#include "capture/logical_capture.h"
#include "capture/resolve.h"
#include "capture/xmin_horizon.h"
#include "pool/pool.h"

/*
 * No writer wakes the worker, so it polls.  Changes come in bursts, so it looks again soon after
 * a capture has begun or has had a commit, and then ever less often.
 */
#define SHORTEST_POLL_MS 10
#define LONGEST_POLL_MS 100

/* A capture that a lock keeps from advancing holds back vacuums for no longer than this. */
#define MAX_STALL_MS 30000

struct LogicalCapture
{
	MemoryContext context;
	SharedTable *table;
	uint64 epoch; /* the decoder's, when capture was turned on */
	bool needs_changes;
	bool needs_old_rows;

	ChangeSpool decoded;
	ChangeSpool resolved;
	ChangeSpool later; /* empty, except while advancing */
	char *base;		   /* the last snapshot advanced to, serialized, if old rows are needed */
	TransactionId base_xmin;
	TimestampTz committed; /* the first commit that the pool has not been told of, or 0 */
	TimestampTz stalled_since;

	/* The rows gained and lost since the last round in changes that no monitor needed. */
	int64 skipped_added;
	int64 skipped_removed;
};

static List *captures;
static TimestampTz polled_at;
static int poll_ms = SHORTEST_POLL_MS;

LogicalCapture *
logical_capture_create(SharedTable *table)
{
	MemoryContext context =
		AllocSetContextCreate(TopMemoryContext, "cod3 logical capture", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
	LogicalCapture *capture = MemoryContextAlloc(context, sizeof(LogicalCapture));

	*capture = (LogicalCapture){context, table, .decoded = {context}, .resolved = {context},
								.later = {context}};
	if (captures == NIL)
		polled_at = GetCurrentTimestamp();
	captures = lappend(captures, capture);
	MemoryContextSwitchTo(caller);
	return capture;
}

/* Keeps a copy of a snapshot, or with NULL none. */
static void
set_base(LogicalCapture *capture, Snapshot snapshot)
{
	SnapshotData base;

	if (capture->base != NULL)
		pfree(capture->base);
	capture->base = NULL;
	capture->base_xmin = InvalidTransactionId;
	if (snapshot == NULL)
		return;
	base = *snapshot;
	base.xmin = capture->base_xmin = horizon_of_snapshot(snapshot);
	capture->base = MemoryContextAlloc(capture->context, EstimateSnapshotSpace(&base));
	SerializeSnapshot(&base, capture->base);
}

/*
 * Keeps VACUUM from the rows that the bases see.  It must follow each change of a base, in the same
 * transaction.  A base from a past epoch is never read, and needs no rows.
 */
static void
hold_bases(void)
{
	TransactionId xmin = InvalidTransactionId;
	ListCell *cell;

	foreach(cell, captures)
	{
		const LogicalCapture *capture = lfirst(cell);

		if (capture->epoch == decoder_epoch())
			xmin = TransactionIdOlder(xmin, capture->base_xmin);
	}
	horizon_set(xmin);
}

static void
forget_changes(LogicalCapture *capture)
{
	set_base(capture, NULL);
	capture->stalled_since = 0;
	change_spool_clear(&capture->decoded);
	change_spool_clear(&capture->resolved);
	change_spool_clear(&capture->later);
}

void
logical_capture_destroy(LogicalCapture *capture)
{
	captures = list_delete_ptr(captures, capture);
	forget_changes(capture);
	MemoryContextDelete(capture->context);
	if (captures == NIL)
		decoder_stop();
	hold_bases();
}

/* To be called as capture is turned on. */
void
logical_capture_restart(LogicalCapture *capture)
{
	forget_changes(capture);
	capture->epoch = decoder_epoch();
	poll_ms = SHORTEST_POLL_MS;
}

/* Changes matter only once a monitor has been built, and old rows only if WAL lacks them. */
void
logical_capture_set_needs(LogicalCapture *capture, bool changes, bool old_rows)
{
	capture->needs_changes = changes;
	capture->needs_old_rows = old_rows;
}

static bool
is_on(LogicalCapture *capture)
{
	if (capture->epoch != decoder_epoch())
		logical_capture_lose(capture);
	return OidIsValid(pg_atomic_read_u32(&capture->table->token));
}

/* Turns capture off, for the next round to notice. */
void
logical_capture_lose(LogicalCapture *capture)
{
	capture_turn_off(capture->table);
}

/* The captures of some tables that are on.  The token of a logical capture is its table's OID. */
List *
logical_captures_of(const List *relids)
{
	List *found = NIL;
	ListCell *cell;

	foreach(cell, captures)
		if (list_member_oid(relids,
							pg_atomic_read_u32(&((LogicalCapture *) lfirst(cell))->table->token)))
			found = lappend(found, lfirst(cell));
	return found;
}

SharedTable *
logical_capture_table(const LogicalCapture *capture)
{
	return capture->table;
}

void
logical_capture_accept(LogicalCapture *capture, const RowChange *change)
{
	Assert(TransactionIdIsValid(change->xid) && abs(change->copies) == 1);
	if (change_spool_is_too_large(capture->decoded.bytes + capture->resolved.bytes))
		logical_capture_lose(capture);
	else
		change_spool_append(&capture->decoded, change);
}

void
logical_capture_note_commit(LogicalCapture *capture, TimestampTz time)
{
	poll_ms = SHORTEST_POLL_MS;
	if (capture->committed == 0)
		capture->committed = time;
}

static void
keep_if_later(void *arg, const RowChange *change)
{
	LogicalCapture *capture = arg;

	if (XidInMVCCSnapshot(change->xid, GetActiveSnapshot()))
		change_spool_append(&capture->later, change);
	else if (change->copies > 0)
		capture->skipped_added++;
	else
		capture->skipped_removed++;
}

static Resolution
take_visible_changes(LogicalCapture *capture)
{
	Resolution resolution = RESOLVED;

	Assert(capture->epoch == decoder_epoch() && capture->later.bytes == 0);
	if (capture->needs_changes)
		resolution = resolve_changes(&(SnapshotInterval){capture->table, capture->base,
														 GetActiveSnapshot(), &capture->decoded,
														 &capture->resolved, &capture->later});
	else
		change_spool_read(&capture->decoded, keep_if_later, capture);
	if (resolution == RESOLVED)
		change_spool_move(&capture->decoded, &capture->later);
	return resolution;
}

/*
 * Returns false if a lock is not free.  An error could leave changes half moved between the spools,
 * so the token is taken away for as long as they are being moved.
 */
static bool
advance(LogicalCapture *capture)
{
	Resolution resolution = is_on(capture) ? RESOLVED : RESOLUTION_FAILED;
	TimestampTz now = GetCurrentTimestamp();

	Assert(ActiveSnapshotSet());
	if (resolution == RESOLVED && capture->decoded.bytes > 0)
	{
		Oid token = pg_atomic_exchange_u32(&capture->table->token, InvalidOid);

		resolution = take_visible_changes(capture);
		pg_atomic_write_u32(&capture->table->token, token);
	}
	if (resolution == RESOLUTION_BLOCKED)
	{
		if (capture->stalled_since == 0)
			capture->stalled_since = now;
		if (!TimestampDifferenceExceeds(capture->stalled_since, now, MAX_STALL_MS))
			return false;
	}

	capture->stalled_since = 0;
	if (resolution == RESOLVED)
		set_base(capture, capture->needs_old_rows ? GetActiveSnapshot() : NULL);
	else
	{
		logical_capture_lose(capture);
		forget_changes(capture);
	}
	return true;
}

/*
 * Moves on to the active snapshot, after which the decoder has caught up.  Returns false if a lock
 * is not free.
 */
bool
logical_capture_advance(LogicalCapture *capture)
{
	bool advanced = advance(capture);

	if (advanced && capture->decoded.bytes == 0)
		capture->committed = 0;
	hold_bases();
	return advanced;
}

bool
logical_capture_has_changes(const LogicalCapture *capture)
{
	return capture->resolved.bytes > 0 || capture->skipped_added + capture->skipped_removed > 0;
}

typedef struct SpoolReader
{
	ChangeVisitor visit;
	void *arg;
} SpoolReader;

static void
visit_row(void *arg, const RowChange *change)
{
	const SpoolReader *reader = arg;
	HeapTupleData tuple = {.t_len = change->tuple.length,
						   .t_tableOid = change->leaf,
						   .t_data = (HeapTupleHeader) change->tuple.bytes};

	Assert(change->tuple.length > 0);
	reader->visit(reader->arg, change->leaf, &tuple, change->copies);
}

/* Visits the net change since the last logical_capture_consume. */
void
logical_capture_read(LogicalCapture *capture, ChangeVisitor visit, void *arg)
{
	change_spool_read(&capture->resolved, visit_row, &(SpoolReader){visit, arg});
}

/* Adds to two counts the changes that logical_capture_read would not visit. */
void
logical_capture_count_skipped(const LogicalCapture *capture, int64 *added, int64 *removed)
{
	*added += capture->skipped_added;
	*removed += capture->skipped_removed;
}

void
logical_capture_consume(LogicalCapture *capture)
{
	capture->skipped_added = capture->skipped_removed = 0;
	change_spool_clear(&capture->resolved);
}

TimestampTz
logical_captures_due_at(void)
{
	return captures != NIL ? TimestampTzPlusMilliseconds(polled_at, poll_ms) : DT_NOEND;
}

static bool
has_work(void)
{
	ListCell *cell;

	foreach(cell, captures)
		if (((LogicalCapture *) lfirst(cell))->decoded.bytes > 0)
			return true;
	return decoder_has_work();
}

static void
decode_and_advance(void)
{
	ListCell *cell;

	horizon_start_transaction();
	decoder_catch_up();
	PushActiveSnapshot(GetLatestSnapshot());
	decoder_catch_up();
	foreach(cell, captures)
	{
		LogicalCapture *capture = lfirst(cell);
		bool advanced = advance(capture);

		if (capture->committed != 0 &&
			(!advanced || logical_capture_has_changes(capture) || !is_on(capture)))
		{
			pool_mark_dirty(capture->table, capture->committed);
			capture->committed = capture->decoded.bytes > 0 ? polled_at : 0;
		}
	}
	hold_bases();
	PopActiveSnapshot();
	horizon_commit_transaction();
}

/*
 * Decodes new WAL and advances all captures, whatever their monitors are busy with, so that neither
 * WAL nor dead rows are held back for long.  To be called outside a transaction.
 */
void
logical_captures_keep_up(void)
{
	polled_at = GetCurrentTimestamp();
	poll_ms = Min(2 * poll_ms, LONGEST_POLL_MS);
	if (has_work())
		decode_and_advance();
}

/* For when the worker cannot keep up.  WAL that it has not decoded may hold anyone's commits. */
void
logical_captures_fall_behind(void)
{
	ListCell *cell;

	if (!has_work())
		return;
	foreach(cell, captures)
		pool_mark_dirty(((LogicalCapture *) lfirst(cell))->table, polled_at);
	decoder_enforce_limit();
}
