/*
 * membership.h
 *	  A worker's own part in the pool.
 */
#ifndef COD3_MEMBERSHIP_H
#define COD3_MEMBERSHIP_H

#include "nodes/pg_list.h"

#include "pool/shared.h"

/* A healthy worker sends a heartbeat far more often than this. */
#define SILENCE_SECONDS 2

/* For any backend. */
extern bool pool_worker_is_silent(const SharedWorker *worker, TimestampTz now);

/* For workers. */
extern int my_worker;

extern Oid pool_join(Datum argument);
extern bool pool_leave_if_idle(void);
extern void pool_heartbeat(void);
extern bool pool_must_give_way(void);
extern void pool_ask_for_successor(void);
extern List *pool_own_tables(void);
extern bool pool_release_table(SharedTable *table);
extern bool pool_claim_joint_table(SharedTable *table);
extern void pool_move_joint_table(SharedTable *table);
extern void pool_release_joint_tables(void);
extern void pool_set_obstacle(SharedTable *table, Obstacle obstacle, pid_t blocker);
extern void pool_set_error(SharedTable *table, const char *message);

#endif
