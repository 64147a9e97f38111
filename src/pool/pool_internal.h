/*
 * pool_internal.h
 *	  What pool.c shares only with membership.c.
 */
#ifndef COD3_POOL_INTERNAL_H
#define COD3_POOL_INTERNAL_H

#include "pool/shared.h"

/* A worker's argument is its slot's number, plus this many times the slot's generation. */
#define GENERATION_STEP MAX_WORKERS

#define ASSERT_LOCKED() Assert(LWLockHeldByMeInMode(&cod3_shared->lock, LW_EXCLUSIVE))

static inline uint32
worker_argument(int worker)
{
	return cod3_shared->workers[worker].generation * GENERATION_STEP + worker;
}

static inline bool
belongs_to(SharedTable *table, int worker)
{
	return pg_atomic_read_u64(&table->key) != 0 && table->worker == worker;
}

/* These need the lock exclusively. */
extern int pool_count_tables(int worker);
extern SharedTable *pool_add_table(Channel channel, int worker);
extern void pool_free_table(SharedTable *table);
extern void pool_free_worker(int worker);

#endif
