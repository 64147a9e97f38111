/*
 * round.c
 *	  Moves some of a worker's tables to one new snapshot, and publishes them together.
 *
 * A round has three phases:
 *
 * 1. Reading.  One transaction takes a snapshot, and goes through the tables in turn.  Each monitor
 *	  gets the captured changes that the snapshot sees, and stages that are new get the rows.
 * 2. Settling.  The monitors do their long work with no transaction open, so that a search holds no
 *	  lock and no snapshot.
 * 3. Publishing.  A second transaction writes what has changed, for all the tables at once.  Only
 *	  after it has committed are waiting readers told.
 *
 * Locks.  A table is locked with AccessShareLock only while it is being read, so DDL on one table
 * never waits for work on another.  So are its partitions: those with changes, or all if a monitor
 * may query the table (capture/layout_cache.c).  Publishing takes the lock on each table's
 * definitions in share mode.  The round only tries these locks.  A table whose lock is not free
 * shows that as its obstacle, and is tried again soon in a round of its own.
 *
 * The snapshot.  A snapshot from before a table was rewritten sees none of its rows, so it is taken
 * after the first table has been locked.  The other tables are locked later, and are read only if
 * their layout is still what it was in their last round.  The snapshot was taken between these two
 * looks at the layout, and so it is as good as one that was taken under the lock.  WAL must be
 * decoded after the snapshot, which may take any time.  So for that the first table too is
 * unlocked, and is then locked and looked at again.
 *
 * Errors.  Each table is read, and later published, in a subtransaction, and an error there fails
 * only that table.  Changes leave the queue as soon as they are read, and are then only in the
 * monitors.  So an error between that and the end of settling discards the table's monitors, while
 * after an error in publishing the next round only publishes again.
 *
 * Slow tables.  Only the first table may have a build to do, or have been slow in its last round.
 * Once reading has taken long, the tables that are left wait for the next round.  Once a search has
 * taken long, the worker takes all other tables out of the round, and they finish in another.
 *
 * Joint rounds.  These are exempt from the rules on slow tables.  They end their reading with the
 * probes of key_probes.c, and publish the references before settling; see joint_round.c.
 *
 * Invariants:
 * - A table is in at most one round, although rounds nest when a search lets others run.
 * - A table that has been read is not read again until it has published, or has failed.
 * - A table's ticket is read before the snapshot is taken.  So whoever took a ticket up to that one
 *	 had committed before the snapshot, and finds those commits in what is published.
 */
#include "compat.h"

#include "access/xact.h"
#include "storage/lock.h"
#include "utils/resowner.h"
#include "utils/snapmgr.h"
#include "utils/timestamp.h"

#include "capture/decoder.h"
#include "pool/shared_status.h"
#include "support/subtransaction.h"
#include "worker/joint_round.h"
#include "worker/key_probes.h"
#include "worker/round.h"
#include "worker/table_reading.h"
#include "worker/transaction.h"

/* Reading that takes this long keeps the answers of other tables waiting for too long. */
#define LONG_READING_MS 200

static bool
last_round_went_wrong(const MonitoredTable *table)
{
	return table->outcome != ROUND_DONE && table->outcome != ROUND_AGAIN;
}

/* May a table that is due join those that the round has so far? */
bool
round_has_room_for(const Round *round, const MonitoredTable *table)
{
	if (round->ntables == 0)
		return true;
	if (round->joint != JOINT_NOTHING)
		return table->phase == TABLE_IDLE && joint_work_concerns(round->joint, table);
	if (round->ntables == MAX_ROUND_TABLES || round->is_retry || last_round_went_wrong(table) ||
		(table->phase == TABLE_IDLE && joint_work_due(table) != JOINT_NOTHING))
		return false;
	return table->phase != TABLE_IDLE ||
		   (table->reading_ms < LONG_READING_MS && table_has_only_changes_to_read(table));
}

void
round_add(Round *round, MonitoredTable *table)
{
	Assert(table->round == NULL && round_has_room_for(round, table));
	round->is_retry |= last_round_went_wrong(table);
	round->tables[round->ntables++] = table;
	table->round = round;

	/* This stands unless it is read.  A table that only finishes its last round needs another. */
	table->outcome = ROUND_AGAIN;
}

/* For a round that has its first table.  One that went wrong tries again by itself. */
JointWork
round_wanted_joint_work(const Round *round)
{
	MonitoredTable *table = round->tables[0];

	Assert(round->ntables == 1);
	return !round->is_retry && table->phase == TABLE_IDLE ? joint_work_due(table) : JOINT_NOTHING;
}

/*
 * Takes out any table but one, or returns NULL if there is no other.  This is for after the round,
 * or for during its settling.  A table that has been read finishes in whichever round it joins
 * next.
 */
MonitoredTable *
round_release_table(Round *round, const MonitoredTable *except)
{
	Assert(round->snapshot == NULL);
	for (int i = round->ntables - 1; i >= 0; i--)
	{
		MonitoredTable *table = round->tables[i];

		if (table == except)
			continue;
		round->tables[i] = round->tables[--round->ntables];
		table->round = NULL;
		table_show_held_up(table, false, NULL);
		if (except != NULL && table->phase != TABLE_IDLE)
			table->outcome = ROUND_AGAIN;
		return table;
	}
	return NULL;
}

/* One table's part of a phase. */
typedef struct TableStep
{
	Round *round;
	MonitoredTable *table;
} TableStep;

/* Runs a step in a subtransaction, so that an error fails only its table. */
static void
try_step(Round *round, MonitoredTable *table, void (*step)(void *arg))
{
	ErrorData *error = subtransaction_try(step, &(TableStep){round, table}, CurrentMemoryContext);

	if (error != NULL)
		table_fail(table, error);
}

/* Returns NULL if the lock is not free.  The first lock of a round gives it its snapshot. */
static Layout *
lock_table(Round *round, MonitoredTable *table)
{
	Layout *layout = layout_cache_lock(table->capture->layouts, table->capture->channel,
									   round->extension.capture_function);

	if (layout == NULL)
		return NULL;
	if (round->snapshot == NULL)
	{
		round->snapshot = RegisterSnapshotOnOwner(GetActiveSnapshot(), TopTransactionResourceOwner);
		round->now = GetCurrentTimestamp();
	}
	PopActiveSnapshot();
	return layout;
}

static void
read_table(void *arg)
{
	Round *round = ((TableStep *) arg)->round;
	MonitoredTable *table = ((TableStep *) arg)->table;
	bool is_first = round->snapshot == NULL;
	const Layout *first_look;
	const Layout *layout;

	if (is_first)
		table_capture_prepare(table->capture);
	layout = first_look = lock_table(round, table);
	if (layout != NULL && table_capture_must_decode(table->capture))
	{
		LockReleaseCurrentOwner(NULL, 0);
		decoder_catch_up();
		layout = lock_table(round, table);
	}

	if (layout == NULL || (round->joint != JOINT_NOTHING && !layout_lock_all(layout)))
		table->outcome = table_blocked(table, OBSTACLE_LOCK);
	else if (is_first ? layouts_are_equal(first_look, layout)
					  : table_capture_has_layout(table->capture, layout))
	{
		PushActiveSnapshot(round->snapshot);
		if (round->joint != JOINT_NOTHING)
			table_begin_joint_round(table);
		table->outcome = table_read(table, layout, round->extension.queue, round->now,
									is_first || round->joint != JOINT_NOTHING);
		if (round->joint != JOINT_NOTHING && table->phase == TABLE_READ)
			table_catch_up(table, layout, round->joint);
		PopActiveSnapshot();
	}

	/* What was only read need not stay locked while the other tables are. */
	if (!TransactionIdIsValid(GetTopTransactionIdIfAny()))
		LockReleaseCurrentOwner(NULL, 0);
}

static void
probe_keys(void *arg)
{
	const Round *round = ((TableStep *) arg)->round;

	table_probe_keys(((TableStep *) arg)->table,
					 &(LevelTables){round->tables, round->ntables, round->snapshot,
									round->extension.capture_function});
	if (!TransactionIdIsValid(GetTopTransactionIdIfAny()))
		LockReleaseCurrentOwner(NULL, 0);
}

/* A transaction that has written keeps its locks, and cannot create a replication slot. */
static bool
can_read_more(const Round *round)
{
	return !TransactionIdIsValid(GetTopTransactionIdIfAny()) &&
		   (round->snapshot == NULL || round->joint != JOINT_NOTHING ||
			!TimestampDifferenceExceeds(round->now, GetCurrentTimestamp(), LONG_READING_MS));
}

static MonitoredTable *
find_table_in_phase(const Round *round, TablePhase phase)
{
	for (int i = 0; i < round->ntables; i++)
		if (round->tables[i]->phase == phase)
			return round->tables[i];
	return NULL;
}

static void
read_tables(Round *round)
{
	bool installed;

	if (find_table_in_phase(round, TABLE_IDLE) == NULL)
		return;
	for (int i = 0; i < round->ntables; i++)
		if (round->tables[i]->phase == TABLE_IDLE)
			table_begin_round(round->tables[i]);

	installed = worker_transaction_begin(&round->extension);
	for (int i = 0; i < round->ntables && can_read_more(round); i++)
	{
		MonitoredTable *table = round->tables[i];
		TimestampTz began_at = GetCurrentTimestamp();

		if (table->phase != TABLE_IDLE)
			continue;
		if (installed)
			try_step(round, table, read_table);
		else
			table->outcome = table_drop_monitors(table);
		table->reading_ms = TimestampDifferenceMilliseconds(began_at, GetCurrentTimestamp());
		pool_show_reading(NULL);
	}
	for (int i = 0; round->joint != JOINT_NOTHING && i < round->ntables; i++)
	{
		if (table_has_keys_to_probe(round->tables[i]))
			try_step(round, round->tables[i], probe_keys);
		pool_show_reading(NULL);
	}
	UnregisterSnapshotFromOwner(round->snapshot, TopTransactionResourceOwner);
	round->snapshot = NULL;
	worker_transaction_commit();
}

/* Tables may leave the round while one of them settles. */
static void
settle_tables(Round *round)
{
	MonitoredTable *table;

	Assert(!IsTransactionState());
	while ((table = find_table_in_phase(round, TABLE_READ)) != NULL)
		table_settle(table);
}

static void
publish_table(void *arg)
{
	MonitoredTable *table = ((TableStep *) arg)->table;

	if (table_publish(table))
		table->phase = TABLE_PUBLISHED;
	else
		table->outcome = table_blocked(table, OBSTACLE_LOCK);
}

/* Publishes for the tables from "first" on, in one transaction.  Returns where it stopped. */
static int
publish_tables(Round *round, int first)
{
	bool installed = false;
	int count = 0;
	int next = first;

	for (; next < round->ntables && count < MAX_ROUND_TABLES; next++)
	{
		MonitoredTable *table = round->tables[next];

		if (table->phase != TABLE_SETTLED)
			continue;
		if (!table_must_publish(table))
		{
			table->phase = TABLE_PUBLISHED;
			continue;
		}
		if (count++ == 0)
			installed = worker_transaction_begin(NULL);
		if (installed)
			try_step(round, table, publish_table);
		else
			table->phase = TABLE_PUBLISHED;
	}
	if (count > 0)
		worker_transaction_commit();
	return next;
}

static void
conclude_tables(Round *round)
{
	MonitoredTable *table;

	if (find_table_in_phase(round, TABLE_PUBLISHED) == NULL)
		return;
	while ((table = find_table_in_phase(round, TABLE_PUBLISHED)) != NULL)
		table_conclude(table);
	ConditionVariableBroadcast(&cod3_shared->round_ended);
}

/* Leaves each table with an outcome.  If this raises an error, round_fail must follow. */
void
round_run(Round *round)
{
	TimestampTz began_at = GetCurrentTimestamp();

	Assert(!IsTransactionState() && round->ntables > 0);
	read_tables(round);
	if (round->joint != JOINT_NOTHING)
		joint_round_publish(round->tables, round->ntables, round->joint, began_at);
	settle_tables(round);
	for (int next = 0; next < round->ntables;)
	{
		next = publish_tables(round, next);
		conclude_tables(round);
	}
}

/* After an error that was no one table's, and that has aborted any transaction. */
void
round_fail(Round *round, ErrorData *error)
{
	round->snapshot = NULL;
	for (int i = 0; i < round->ntables; i++)
		table_fail(round->tables[i], error);
	pool_show_reading(NULL);
}
