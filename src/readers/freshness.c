/*
 * freshness.c
 *	  Waits until what a monitor has published covers every commit so far.
 *
 * A waiter takes a ticket and asks for a round.  The worker reads the ticket counter before it
 * takes its snapshot, and shows that reading once it has published.  The worker never waits for
 * a lock, so the deadlock detector cannot see it; instead it names what holds it up, and the
 * waiter decides.
 *
 * A round clears its table's obstacle before it reads rows, and may then meet the same one again.
 * So a waiter counts from the first round that it saw come to nothing, and gives up whenever it
 * finds an obstacle once its patience has run out.
 */
#include "compat.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/proc.h"
#include "storage/procarray.h"
#include "utils/timestamp.h"

#include "pool/pool.h"
#include "pool/shared_status.h"
#include "readers/freshness.h"
#include "store/catalog.h"
#include "store/definition_locks.h"
#include "store/stored_definition.h"

#define LOOK_MS 20

/* How long an obstacle may last before a reader goes round it, or a sync gives up. */
#define READER_PATIENCE_MS 200
#define SYNC_PATIENCE_MS 3000

/* A worker that is lost this often during one wait is taken to be unable to run. */
#define MAX_LAUNCHES 4

/* How long a worker goes on exporting its snapshots after it was asked to. */
#define EXPORTING_MS 2000

/* How much of what a joint round does is waited for; see worker/joint_round.c. */
typedef enum Need
{
	NEED_ALONE,	  /* none of it */
	NEED_REPORTS, /* the table's schema and identifiers */
	NEED_ALL
} Need;

typedef struct Waiter
{
	Channel channel;
	const Definition *definition;
	Need need;
	uint64 ticket;
	const List *companions; /* the Definitions of all monitors that are awaited with this ticket */
	int launches;
	bool blocks_worker; /* was the worker seen to wait for a lock of this transaction? */

	/* As last seen. */
	Obstacle obstacle;
	pid_t blocker;
	pid_t reader; /* the worker, while it reads rows for this monitor; or 0 */

	TimestampTz obstructed_since; /* or 0 */
	bool round_failed;			  /* has a round come to nothing since then? */
} Waiter;

/* Has this transaction written or altered one of some tables, or locked out those who do? */
static bool
holds_write_lock(const List *relids)
{
	ListCell *cell;

	foreach(cell, relids)
	{
		LOCKTAG tag;

		SET_LOCKTAG_RELATION(tag, MyDatabaseId, lfirst_oid(cell));
		for (LOCKMODE mode = RowExclusiveLock; mode <= AccessExclusiveLock; mode++)
			if (lock_held_by_me(&tag, mode))
				return true;
	}
	return false;
}

/*
 * Does the caller see just what a worker would: the latest committed rows and definitions?  A
 * transaction without an ID has changed no partition, so those need not be listed.
 */
bool
monitor_speaks_for_caller(Oid relid)
{
	bool has_written = TransactionIdIsValid(GetTopTransactionIdIfAny());

	return !IsolationUsesXactSnapshot() && !definitions_locked_by_me(relid) &&
		   !holds_write_lock(has_written ? find_all_inheritors(relid, NoLock, NULL)
										 : list_make1_oid(relid));
}

static bool
has_served(const Waiter *waiter, const MonitorView *view, const Definition *definition)
{
	uint64 served = waiter->need == NEED_ALONE ? view->status.served_alone : view->status.served;

	return (served >= waiter->ticket || view->status.retrying) &&
		   view->status.revision == definition->revision;
}

/* For a wait that must also cover what no changed row tells a worker of; see joint_round.c. */
static uint64
take_joint_ticket(void)
{
	pg_atomic_add_fetch_u64(&cod3_shared->joint_requests, 1);
	return pg_atomic_add_fetch_u64(&cod3_shared->clock, 1);
}

/*
 * Takes a ticket, unless *ticket is one.  One joint round serves all monitors with refs, and each
 * further request would cost another.
 */
static Waiter
start_waiting(Oid relid, const Definition *definition, Need need, uint64 *ticket)
{
	Channel channel = {relid, definition->logical};
	MonitorView view = pool_view_monitor(channel, &definition->id);
	Waiter waiter;

	if (*ticket == NO_TICKET)
		*ticket = pg_atomic_add_fetch_u64(&cod3_shared->clock, 1);
	waiter = (Waiter){channel, definition, need, *ticket};
	if (need == NEED_ALONE)
		pool_request_round_alone(channel);
	else if (!definition->refs || view.status.state != MONITOR_LIVE ||
			 !has_served(&waiter, &view, definition))
		pool_request_round(channel);
	return waiter;
}

/* Is nothing in the way of a monitor that would have to be waited for next? */
static bool
companion_is_advancing(const Waiter *waiter)
{
	ListCell *cell;

	foreach(cell, waiter->companions)
	{
		const Definition *other = lfirst(cell);
		MonitorView view = pool_view_monitor(definition_channel(other), &other->id);

		if (view.obstacle == OBSTACLE_NONE && !has_served(waiter, &view, other))
			return true;
	}
	return false;
}

/* The other obstacles only delay a round. */
static bool
ends_round(Obstacle obstacle)
{
	return obstacle == OBSTACLE_LOCK || obstacle == OBSTACLE_ERROR || obstacle == OBSTACLE_LOSS;
}

/* Looks once.  Returns whether the answer is fresh, and otherwise notes any obstacle. */
static bool
look(Waiter *waiter)
{
	MonitorView view = pool_view_monitor(waiter->channel, &waiter->definition->id);

	if (has_served(waiter, &view, waiter->definition))
		return true;
	if (view.obstacle == OBSTACLE_NONE && view.status.judging && waiter->need != NEED_ALL)
		view.obstacle = OBSTACLE_BUSY;
	if (view.obstacle == OBSTACLE_BUSY && companion_is_advancing(waiter))
		view.obstacle = OBSTACLE_NONE;
	if (!view.has_worker && waiter->launches < MAX_LAUNCHES && pool_request_round(waiter->channel))
	{
		waiter->launches++;
		view.obstacle = OBSTACLE_NONE;
	}

	waiter->obstacle = view.obstacle;
	waiter->blocker = view.blocker;
	waiter->reader = view.reading ? view.worker_pid : 0;
	waiter->round_failed |= ends_round(view.obstacle);
	if (view.obstacle == OBSTACLE_NONE && !waiter->round_failed)
		waiter->obstructed_since = 0;
	else if (waiter->obstructed_since == 0)
		waiter->obstructed_since = GetCurrentTimestamp();
	return false;
}

/* Does a process wait for one of this session's locks?  With 0, does any? */
static bool
waits_for_me(pid_t pid)
{
	Catalog catalog = catalog_open(NULL);
	List *rows = catalog_query("SELECT FROM pg_locks WHERE NOT granted AND $2 IN (pid, 0)"
							   " AND $1 = ANY (pg_blocking_pids(pid))",
							   int_parameter(MyProcPid), int_parameter(pid));

	catalog_close(&catalog);
	return rows != NIL;
}

/* A filter's function may wait for a lock, briefly, and only that shows whose it is. */
static bool
reader_waits_for_me(const Waiter *waiter)
{
	const PGPROC *reader = BackendPidGetProc(waiter->reader);

	return reader != NULL && reader->waitLock != NULL && waits_for_me(waiter->reader);
}

/* Waits until the answer is fresh, or one obstacle or another has lasted for so long. */
static Freshness
wait_with_patience(Waiter *waiter, int milliseconds)
{
	TimestampTz checked_at = GetCurrentTimestamp();
	Freshness freshness = FRESH;

	waiter->obstructed_since = 0;
	waiter->round_failed = false;
	ConditionVariablePrepareToSleep(&cod3_shared->round_ended);
	while (freshness == FRESH && !look(waiter))
	{
		TimestampTz now = GetCurrentTimestamp();

		if (TimestampDifferenceExceeds(checked_at, now, LOOK_MS))
		{
			checked_at = now;
			waiter->blocks_worker = waiter->blocks_worker || reader_waits_for_me(waiter);
			if (!definition_is_current(waiter->definition))
				freshness = FRESHNESS_REDEFINED;
			else if (waiter->obstacle != OBSTACLE_NONE &&
					 TimestampDifferenceExceeds(waiter->obstructed_since, now, milliseconds))
				freshness = FRESHNESS_UNAVAILABLE;
		}
		else
			ConditionVariableTimedSleep(&cod3_shared->round_ended, LOOK_MS, PG_WAIT_EXTENSION);
	}
	ConditionVariableCancelSleep();
	return freshness;
}

static int
hint_more_workers(void)
{
	return errhint(
		"Raise \"cod3.max_workers\" or \"max_worker_processes\", and see the server log.");
}

static Freshness
wait_briefly(Oid relid, const Definition *definition, Need need, uint64 *ticket,
			 const List *companions)
{
	static bool warned = false;
	Waiter waiter = {.obstacle = OBSTACLE_NO_WORKER};
	Freshness freshness = FRESHNESS_UNAVAILABLE;

	if (pool_is_available())
	{
		waiter = start_waiting(relid, definition, need, ticket);
		waiter.companions = companions;
		freshness = wait_with_patience(&waiter, READER_PATIENCE_MS);
	}
	if (freshness == FRESHNESS_UNAVAILABLE && waiter.obstacle == OBSTACLE_NO_WORKER && !warned)
	{
		warned = true;
		ereport(WARNING, errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
				errmsg("no cod3 worker can run, so answers are computed from scratch"),
				hint_more_workers());
	}
	return freshness;
}

static Freshness
try_for_caller(Oid relid, const Definition *definition, Need need, uint64 ticket)
{
	if (RecoveryInProgress())
		return FRESH;
	pool_ensure_served(definition_channel(definition));
	return monitor_speaks_for_caller(relid) ? wait_briefly(relid, definition, need, &ticket, NIL)
											: FRESHNESS_UNAVAILABLE;
}

/* For a reader who can compute the answer instead.  On a standby, what has arrived will do. */
Freshness
freshness_try(Oid relid, const Definition *definition)
{
	return try_for_caller(relid, definition, NEED_ALONE, NO_TICKET);
}

/*
 * The same for a kept schema or identifiers.  With "of_catalog", they also cover new names and
 * constraints, which takes a joint round even if no row has changed.
 */
Freshness
freshness_try_reports(Oid relid, const Definition *definition, bool of_catalog)
{
	bool is_joint = of_catalog && !RecoveryInProgress() && pool_is_available();

	return try_for_caller(relid, definition, NEED_REPORTS,
						  is_joint ? take_joint_ticket() : NO_TICKET);
}

/* Waits briefly for a joint round of several monitors, whatever the caller's transaction did. */
Freshness
freshness_try_all(const List *definitions)
{
	Freshness freshness = FRESH;
	uint64 ticket;
	ListCell *cell;

	if (RecoveryInProgress())
		return FRESH;
	ticket = pool_is_available() ? take_joint_ticket() : NO_TICKET;
	foreach(cell, definitions)
		pool_ensure_served(definition_channel(lfirst(cell)));
	foreach(cell, definitions)
	{
		const Definition *definition = lfirst(cell);

		if (freshness == FRESH)
			freshness = wait_briefly(definition->relid, definition, NEED_ALL, &ticket, definitions);
	}
	return freshness;
}

/* For a reader of the past, which cannot be computed instead.  "what" names that in a warning. */
Freshness
freshness_try_or_warn(Oid relid, const Definition *definition, const char *what)
{
	Freshness freshness = FRESH;

	if (!RecoveryInProgress() && !definitions_locked_by_me(relid))
		freshness = wait_briefly(relid, definition, NEED_ALONE, &(uint64){NO_TICKET}, NIL);
	if (freshness == FRESHNESS_UNAVAILABLE)
		ereport(WARNING, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("%s of monitor \"%s\" may lack the latest changes", what, definition->name),
				errhint("cod3_monitors shows what its worker is waiting for."));
	return freshness;
}

static void
refuse_to_wait(const Definition *definition, const char *detail, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot wait for monitor \"%s\" of table \"%s\"", definition->name,
				   definition->table_name),
			errdetail_internal("%s", detail),
			hint != NULL ? errhint("%s", hint) : hint_more_workers());
}

/* Raises an error if the obstacle is one that waiting will not remove. */
static void
refuse_if_hopeless(const Waiter *waiter, bool waited_long)
{
	const Definition *definition = waiter->definition;
	bool by_lock = waiter->obstacle == OBSTACLE_LOCK || waiter->obstacle == OBSTACLE_WRITERS;

	/* Whoever waits for this session may be what the worker waits for. */
	if (by_lock && (waiter->blocker == MyProcPid || waiter->blocks_worker ||
					holds_write_lock(find_all_inheritors(waiter->channel.relid, NoLock, NULL)) ||
					(waited_long && waits_for_me(0))))
		refuse_to_wait(definition, "Its worker is held up by this transaction.",
					   "Commit first, or call cod3_fds(), which then computes the answer itself.");
	if (waited_long && waiter->obstacle == OBSTACLE_NO_WORKER)
		refuse_to_wait(definition, "No cod3 worker can run.", NULL);
	if (waited_long && waiter->obstacle == OBSTACLE_ERROR)
		refuse_to_wait(definition, "Its worker keeps failing.", "See the server log.");
}

/*
 * For cod3_sync, which outwaits other transactions.  Never returns FRESHNESS_UNAVAILABLE.  One
 * call's waits share *ticket, which begins as NO_TICKET.
 */
Freshness
freshness_insist(Oid relid, const Definition *definition, uint64 *ticket)
{
	int patience = READER_PATIENCE_MS;
	Freshness freshness;
	Waiter waiter;

	if (RecoveryInProgress())
		refuse_to_wait(
			definition, "Workers do not run on a standby.",
			"Call this on the primary. Here cod3_fds() returns the last answer that has arrived.");
	if (definitions_locked_by_me(relid))
		refuse_to_wait(
			definition,
			"This transaction has changed the table's monitors, and no worker can see that yet.",
			"Commit first.");
	if (!pool_is_available())
		refuse_to_wait(definition, "No cod3 worker can run.", NULL);

	if (*ticket == NO_TICKET)
		*ticket = take_joint_ticket();
	waiter = start_waiting(relid, definition, NEED_ALL, ticket);
	while ((freshness = wait_with_patience(&waiter, patience)) == FRESHNESS_UNAVAILABLE)
	{
		refuse_if_hopeless(&waiter, patience == SYNC_PATIENCE_MS);
		patience = SYNC_PATIENCE_MS;
	}
	return freshness;
}

/* Has the monitor's next rounds publish their snapshots, for cod3_verify. */
void
ask_for_exported_snapshots(const Definition *definition)
{
	SharedTable *table = pool_find_table(definition_channel(definition));

	if (table != NULL)
		pg_atomic_write_u64(&table->export_until,
							TimestampTzPlusMilliseconds(GetCurrentTimestamp(), EXPORTING_MS));
}
