/*
 * worker.c
 *	  The background worker: decides when each of its tables gets a round.
 */
#include "compat.h"

#include "access/xact.h"
#include "catalog/pg_database.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "postmaster/bgworker.h"
#include "postmaster/interrupt.h"
#include "storage/ipc.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/syscache.h"
#include "utils/timestamp.h"

#include "capture/concurrent_ddl.h"
#include "capture/xmin_horizon.h"
#include "extension.h"
#include "pool/session.h"
#include "pool/shared_status.h"
#include "store/catalog.h"
#include "store/catch_up.h"
#include "store/replication.h"
#include "worker/feed.h"
#include "worker/housekeeping.h"
#include "worker/watchdog.h"
#include "worker/yield.h"

/* Between rounds that nobody waits for, so that small commits are taken in together. */
#define GATHER_MS 10

/* COMMIT PREPARED and DDL wake nobody.  With many tables, each is polled less often. */
#define POLL_MS 500
#define POLL_MS_PER_TABLE 20

/* Other workers may have died, or been refused, and a restore may have brought monitors. */
#define SURVEY_MS 5000

#define MAX_BLOCKED_RETRY_MS 100
#define ERROR_RETRY_MS 1000
#define OVERFLOW_PAUSE_MS 1000

/*
 * Long work looks up this often, to report and make way.  A search lets other tables have their
 * rounds only once it has lasted a while, since one of those might be longer still.
 */
#define LOOK_UP_MS 50
#define SHARE_AFTER_MS 200
#define RECHECK_MS 500

PGDLLEXPORT void cod3_worker_main(Datum argument);

static List *feeds;

static TimestampTz
from_now(int64 milliseconds)
{
	return TimestampTzPlusMilliseconds(GetCurrentTimestamp(), milliseconds);
}

/* Exits if the pool needs the worker's place, or a command needs its database. */
static void
make_way(void)
{
	if (pool_must_give_way())
	{
		pool_ask_for_successor();
		proc_exit(0);
	}
	if (!yield_is_due())
		return;
	if (IsTransactionState())
		yield_database();
	else
	{
		horizon_start_transaction();
		yield_database();
		horizon_commit_transaction();
	}
}

/* Runs something that opens transactions.  Returns NULL, or the error that ended it. */
static ErrorData *
guarded(void (*work)(void *arg), void *arg)
{
	MemoryContext caller = CurrentMemoryContext;
	ErrorData *volatile error = NULL;

	SetCurrentStatementStartTimestamp();
	PG_TRY();
	{
		make_way();
		MemoryContextSwitchTo(caller);
		work(arg);
	}
	PG_CATCH();
	{
		HOLD_INTERRUPTS();
		MemoryContextSwitchTo(caller);
		error = CopyErrorData();
		if (error->sqlerrcode != ERRCODE_LOCK_NOT_AVAILABLE)
			EmitErrorReport();
		LWLockReleaseAll();
		horizon_pass_to_slot();
		AbortOutOfAnyTransaction();
		horizon_take_from_slot();
		FlushErrorState();
		RESUME_INTERRUPTS();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(caller);
	return error;
}

static void
run_round(void *arg)
{
	Feed *feed = arg;

	feed->outcome = feed_round(feed);
}

static void
schedule_next_round(Feed *feed)
{
	int64 wait = Max(POLL_MS, (int64) POLL_MS_PER_TABLE * list_length(feeds));
	int64 pause = GATHER_MS;

	if (feed->outcome == ROUND_BLOCKED)
		wait = pause = Min(MAX_BLOCKED_RETRY_MS, 1 + feed->setbacks * feed->setbacks / 4);
	else if (feed->outcome == ROUND_FAILED)
		wait = pause = ERROR_RETRY_MS;
	else if (feed->outcome == ROUND_OVERFLOW && !feed->requested)
		wait = pause = OVERFLOW_PAUSE_MS;
	else if (feed->outcome != ROUND_DONE)
		wait = pause = 0;
	feed->setbacks =
		feed->outcome == ROUND_BLOCKED ? Min(feed->setbacks + 1, MAX_BLOCKED_RETRY_MS) : 0;
	feed->not_before = from_now(pause);
	feed->not_after = from_now(wait);
}

static void
serve(Feed *feed)
{
	ErrorData *error;

	feed->busy = true;
	error = guarded(run_round, feed);
	feed->busy = false;
	if (error != NULL)
	{
		bool locked_out = error->sqlerrcode == ERRCODE_LOCK_NOT_AVAILABLE;

		feed_recover(feed);
		feed->outcome = locked_out ? ROUND_BLOCKED : ROUND_FAILED;
		if (locked_out)
			pool_set_obstacle(feed->shared, OBSTACLE_LOCK, 0);
		else
			pool_set_error(feed->shared, error->message);
		pool_show_reading(NULL);
		FreeErrorData(error);
	}

	schedule_next_round(feed);
	if (feed->outcome == ROUND_LAST && pool_release_table(feed->shared))
	{
		feeds = list_delete_ptr(feeds, feed);
		feed_destroy(feed);
	}
}

/* A request cannot hurry a round that has yet to publish, since only a new one would answer it. */
static TimestampTz
next_round_at(const Feed *feed)
{
	if (pg_atomic_read_u32(&feed->shared->requested) && !feed->unpublished)
		return DT_NOBEGIN;
	return pg_atomic_read_u64(&feed->shared->dirty_since) != 0 ? feed->not_before : feed->not_after;
}

static void
adopt_new_tables(void)
{
	MemoryContext caller = MemoryContextSwitchTo(TopMemoryContext);
	List *tables = pool_own_tables();
	ListCell *cell;

	if (list_length(tables) > list_length(feeds))
	{
		foreach(cell, feeds)
			tables = list_delete_ptr(tables, ((Feed *) lfirst(cell))->shared);
		foreach(cell, tables)
			feeds = lappend(feeds, feed_create(lfirst(cell)));
	}
	list_free(tables);
	MemoryContextSwitchTo(caller);
}

static void
reload_settings(void)
{
	ListCell *cell;

	ConfigReloadPending = false;
	ProcessConfigFile(PGC_SIGHUP);
	foreach(cell, feeds)
		feed_follow_settings(lfirst(cell));
}

/*
 * Gives a round to each table that is due one.  A round may call this again from a long search,
 * so the list can change under it; a table that is missed for that is still due afterwards.
 */
static void
serve_due_feeds(void)
{
	if (ConfigReloadPending)
		reload_settings();
	adopt_new_tables();
	for (int i = 0; i < list_length(feeds); i++)
	{
		Feed *feed = list_nth(feeds, i);

		CHECK_FOR_INTERRUPTS();
		if (!feed->busy && next_round_at(feed) <= GetCurrentTimestamp())
			serve(feed);
	}
}

static void
keep_house(void *arg)
{
	horizon_pass_to_slot();
	housekeeping_run();
	horizon_take_from_slot();
}

static void
decode(void *arg)
{
	logical_captures_keep_up();
}

static void
serve_and_tidy(void)
{
	CHECK_FOR_INTERRUPTS();
	if (logical_captures_due_at() <= GetCurrentTimestamp())
		guarded(decode, NULL);
	serve_due_feeds();
	if (housekeeping_due_at() <= GetCurrentTimestamp())
		guarded(keep_house, NULL);
}

/* An error on the way has cost the worker its lock on the database, which it must not sleep
 * without. */
static void
work_before_sleep(void *arg)
{
	serve_and_tidy();
	make_way();
}

static void
recheck_definition(void *arg)
{
	Monitor *monitor = arg;
	Extension extension;

	horizon_start_transaction();
	monitor->obsolete = !extension_find(&extension) || !definition_is_current(monitor->definition);
	horizon_commit_transaction();
}

static void
give_up(void)
{
	ereport(ERROR, errcode(ERRCODE_LOCK_NOT_AVAILABLE), errmsg("monitor gave up its work"));
}

/*
 * Called throughout a monitor's long work.  Reading gives way to DDL, behind which writers would
 * queue.  A search, which has no transaction, lets the other tables have their rounds, and ends
 * if its monitor was altered or detached.
 */
void
worker_poll(void *arg)
{
	Monitor *monitor = arg;
	TimestampTz now = GetCurrentTimestamp();
	ListCell *cell;

	watchdog_note_poll();
	if (!TimestampDifferenceExceeds(monitor->looked_up_at, now, LOOK_UP_MS))
		return;
	foreach(cell, feeds)
		if (((Feed *) lfirst(cell))->busy)
			feed_hold_up(lfirst(cell), monitor);

	if (monitor->layout != NULL)
	{
		make_way();
		logical_captures_fall_behind();
		if (own_locks_block_ddl(monitor->status.phase == PHASE_SCANNING ? 0 : LOCK_GRACE_MS))
			give_up();
	}
	else if (!IsTransactionState() &&
			 TimestampDifferenceExceeds(monitor->step_began_at, now, SHARE_AFTER_MS))
	{
		serve_and_tidy();
		if (TimestampDifferenceExceeds(monitor->rechecked_at, now, RECHECK_MS))
		{
			guarded(recheck_definition, monitor);
			monitor->rechecked_at = now;
			if (monitor->obsolete)
				give_up();
		}
	}
	monitor->looked_up_at = GetCurrentTimestamp();
}

/* A session in a template would keep everyone from copying it. */
static bool
database_is_template(void)
{
	HeapTuple row = SearchSysCache1(DATABASEOID, ObjectIdGetDatum(MyDatabaseId));
	bool template = ((Form_pg_database) GETSTRUCT(row))->datistemplate;

	ReleaseSysCache(row);
	return template;
}

/* Whatever started this worker, all of the database's monitors should run. */
static void
survey_database(void *arg)
{
	static bool warned = false;
	Extension extension;

	horizon_start_transaction();
	if (database_is_template())
		proc_exit(0);
	if (extension_find(&extension))
	{
		List *definitions = definitions_at_present(InvalidOid);
		ListCell *cell;

		foreach(cell, definitions)
			pool_ensure_served(definition_channel(lfirst(cell)));
		if (definitions != NIL)
			warned = replication_object_to_publication(warned ? DEBUG1 : WARNING);
	}
	horizon_commit_transaction();
}

/* pg_upgrade undoes some of this; see privacy.sql. */
static void
close_side_tables(void *arg)
{
	Extension extension;

	horizon_start_transaction();
	if (extension_find(&extension))
	{
		Catalog catalog = catalog_open(NULL);

		catalog_execute("SELECT cod3.close_side_tables()", NULL, 0);
		catalog_close(&catalog);
	}
	horizon_commit_transaction();
}

static void
catch_up(void *arg)
{
	Extension extension;

	horizon_start_transaction();
	if (extension_find(&extension))
		catch_up_database();
	horizon_commit_transaction();
}

static void
sleep_until_due(void)
{
	TimestampTz due = Min(housekeeping_due_at(), logical_captures_due_at());
	TimestampTz now = GetCurrentTimestamp();
	ListCell *cell;

	due = Min(due, TimestampTzPlusMilliseconds(now, POLL_MS));
	foreach(cell, feeds)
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
	TimestampTz survey_at = DT_NOBEGIN;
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
	pgstat_report_appname("cod3");
	watchdog_start();

	loop_context = AllocSetContextCreate(TopMemoryContext, "cod3 worker", ALLOCSET_SMALL_SIZES);
	MemoryContextSwitchTo(loop_context);
	guarded(close_side_tables, NULL);
	for (;;)
	{
		ResetLatch(MyLatch);
		MemoryContextReset(loop_context);
		if (survey_at <= GetCurrentTimestamp())
		{
			guarded(survey_database, NULL);
			guarded(catch_up, NULL);
			survey_at = from_now(SURVEY_MS);
		}
		guarded(work_before_sleep, NULL);
		if (pool_leave_if_idle())
			return;
		sleep_until_due();
	}
}
