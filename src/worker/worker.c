/*
 * worker.c
 *	  The background worker, which gives each of its tables a round when that is due.
 *
 * A worker serves one database for life, and the tables that the pool hands it.  Each turn of its
 * loop has these phases:
 *
 * 1. Now and then it surveys the database; see survey.c.
 * 2. It decodes new WAL, if it has logical monitors.
 * 3. It runs a round for the tables that are due; see schedule.c and round.c.
 * 4. It withdraws the verdicts of tables whose rounds do not conclude; see verdict_expiry.c.
 * 5. It vacuums the extension's tables, if they have gathered enough garbage.
 * 6. It exits if it has no table left, and otherwise sleeps until something is due.
 *
 * Long work must give way to whoever waits for it.  A monitor's calls poll_monitor.  In a
 * transaction, that gives up the work for any DDL that waits.  During a search it runs phases 2
 * to 5 for the other tables, so rounds can nest.  Decoding cannot be given up, and so locks no
 * user's table; it only calls worker_make_way.  The watchdog cancels what does not poll.
 *
 * Locks.  Between transactions the worker holds only a lock on its database, through which it hears
 * of commands that need the database to themselves; see yield.c.  It only tries the locks on users'
 * tables and definitions, and waits for any other for no longer than its lock_timeout.
 *
 * Invariants:
 * - All work runs under run_guarded, so no error ends the worker or escapes from a nested round.
 * - Rounds begin, and the worker sleeps, only outside a transaction.
 * - A table that is in a round is neither given another nor destroyed.
 */
#include "compat.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/timestamp.h"

#include "capture/capture_poll.h"
#include "capture/concurrent_ddl.h"
#include "capture/xmin_horizon.h"
#include "pool/membership.h"
#include "pool/session.h"
#include "stages/publish_references.h"
#include "store/stored_definition.h"
#include "worker/chore.h"
#include "worker/housekeeping.h"
#include "worker/joint_round.h"
#include "worker/round.h"
#include "worker/schedule.h"
#include "worker/survey.h"
#include "worker/transaction.h"
#include "worker/verdict_expiry.h"
#include "worker/watchdog.h"
#include "worker/yield.h"

/*
 * Long work looks up this often, to report and make way.  A search lets other tables have their
 * rounds only once it has lasted a while, since one of those might be longer still.
 */
#define LOOK_UP_MS 50
#define SHARE_AFTER_MS 200
#define RECHECK_MS 500

PGDLLEXPORT void cod3_worker_main(Datum argument);

static List *tables;			 /* the MonitoredTables */
static TimestampTz looked_up_at; /* by poll_monitor, or as the last round began */

static void poll_monitor(void *arg);

/* Takes a round's tables out of it, all or all but one, and sees to what is next for each. */
static void
release_tables(Round *round, const MonitoredTable *except)
{
	MonitoredTable *table;

	while ((table = round_release_table(round, except)) != NULL)
	{
		schedule_next_round(table, list_length(tables));
		if (table->outcome == ROUND_LAST && pool_release_table(table->shared))
		{
			tables = list_delete_ptr(tables, table);
			monitored_table_destroy(table);
		}
		else if (table->outcome == ROUND_ELSEWHERE)
		{
			SharedTable *shared = table->shared;

			tables = list_delete_ptr(tables, table);
			monitored_table_destroy(table);
			pool_move_joint_table(shared);
		}
	}
}

static void
adopt_new_tables(void)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
	List *owned = pool_own_tables();
	ListCell *cell;

	if (list_length(owned) > list_length(tables))
	{
		foreach(cell, tables)
			owned = list_delete_ptr(owned, ((MonitoredTable *) lfirst(cell))->shared);
		foreach(cell, owned)
			tables = lappend(tables, monitored_table_create(lfirst(cell), poll_monitor));
	}
	list_free(owned);
	MemoryContextSwitchTo(caller);
}

static void
reload_settings(void)
{
	ListCell *cell;

	ConfigReloadPending = false;
	ProcessConfigFile(PGC_SIGHUP);
	references_follow_settings();
	foreach(cell, tables)
		table_follow_settings(lfirst(cell));
}

static bool
is_due(const MonitoredTable *table)
{
	return table->round == NULL && next_round_at(table) <= GetCurrentTimestamp();
}

static void
run_round(void *arg)
{
	looked_up_at = GetCurrentTimestamp();
	round_run(arg);
}

/*
 * Runs a round for one table, and for those later in the list that are due and can share it.  A
 * joint round takes all that it concerns instead, whether or not they are due.
 */
static void
serve_from(int first)
{
	Round round = {0};
	ErrorData *error;

	round_add(&round, list_nth(tables, first));
	round.joint = round_wanted_joint_work(&round);
	for (int i = round.joint != JOINT_NOTHING ? 0 : first + 1; i < list_length(tables); i++)
	{
		MonitoredTable *table = list_nth(tables, i);

		if ((round.joint != JOINT_NOTHING ? table->round == NULL : is_due(table)) &&
			round_has_room_for(&round, table))
			round_add(&round, table);
	}
	error = run_guarded(run_round, &round);
	if (error != NULL)
	{
		round_fail(&round, error);
		FreeErrorData(error);
	}
	release_tables(&round, NULL);
}

/*
 * Gives a round to each table that is due one.  A round may call this again from a long search,
 * so the list can change under it; a table that is missed for that is still due afterwards.
 */
static void
serve_due_tables(void)
{
	Assert(!IsTransactionState());
	if (ConfigReloadPending)
		reload_settings();
	adopt_new_tables();
	for (int i = 0; i < list_length(tables); i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (is_due(list_nth(tables, i)))
			serve_from(i);
	}
}

static void
keep_house(void *arg)
{
	horizon_pass_to_slot();
	watchdog_arm(NULL);
	housekeeping_run();
	watchdog_reset();
	horizon_take_from_slot();
}

static void
decode(void *arg)
{
	logical_captures_keep_up();
}

static void
withdraw(void *arg)
{
	withdraw_expired_verdicts();
}

static void
serve_and_tidy(void)
{
	static Chore decoding = {decode};
	static Chore withdrawal = {withdraw};
	static Chore housekeeping = {keep_house};

	CHECK_FOR_INTERRUPTS();
	if (logical_captures_due_at() <= GetCurrentTimestamp())
		run_chore(&decoding, NULL);
	serve_due_tables();
	joint_round_end_unless_needed(tables);
	run_chore(&withdrawal, NULL);
	if (housekeeping_due_at() <= GetCurrentTimestamp())
		run_chore(&housekeeping, NULL);
}

/* An error on the way may cost the worker its lock on the database, which it sleeps with. */
static void
work_before_sleep(void *arg)
{
	serve_and_tidy();
	worker_make_way();
}

static void
recheck_definition(void *arg)
{
	Monitor *monitor = arg;

	monitor->obsolete =
		!worker_transaction_begin(NULL) || !definition_is_current(monitor->definition);
	worker_transaction_commit();
}

/* Has a monitor been altered or detached?  This looks only now and then. */
static bool
is_obsolete(Monitor *monitor, TimestampTz now)
{
	static Chore recheck = {recheck_definition};
	MemoryContext scratch;
	MemoryContext caller;

	if (!TimestampDifferenceExceeds(monitor->rechecked_at, now, RECHECK_MS))
		return false;
	monitor->rechecked_at = now;
	monitor->obsolete = false;
	scratch = AllocSetContextCreate(CurrentMemoryContext, "cod3 recheck", ALLOCSET_SMALL_SIZES);
	caller = MemoryContextSwitchTo(scratch);
	if (IsTransactionState())
		monitor->obsolete = !definition_is_current(monitor->definition);
	else
		run_chore(&recheck, monitor);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	return monitor->obsolete;
}

static void
give_up(void)
{
	ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE), errmsg("monitor gave up its work"));
}

/*
 * Called throughout a monitor's long work.  Reading and publishing give way to DDL, behind which
 * writers would queue.  A search, which has no transaction, lets the other tables have their
 * rounds. All end if the monitor was altered or detached.  After giving up, the next call looks up
 * at once.
 */
static void
poll_monitor(void *arg)
{
	Monitor *monitor = arg;
	TimestampTz now = GetCurrentTimestamp();
	MonitoredTable *working = NULL;
	ListCell *cell;

	watchdog_note_poll();
	if (!TimestampDifferenceExceeds(looked_up_at, now, LOOK_UP_MS))
		return;
	foreach(cell, tables)
	{
		MonitoredTable *table = lfirst(cell);

		if (table->round != NULL)
			table_show_held_up(table, true, monitor);
		if (list_member_ptr(table->monitors, monitor))
			working = table;
	}
	Assert(working != NULL && working->round != NULL);

	if (IsTransactionState())
	{
		bool costs_rebuild = monitor->layout != NULL && monitor->status.phase != PHASE_SCANNING;

		worker_make_way();
		logical_captures_fall_behind();
		if (own_locks_block_ddl(costs_rebuild ? LOCK_GRACE_MS : 0) ||
			(monitor->layout != NULL && is_obsolete(monitor, now)))
			give_up();
	}
	else if (TimestampDifferenceExceeds(monitor->step_began_at, now, SHARE_AFTER_MS))
	{
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): every monitor has a table */
		release_tables(working->round, working);
		serve_and_tidy();
		if (is_obsolete(monitor, now))
			give_up();
	}
	looked_up_at = GetCurrentTimestamp();
}

static void
sleep_until_due(void)
{
	TimestampTz due = Min(housekeeping_due_at(), logical_captures_due_at());
	TimestampTz now = GetCurrentTimestamp();
	ListCell *cell;

	due = Min(due, TimestampTzPlusMilliseconds(now, POLL_MS));
	foreach(cell, tables)
		due = Min(due, next_round_at(lfirst(cell)));
	if (due <= now)
		return;
	pgstat_report_stat(false);
	pgstat_report_activity(STATE_IDLE, NULL);
	WaitLatch(MyLatch, WL_LATCH_SET | WL_TIMEOUT | WL_EXIT_ON_PM_DEATH,
			  TimestampDifferenceMilliseconds(now, due), PG_WAIT_EXTENSION);
}

void
cod3_worker_main(Datum argument)
{
	Chore serving = {work_before_sleep};
	MemoryContext loop_context;
	Oid database;

	pqsignal(SIGHUP, SignalHandlerForConfigReload);
	pqsignal(SIGTERM, die);
	database = pool_join(argument);
	BackgroundWorkerUnblockSignals();
	if (!OidIsValid(database))
		return;
	session_connect(database);
	yield_start();
	capture_poll_hook = worker_make_way;
	pgstat_report_appname("cod3");
	watchdog_start();

	loop_context = AllocSetContextCreate(TopMemoryContext, "cod3 worker", ALLOCSET_SMALL_SIZES);
	MemoryContextSwitchTo(loop_context);
	for (;;)
	{
		ResetLatch(MyLatch);
		MemoryContextReset(loop_context);
		survey_if_due();
		run_chore(&serving, NULL);
		if (pool_leave_if_idle())
			return;
		sleep_until_due();
	}
}
