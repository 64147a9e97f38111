/*
 * joint_round.c
 *	  Decides when the tables that refer to each other are read together, and what follows.
 *
 * A child row and its parent are written in one transaction, so counts of orphans mean something
 * only between tables that are at the same snapshot.  A database's tables with refs are therefore
 * "joint": one worker has them all (pool.c).  Each still takes its changes in ordinary rounds,
 * which only count.  Now and then a joint round reads them all:
 *
 * 1. Each table takes its changes, and catches up: it judges its schema and identifiers, and reads
 *	  its rows if there is something new to count.  Its monitor is then "level".
 * 2. Before any of them can move on, a transaction of its own publishes the references of each set
 *	  of level tables, and deletes those of every other set; see stages/publish_references.c.
 * 3. The tables settle, publish and conclude as in any round.
 *
 * Judging costs the same for one row as for many.  So it is done at once only for someone who
 * waits for it, and otherwise takes a small share of the worker's time.  A reader of dependencies,
 * history or slides does not, and any round serves that one "alone".
 *
 * Locks.  Step 2 only tries the locks on the tables and their definitions.  A table whose lock is
 * not free is not level, and holds up no set that it is not in.
 *
 * Invariant: a monitor with refs serves a ticket only if its rows have not changed since step 2
 * last dealt with every set that it is in.  So once all tables of a set have served a reader, the
 * set's row either covers that reader's commits or is absent.
 *
 * An ordinary round can therefore serve the reader of a table that has not changed.  But no row
 * tells of a set that is newly asked for, or of a new name.  A reader who may need such a thing
 * counts itself in joint_requests before it takes its ticket, and a round reads that count after
 * the tickets.  So no round serves that ticket without seeing the request.
 *
 * Both ends of a watched foreign key are joint too, and step 2 also judges each such key whose two
 * monitors are level; see stages/key_link.c.  The child serves a reader only once that is done, or
 * the parent's monitor has failed.  An alert cannot wait as long as references may have to, so keys
 * have a schedule of their own.  A round that is only for them leaves out the tables that have
 * none, and all the work on references, which the monitors with refs then still owe.
 */
#include "compat.h"

#include "storage/lmgr.h"
#include "utils/timestamp.h"

#include "pool/membership.h"
#include "stages/key_link.h"
#include "stages/publish_references.h"
#include "stages/reference_stage.h"
#include "store/definition_locks.h"
#include "support/subtransaction.h"
#include "worker/housekeeping.h"
#include "worker/joint_round.h"
#include "worker/transaction.h"
#include "worker/watchdog.h"

/* A pause between joint rounds that nobody waits for is this many times as long as the last one. */
#define PAUSE_PER_ROUND 10
#define LEAST_PAUSE_MS 100

/* An alert cannot wait so long, so this is the longest pause for foreign keys. */
#define ALERT_PAUSE_MS 500

/* New names and constraints announce themselves to nobody, so there is one at least this often. */
#define IDLE_PAUSE_MS 4000

typedef struct Schedule
{
	TimestampTz not_before; /* for a round that follows changes */
	TimestampTz not_after;
} Schedule;

static bool is_running; /* has this worker had a joint round since it last had no such table? */
static Schedule for_references;
static Schedule for_keys;
static uint32 last_error; /* for worker_log_error */

static bool
is_due(const MonitoredTable *table, const Monitor *monitor, const Schedule *schedule, bool owes)
{
	uint32 requested = table->requested | pg_atomic_read_u32(&table->shared->requested);
	TimestampTz now = GetCurrentTimestamp();

	return ((requested & REQUEST_JOINT_ROUND) &&
			!monitor_is_quiet(monitor, pg_atomic_read_u64(&cod3_shared->joint_requests))) ||
		   (TimestampTz) pg_atomic_read_u64(&table->shared->export_until) > now ||
		   now >= (owes ? schedule->not_before : schedule->not_after);
}

/* The most that one of a table's monitors needs now. */
JointWork
joint_work_due(const MonitoredTable *table)
{
	JointWork work = JOINT_NOTHING;
	ListCell *cell;

	foreach(cell, table->monitors)
	{
		const Monitor *monitor = lfirst(cell);

		if (!monitor_is_joint(monitor))
			continue;
		if (monitor->definition->refs &&
			is_due(table, monitor, &for_references, monitor->owes_references))
			return JOINT_ALL;
		if (definition_has_keys(monitor->definition) &&
			is_due(table, monitor, &for_keys, monitor->owes_keys))
			work = JOINT_KEYS;
	}
	return work;
}

/* Has a table a part in that work? */
bool
joint_work_concerns(JointWork work, const MonitoredTable *table)
{
	ListCell *cell;

	foreach(cell, table->monitors)
	{
		const Monitor *monitor = lfirst(cell);

		if (monitor_is_joint(monitor) &&
			(work == JOINT_ALL || definition_has_keys(monitor->definition)))
			return true;
	}
	return false;
}

/* When a table's changes must be judged for the sake of an alert, if it is not polled before. */
TimestampTz
joint_round_wanted_at(const MonitoredTable *table)
{
	ListCell *cell;

	foreach(cell, table->outcome == ROUND_DONE ? table->monitors : NIL)
		if (monitor_is_joint(lfirst(cell)) && ((const Monitor *) lfirst(cell))->owes_keys)
			return for_keys.not_before;
	return DT_NOEND;
}

typedef struct JointStep
{
	MonitoredTable *const *tables;
	int ntables;
	JointWork work;
	ReferenceRound round;
	List *level;	 /* the Monitors */
	List *pipelines; /* theirs */
	Monitor *judge;	 /* the one in whose name the references are judged, or NULL */
	bool is_complete;
} JointStep;

static bool
try_to_lock(Oid relid)
{
	return ConditionalLockRelationOid(relid, AccessShareLock) &&
		   definitions_try_to_lock(relid, ShareLock);
}

static void
add_members(JointStep *step, MonitoredTable *table)
{
	ListCell *cell;

	foreach(cell, table->monitors)
	{
		Monitor *monitor = lfirst(cell);
		ReferenceMember *member;

		if (!monitor->is_level || table->phase != TABLE_READ)
			continue;
		if (!try_to_lock(table->capture->channel.relid))
		{
			monitor->is_level = false;
			table->outcome = table_blocked(table, OBSTACLE_LOCK);
			continue;
		}
		step->level = lappend(step->level, monitor);
		step->pipelines = lappend(step->pipelines, monitor->pipeline);
		if (!monitor->definition->refs || step->work != JOINT_ALL)
			continue;
		member = palloc(sizeof(ReferenceMember));
		*member = (ReferenceMember){monitor->definition, pipeline_kept_table(monitor->pipeline)};
		step->round.members = lappend(step->round.members, member);
		if (table->exported_snapshot != NULL)
			step->round.exported_snapshot = table->exported_snapshot;
	}
}

/* The other monitors of the round are held up by this one. */
static void
show_judging(Monitor *monitor, bool judging)
{
	monitor->status.judging = judging;
	monitor_report(monitor);
}

static void
publish_step(void *arg)
{
	JointStep *step = arg;
	ListCell *cell;

	for (int i = 0; i < step->ntables; i++)
		add_members(step, step->tables[i]);
	foreach(cell, step->level)
	{
		Monitor *monitor = lfirst(cell);

		monitor->awaits_parent = !key_links_judge(monitor->pipeline, step->pipelines);
	}
	if (step->round.members == NIL)
		return;

	/* The work belongs to no one monitor, and gives way as any of them would while it publishes. */
	step->judge = linitial(step->level);
	step->round.budget = budget_for_monitor(CurrentMemoryContext);
	step->round.budget->poll = step->judge->poll;
	step->round.budget->poll_arg = step->judge;
	show_judging(step->judge, true);
	watchdog_arm(NULL);
	step->is_complete = publish_references(&step->round);
	watchdog_disarm();
}

/* The monitors are as good as they were, and so only this step is tried again. */
static void
note_failure(const JointStep *step, ErrorData *error)
{
	worker_log_error(error, &last_error);
	for (int i = 0; i < step->ntables; i++)
		if (step->tables[i]->phase == TABLE_READ)
			table_note_error(step->tables[i], error);
}

static Schedule
schedule_after(int64 pause)
{
	TimestampTz now = GetCurrentTimestamp();

	return (Schedule){TimestampTzPlusMilliseconds(now, Max(LEAST_PAUSE_MS, pause)),
					  TimestampTzPlusMilliseconds(now, Max(IDLE_PAUSE_MS, pause))};
}

static void
schedule(JointWork work, TimestampTz began_at)
{
	int64 pause =
		PAUSE_PER_ROUND * TimestampDifferenceMilliseconds(began_at, GetCurrentTimestamp());

	for_keys = schedule_after(Min(pause, ALERT_PAUSE_MS));
	if (work == JOINT_ALL)
		for_references = schedule_after(pause);
}

/* A parent that is held up has another joint round follow by itself, once it has new rows. */
static void
note_outcome(MonitoredTable *table, Monitor *monitor, const JointStep *step)
{
	monitor->owes_keys = false;
	if (monitor->definition->refs && step->work != JOINT_ALL)
		return;
	monitor->owes_references = monitor->definition->refs && !step->is_complete;
	if (!monitor->awaits_parent)
		monitor->joint_requests = table->joint_requests;
	monitor->has_references = monitor_is_quiet(monitor, table->joint_requests) &&
							  !(monitor->awaits_parent && table->exported_snapshot != NULL);
	if (table->outcome != ROUND_DONE)
		return;
	if (monitor->owes_references)
		table->outcome = ROUND_AGAIN;
	else if ((table->requested & REQUEST_JOINT_ROUND) && !monitor->has_references)
		table->outcome = table_blocked(table, OBSTACLE_LOCK);
}

/* To be called as soon as a joint round has read its tables, outside a transaction. */
void
joint_round_publish(MonitoredTable *const *tables, int ntables, JointWork work,
					TimestampTz began_at)
{
	JointStep step = {tables, ntables, work};
	MemoryContext caller = CurrentMemoryContext;
	ErrorData *error = NULL;

	is_running = true;
	if (worker_transaction_begin(NULL))
		error = subtransaction_try(publish_step, &step, caller);
	if (watchdog_reset() && error != NULL)
		error->sqlerrcode = ERRCODE_LOCK_NOT_AVAILABLE;
	if (step.judge != NULL)
		show_judging(step.judge, false);
	worker_transaction_commit();
	schedule(work, began_at);
	if (error != NULL)
	{
		note_failure(&step, error);
		FreeErrorData(error);
		return;
	}

	last_error = 0;
	references_committed();
	housekeeping_note_garbage(step.round.written);
	for (int i = 0; i < ntables; i++)
	{
		ListCell *cell;

		foreach(cell, tables[i]->monitors)
			if (((const Monitor *) lfirst(cell))->is_level)
				note_outcome(tables[i], lfirst(cell), &step);
	}

	/* The tables must be read for the pairs that are new, and that is part of the same work. */
	if (!step.is_complete && step.round.members != NIL)
		for_references.not_before = DT_NOBEGIN;
}

/*
 * Given all of the worker's tables.  If none is joint, another worker may have the next.
 */
void
joint_round_end_unless_needed(const List *tables)
{
	ListCell *table;
	ListCell *cell;

	if (!is_running)
		return;
	foreach(table, tables)
		foreach(cell, ((const MonitoredTable *) lfirst(table))->monitors)
			if (definition_is_joint(((const Monitor *) lfirst(cell))->definition))
				return;
	pool_release_joint_tables();
	is_running = false;
}
