/*
 * shared.c
 *	  Sets up the shared memory of the monitors.
 */
#include "compat.h"

#include "access/xact.h"

#include "pool/shared.h"
#include "support/shared_map.h"
#include "support/subtransaction.h"

/*
 * Backends that loaded another version of the library must not read this layout.  Their writes
 * reach a worker as capture/trigger.c and release_0_1.c describe.
 */
#define AREA_NAME "cod3 " COD3_VERSION

Shared *cod3_shared;

static void
initialize_area(void *area)
{
	Shared *shared = memset(area, 0, sizeof(Shared));

	shared->tranche = LWLockNewTrancheId();
	LWLockInitialize(&shared->lock, shared->tranche);
	ConditionVariableInit(&shared->round_ended);
	pg_atomic_init_u64(&shared->clock, 0);
	pg_atomic_init_u64(&shared->joint_requests, 0);
	pg_atomic_init_u64(&shared->launch_requested_at, 0);
	pg_atomic_init_u32(&shared->ntables, 0);
	for (SharedTable *table = shared->tables; table < shared->tables + MAX_MONITORS; table++)
	{
		pg_atomic_init_u64(&table->key, 0);
		pg_atomic_init_u32(&table->token, InvalidOid);
		pg_atomic_init_u64(&table->export_until, 0);
		pg_atomic_init_u32(&table->requested, 0);
		pg_atomic_init_u64(&table->dirty_since, 0);
		pg_atomic_init_u64(&table->behind_since, 0);
		pg_atomic_init_u64(&table->verdicts_expire_at, DT_NOEND);
		pg_atomic_init_u32(&table->withdrawals, 0);
	}
}

static void
map_area(void *arg)
{
	cod3_shared = shared_map(AREA_NAME, sizeof(Shared), initialize_area);
	LWLockRegisterTranche(cod3_shared->tranche, "cod3");
}

/* Sets cod3_shared.  Within a transaction, a failure is only logged, and returns false. */
bool
shared_attach(void)
{
	static bool logged = false;
	ErrorData *error;

	if (cod3_shared != NULL)
		return true;
	if (!IsTransactionState())
		map_area(NULL);
	else if ((error = subtransaction_try_for_user(map_area, NULL)) != NULL)
	{
		ereport(
			logged ? DEBUG1 : LOG,
			errmsg("could not set up shared memory for cod3: %s", error->message),
			errhint("Monitors cannot run without it. Add cod3 to \"shared_preload_libraries\"."));
		logged = true;
	}
	return cod3_shared != NULL;
}
