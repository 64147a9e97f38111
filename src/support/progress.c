/*
 * progress.c
 *	  What the calls under way are doing, for the view cod3_progress.
 *
 * The server reports progress only for its own commands, one at a time, and a call may run inside
 * one of them, such as COPY.  So each backend has a slot in an area of cod3's own.  Only the
 * backend writes its slot, except that its parallel workers add to the work done.  Outside a call,
 * as in a monitor's worker, reporting does nothing.
 */
#include "compat.h"

#include "access/parallel.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "port/atomics.h"
#include "storage/proc.h"
#include "storage/spin.h"

#include "support/progress.h"
#include "support/shared_map.h"
#include "support/subtransaction.h"

#define AREA_NAME "cod3 progress " COD3_VERSION

typedef struct Slot
{
	slock_t mutex; /* guards "call" */
	CallProgress call;
	pg_atomic_uint64 done;
} Slot;

static Slot *slots;

/* This backend's call.  It lasts while any memory context that progress_begin was given does. */
static CallProgress own;
static int nlifetimes;

static void
initialize_slots(void *area)
{
	for (Slot *slot = area; slot < (Slot *) area + MaxBackends; slot++)
	{
		SpinLockInit(&slot->mutex);
		slot->call = (CallProgress){0};
		pg_atomic_init_u64(&slot->done, 0);
	}
}

static void
map_slots(void *arg)
{
	slots = shared_map(AREA_NAME, mul_size(MaxBackends, sizeof(Slot)), initialize_slots);
}

/*
 * A call must not fail for want of a place to report in, and tries only once to get one.  A
 * parallel operation cannot recover from an error, but a worker only maps what its leader has
 * created.
 */
static bool
has_slots(void)
{
	static bool tried;

	if (slots != NULL || tried)
		return slots != NULL;
	if (IsParallelWorker())
		map_slots(NULL);
	else if (IsTransactionState() && !IsInParallelMode())
	{
		subtransaction_try_for_user(map_slots, NULL);
		tried = true;
	}
	return slots != NULL;
}

static Slot *
own_slot(void)
{
	PGPROC *process = IsParallelWorker() ? MyProc->lockGroupLeader : MyProc;

	return &slots[process - ProcGlobal->allProcs];
}

static void
publish(void)
{
	Slot *slot = own_slot();

	SpinLockAcquire(&slot->mutex);
	slot->call = own;
	pg_atomic_write_u64(&slot->done, 0);
	SpinLockRelease(&slot->mutex);
}

static void
end_lifetime(void *arg)
{
	bool was_shown = own.pid != 0;

	if (--nlifetimes > 0)
		return;
	own = (CallProgress){0};
	if (was_shown)
		publish();
}

/* The call is shown from its first phase until the context goes, as it does after an error too. */
void
progress_begin(MemoryContext lifetime, Oid function)
{
	MemoryContextCallback *callback;

	if (!OidIsValid(function) || IsParallelWorker())
		return;
	callback = MemoryContextAlloc(lifetime, sizeof(*callback));
	*callback = (MemoryContextCallback){end_lifetime};
	MemoryContextRegisterResetCallback(lifetime, callback);
	nlifetimes++;
	own.function = function;
}

/* It is shown from the next phase on. */
void
progress_relation(Oid relid)
{
	own.relid = relid;
}

/* Begins a phase, named in a few plain words, that has "total" units of work. */
void
progress_phase(const char *phase, int64 total)
{
	if (nlifetimes == 0 || !has_slots())
		return;
	own.pid = MyProcPid;
	own.database = MyDatabaseId;
	own.role = GetSessionUserId();
	own.total = total;
	strlcpy(own.phase, phase, sizeof(own.phase));
	publish();
}

static bool
is_reporting(void)
{
	return own.pid != 0 || (IsParallelWorker() && has_slots());
}

/* This writes to shared memory, so call it now and then, and not for each row. */
void
progress_advance(int64 more)
{
	if (is_reporting())
		pg_atomic_fetch_add_u64(&own_slot()->done, more);
}

void
progress_set(int64 done)
{
	if (is_reporting())
		pg_atomic_write_u64(&own_slot()->done, done);
}

/* The CallProgress of each call in the current database. */
List *
progress_of_calls(void)
{
	List *calls = NIL;

	if (slots == NULL)
		map_slots(NULL);
	for (Slot *slot = slots; slot < slots + MaxBackends; slot++)
	{
		CallProgress call;

		SpinLockAcquire(&slot->mutex);
		call = slot->call;
		call.done = (int64) pg_atomic_read_u64(&slot->done);
		SpinLockRelease(&slot->mutex);
		if (call.pid != 0 && call.database == MyDatabaseId)
			calls = lappend(calls, memcpy(palloc(sizeof(call)), &call, sizeof(call)));
	}
	return calls;
}
