/*
 * release_0_1.c
 *	  Keeps capture on for connections that still have the library of release 0.1.0.
 *
 * A process keeps the library that it loaded first, so after an update such connections may go on
 * writing for as long as the server runs.  Their trigger looks only at the shared memory of its own
 * release, and unless that says that capture is on, it drops changes silently.  So a worker
 * holds a slot there for each of its tables, and keeps it like its own.  Those writers then queue
 * their rows, in a form that queue_read.c still reads, or clear the slot's token if they cannot.
 * They wake nobody, and the worker finds their rows when it next polls.
 *
 * The structs below are that release's, and must never change.  Its lock guards all of them but the
 * atomic fields.
 */
#include "compat.h"

#include "miscadmin.h"
#include "storage/ipc.h"
#include "utils/memutils.h"

#include "pool/release_0_1.h"
#include "support/shared_map.h"
#include "support/subtransaction.h"

#define OLD_AREA_NAME "cod3 " OLD_VERSION
#define OLD_MAX_WORKERS 64
#define OLD_MAX_MONITORS 1024

/* Our slots name this worker, which that release would be the last to launch. */
#define PLACEHOLDER_WORKER (OLD_MAX_WORKERS - 1)

typedef struct OldWorker
{
	Oid database;
	uint32 generation;
	TimestampTz launched_at;
	pid_t pid;
	Latch *volatile latch;
	Oid scanning;
} OldWorker;

struct OldTable
{
	pg_atomic_uint64 key;
	volatile bool logical;
	volatile int worker;
	int obstacle;
	pid_t blocker;
	pg_atomic_uint32 token;
	Oid queue;
	bits8 needed[MaxHeapAttributeNumber / BITS_PER_BYTE + 1];
	pg_atomic_uint32 requested;
	pg_atomic_uint64 lend_until;
	pg_atomic_uint64 dirty_since;
	pg_atomic_uint64 behind_since;
};

/* Only its size matters here. */
typedef struct OldMonitor
{
	Oid database;
	pg_uuid_t id;
	bool logical;
	int worker;
	struct
	{
		int32 revision_state_phase[3];
		double progress;
		uint64 served;
		bool held_up;
		int64 rows;
		int fields;
		int64 counters[10];
		char unreadable_example[64];
	} status;
} OldMonitor;

typedef struct OldArea
{
	LWLock lock;
	int tranche;
	ConditionVariable round_ended;
	pg_atomic_uint64 clock;
	pg_atomic_uint64 launch_requested_at;
	pg_atomic_uint32 ntables;
	int nmonitors;
	Latch *launcher;
	int nunserved;
	Oid unserved[64];
	OldWorker workers[OLD_MAX_WORKERS];
	OldTable tables[OLD_MAX_MONITORS];
	OldMonitor monitors[OLD_MAX_MONITORS];
} OldArea;

static OldArea *area;
static List *claimed; /* this worker's OldTables */

static void
initialize_area(void *address)
{
	OldArea *old = memset(address, 0, sizeof(OldArea));

	old->tranche = LWLockNewTrancheId();
	LWLockInitialize(&old->lock, old->tranche);
	ConditionVariableInit(&old->round_ended);
	pg_atomic_init_u64(&old->clock, 0);
	pg_atomic_init_u64(&old->launch_requested_at, 0);
	pg_atomic_init_u32(&old->ntables, 0);
	for (OldTable *table = old->tables; table < old->tables + OLD_MAX_MONITORS; table++)
	{
		pg_atomic_init_u64(&table->key, 0);
		pg_atomic_init_u32(&table->token, InvalidOid);
		pg_atomic_init_u32(&table->requested, 0);
		pg_atomic_init_u64(&table->lend_until, 0);
		pg_atomic_init_u64(&table->dirty_since, 0);
		pg_atomic_init_u64(&table->behind_since, 0);
	}
}

static void
release_all(int code, Datum arg)
{
	LWLockReleaseAll();
	while (claimed != NIL)
		old_table_release(linitial(claimed));
}

/* The area is created if need be, since an old connection may not have come to that yet. */
static void
map_area(void *arg)
{
	area = shared_map(OLD_AREA_NAME, sizeof(OldArea), initialize_area);
	LWLockRegisterTranche(area->tranche, "cod3");
	before_shmem_exit(release_all, 0);
}

static void
lock_area(void)
{
	if (area == NULL)
		map_area(NULL);
	LWLockAcquire(&area->lock, LW_EXCLUSIVE);
}

static OldTable *
tables_end(void)
{
	return area->tables + pg_atomic_read_u32(&area->ntables);
}

static uint64
table_key(Oid relid)
{
	return (uint64) MyDatabaseId << 32 | relid;
}

/* With a key of 0, this finds a free slot. */
static OldTable *
find_table(uint64 key, bool logical)
{
	for (OldTable *table = area->tables; table < tables_end(); table++)
		if (pg_atomic_read_u64(&table->key) == key && (key == 0 || table->logical == logical))
			return table;
	return NULL;
}

static void
free_table(OldTable *table)
{
	pg_atomic_write_u32(&table->token, InvalidOid);
	pg_atomic_write_u64(&table->key, 0);
}

static void
free_worker(int worker)
{
	for (OldTable *table = area->tables; table < tables_end(); table++)
		if (table->worker == worker)
			free_table(table);
	area->workers[worker] = (OldWorker){.generation = area->workers[worker].generation + 1};
}

/* Returns whether a slot is now free.  An old worker leaves as soon as it sees the new version. */
static bool
evict(OldTable *table)
{
	const OldWorker *worker = &area->workers[table->worker];

	if (worker->latch != NULL)
	{
		pg_atomic_write_u32(&table->requested, true);
		SetLatch(worker->latch);
	}
	else if (OidIsValid(worker->database))
		free_worker(table->worker);
	return pg_atomic_read_u64(&table->key) == 0;
}

static OldTable *
add_table(uint64 key)
{
	OldTable *table = find_table(0, false);

	if (table == NULL && tables_end() == area->tables + OLD_MAX_MONITORS)
		return NULL;
	if (table == NULL)
		table = area->tables + pg_atomic_fetch_add_u32(&area->ntables, 1);
	table->logical = false;
	table->worker = PLACEHOLDER_WORKER;
	pg_atomic_exchange_u64(&table->key, key);
	return table;
}

/*
 * Returns false while another worker has the channel there, since it could still empty the queue
 * or publish.  Otherwise sets *table, to NULL for logical capture, which sees all writers alike.
 */
bool
old_table_claim(Channel channel, OldTable **table)
{
	uint64 key = table_key(channel.relid);
	MemoryContext caller;
	OldTable *other;
	bool is_free;

	*table = NULL;
	lock_area();
	other = find_table(key, channel.logical);
	is_free = other == NULL || evict(other);
	if (is_free && !channel.logical)
		*table = add_table(key);
	LWLockRelease(&area->lock);
	if (*table == NULL)
		return is_free && channel.logical;

	caller = MemoryContextSwitchTo(TopMemoryContext);
	claimed = lappend(claimed, *table);
	MemoryContextSwitchTo(caller);
	return true;
}

void
old_table_release(OldTable *table)
{
	if (table == NULL)
		return;
	lock_area();
	free_table(table);
	LWLockRelease(&area->lock);
	claimed = list_delete_ptr(claimed, table);
}

/* As in capture_set_columns, a column that stays needed never seems not to. */
void
old_table_set_columns(OldTable *table, const SharedTable *shared)
{
	StaticAssertStmt(sizeof(table->needed) == sizeof(shared->needed), "columns differ in number");
	for (size_t i = 0; table != NULL && i < sizeof(table->needed); i++)
		table->needed[i] = shared->needed[i];
}

void
old_table_turn_on(OldTable *table, Oid queue, Oid token)
{
	if (table == NULL)
		return;
	table->queue = queue;
	pg_atomic_exchange_u32(&table->token, token);
}

bool
old_table_has_token(OldTable *table, Oid token)
{
	return table == NULL || pg_atomic_read_u32(&table->token) == token;
}

/*
 * For a writer that has a table locked: may a worker of that release take capture to be on?  If
 * not, whichever worker turns it on later will wait for the writer's transaction.
 */
bool
old_worker_may_follow(Oid relid)
{
	OldTable *table;

	if (area == NULL && subtransaction_try_for_user(map_area, NULL) != NULL)
		return true;
	table = find_table(table_key(relid), false);
	return table != NULL && OidIsValid(pg_atomic_read_u32(&table->token));
}

/*
 * For a worker that an old connection has launched, with a slot number in the old area.  Frees that
 * slot, so that nobody waits for the worker, and returns the database that it was meant for, or
 * InvalidOid.
 */
Oid
old_worker_dismiss(Datum argument)
{
	int worker = (int) (DatumGetUInt32(argument) % OLD_MAX_WORKERS);
	Oid database = InvalidOid;

	lock_area();
	if (area->workers[worker].generation * OLD_MAX_WORKERS + worker == DatumGetUInt32(argument))
	{
		database = area->workers[worker].database;
		free_worker(worker);
	}
	LWLockRelease(&area->lock);
	return database;
}
