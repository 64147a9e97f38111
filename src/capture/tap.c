/*
 * tap.c
 *	  One table's share of what a worker decodes, cut at snapshots as the queue is.
 *
 * A commit is in WAL before any snapshot sees it, perhaps long before.  So once all WAL has been
 * decoded after a snapshot was taken, the tap has every change that it sees, and tells those from
 * the rest by transaction ID.  Advancing to that snapshot moves them to "resolved", where they
 * wait for a round.  Each transaction thus counts exactly once, in a build or in a round.
 */
#include "compat.h"

#include "pgstat.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "capture/decoder.h"
#include "capture/horizon.h"
#include "capture/resolve.h"
#include "capture/switch.h"
#include "capture/tap.h"
#include "pool/pool.h"

/* No writer wakes the worker, so it looks at WAL this often. */
#define LOOK_MS 100

/* A tap that a lock keeps from advancing holds back vacuums for no longer than this. */
#define MAX_STALL_MS 30000

struct Tap
{
	MemoryContext context;
	SharedTable *table;
	uint64 epoch; /* the decoder's, when capture was turned on */
	bool needs_changes;
	bool needs_old_rows;

	Backlog decoded;
	Backlog resolved;
	Backlog later; /* empty, but while advancing */
	char *base;	   /* the last snapshot advanced to, serialized, if old rows are needed */
	TransactionId base_xmin;
	TimestampTz committed; /* the first commit that the pool has not been told of, or 0 */
	TimestampTz stalled_since;
	bool skipped; /* have changes been passed over since the last round? */
};

static List *taps;
static TimestampTz looked_at;

Tap *
tap_create(SharedTable *table)
{
	MemoryContext context =
		AllocSetContextCreate(TopMemoryContext, "cod3 tap", ALLOCSET_SMALL_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
	Tap *tap = MemoryContextAlloc(context, sizeof(Tap));

	*tap = (Tap){context, table, .decoded = {context}, .resolved = {context}, .later = {context}};
	if (taps == NIL)
	{
		looked_at = GetCurrentTimestamp();
		pool_show_decoded(looked_at);
	}
	taps = lappend(taps, tap);
	MemoryContextSwitchTo(caller);
	return tap;
}

/* Keeps a copy of a snapshot, or with NULL none. */
static void
set_base(Tap *tap, Snapshot snapshot)
{
	SnapshotData base;

	if (tap->base != NULL)
		pfree(tap->base);
	tap->base = NULL;
	tap->base_xmin = InvalidTransactionId;
	if (snapshot == NULL)
		return;
	base = *snapshot;
	base.xmin = tap->base_xmin = horizon_of_snapshot(snapshot);
	tap->base = MemoryContextAlloc(tap->context, EstimateSnapshotSpace(&base));
	SerializeSnapshot(&base, tap->base);
}

/* Must follow each change of a base, in its transaction.  One of a past epoch is never read. */
static void
hold_bases(void)
{
	TransactionId xmin = InvalidTransactionId;
	ListCell *cell;

	foreach(cell, taps)
	{
		const Tap *tap = lfirst(cell);

		if (tap->epoch == decoder_epoch())
			xmin = TransactionIdOlder(xmin, tap->base_xmin);
	}
	horizon_set(xmin);
}

static void
forget_changes(Tap *tap)
{
	set_base(tap, NULL);
	tap->stalled_since = 0;
	backlog_clear(&tap->decoded);
	backlog_clear(&tap->resolved);
	backlog_clear(&tap->later);
}

void
tap_destroy(Tap *tap)
{
	taps = list_delete_ptr(taps, tap);
	forget_changes(tap);
	MemoryContextDelete(tap->context);
	if (taps == NIL)
	{
		decoder_stop();
		pool_show_decoded(0);
	}
	hold_bases();
}

/* To be called as capture is turned on. */
void
tap_restart(Tap *tap)
{
	forget_changes(tap);
	tap->epoch = decoder_epoch();
}

/* Changes matter only while a monitor is built, and old rows only if WAL lacks them. */
void
tap_set_needs(Tap *tap, bool changes, bool old_rows)
{
	tap->needs_changes = changes;
	tap->needs_old_rows = old_rows;
}

static bool
is_on(Tap *tap)
{
	if (tap->epoch != decoder_epoch())
		tap_lose(tap);
	return OidIsValid(pg_atomic_read_u32(&tap->table->token));
}

/* Turns capture off, for the next round to notice. */
void
tap_lose(Tap *tap)
{
	capture_turn_off(tap->table);
}

/* The taps that are on, of some tables. */
List *
taps_of(const List *relids)
{
	List *found = NIL;
	ListCell *cell;

	foreach(cell, taps)
		if (list_member_oid(relids, pg_atomic_read_u32(&((Tap *) lfirst(cell))->table->token)))
			found = lappend(found, lfirst(cell));
	return found;
}

SharedTable *
tap_table(const Tap *tap)
{
	return tap->table;
}

void
tap_accept(Tap *tap, const RowChange *change)
{
	if (backlog_is_too_large(tap->decoded.bytes + tap->resolved.bytes))
		tap_lose(tap);
	else
		backlog_append(&tap->decoded, change);
}

void
tap_note_commit(Tap *tap, TimestampTz time)
{
	if (tap->committed == 0)
		tap->committed = time;
}

static void
keep_if_later(void *arg, const RowChange *change)
{
	Tap *tap = arg;

	if (XidInMVCCSnapshot(change->xid, GetActiveSnapshot()))
		backlog_append(&tap->later, change);
	else
		tap->skipped = true;
}

static Resolution
take_visible_changes(Tap *tap)
{
	Resolution resolution = RESOLVED;

	if (tap->needs_changes)
		resolution = resolve_changes(&(Span){tap->table, tap->base, GetActiveSnapshot(),
											 &tap->decoded, &tap->resolved, &tap->later});
	else
		backlog_read(&tap->decoded, keep_if_later, tap);
	if (resolution == RESOLVED)
	{
		backlog_clear(&tap->decoded);
		tap->decoded = tap->later;
		tap->later = (Backlog){tap->context};
	}
	return resolution;
}

/* An error leaves the backlogs in disorder, and capture off. */
static bool
advance(Tap *tap)
{
	Resolution resolution = is_on(tap) ? RESOLVED : RESOLUTION_FAILED;
	TimestampTz now = GetCurrentTimestamp();

	if (resolution == RESOLVED && tap->decoded.bytes > 0)
	{
		Oid token = pg_atomic_exchange_u32(&tap->table->token, InvalidOid);

		resolution = take_visible_changes(tap);
		pg_atomic_write_u32(&tap->table->token, token);
	}
	if (resolution == RESOLUTION_BLOCKED)
	{
		if (tap->stalled_since == 0)
			tap->stalled_since = now;
		if (!TimestampDifferenceExceeds(tap->stalled_since, now, MAX_STALL_MS))
			return false;
	}

	tap->stalled_since = 0;
	if (resolution == RESOLVED)
		set_base(tap, tap->needs_old_rows ? GetActiveSnapshot() : NULL);
	else
	{
		tap_lose(tap);
		forget_changes(tap);
	}
	return true;
}

/*
 * Moves on to the active snapshot, after which the decoder has caught up.  Returns false if a lock
 * is not free.
 */
bool
tap_advance(Tap *tap)
{
	bool advanced = advance(tap);

	if (advanced && tap->decoded.bytes == 0)
		tap->committed = 0;
	hold_bases();
	return advanced;
}

bool
tap_has_changes(const Tap *tap)
{
	return tap->resolved.bytes > 0 || tap->skipped;
}

typedef struct Reader
{
	ChangeVisitor visit;
	void *arg;
} Reader;

static void
visit_row(void *arg, const RowChange *change)
{
	const Reader *reader = arg;
	HeapTupleData tuple = {.t_len = change->tuple.length,
						   .t_tableOid = change->leaf,
						   .t_data = (HeapTupleHeader) change->tuple.bytes};

	reader->visit(reader->arg, change->leaf, &tuple, change->copies);
}

/* Visits the net change since the last tap_consume. */
void
tap_read(Tap *tap, ChangeVisitor visit, void *arg)
{
	backlog_read(&tap->resolved, visit_row, &(Reader){visit, arg});
}

void
tap_consume(Tap *tap)
{
	tap->skipped = false;
	backlog_clear(&tap->resolved);
}

TimestampTz
taps_due_at(void)
{
	return taps != NIL ? TimestampTzPlusMilliseconds(looked_at, LOOK_MS) : DT_NOEND;
}

static bool
has_work(void)
{
	ListCell *cell;

	foreach(cell, taps)
		if (((Tap *) lfirst(cell))->decoded.bytes > 0)
			return true;
	return decoder_has_work();
}

static void
decode_and_advance(void)
{
	ListCell *cell;

	pgstat_report_activity(STATE_RUNNING, "cod3: decoding WAL");
	horizon_start_transaction();
	decoder_catch_up();
	PushActiveSnapshot(GetLatestSnapshot());
	decoder_catch_up();
	foreach(cell, taps)
	{
		Tap *tap = lfirst(cell);
		bool advanced = advance(tap);

		if (tap->committed != 0 && (!advanced || tap_has_changes(tap) || !is_on(tap)))
		{
			pool_mark_dirty(tap->table, tap->committed);
			tap->committed = tap->decoded.bytes > 0 ? looked_at : 0;
		}
	}
	hold_bases();
	PopActiveSnapshot();
	horizon_commit_transaction();
}

/*
 * Decodes new WAL and advances all taps, whatever their monitors are busy with, so that neither
 * WAL nor dead rows are held back for long.  To be called outside a transaction.
 */
void
taps_keep_up(void)
{
	looked_at = GetCurrentTimestamp();
	if (has_work())
		decode_and_advance();
	pool_show_decoded(looked_at);
}

/* For when the worker cannot keep up.  WAL that it has not decoded may hold anyone's commits. */
void
taps_fall_behind(void)
{
	ListCell *cell;

	if (!has_work())
	{
		pool_show_decoded(GetCurrentTimestamp());
		return;
	}
	foreach(cell, taps)
		pool_mark_dirty(((Tap *) lfirst(cell))->table, looked_at);
	decoder_enforce_limit();
}
