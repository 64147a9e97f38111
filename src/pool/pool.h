/*
 * pool.h
 *	  Hands monitored tables to a bounded pool of workers, and starts those on demand.
 */
#ifndef COD3_POOL_H
#define COD3_POOL_H

#include "nodes/pg_list.h"

#include "pool/shared.h"

/* A healthy worker sends a heartbeat far more often than this. */
#define SILENCE_SECONDS 2

/* For any backend. */
extern bool pool_is_available(void);
extern SharedTable *pool_find_table(Channel channel);
extern bool pool_request_round(Channel channel);
extern bool pool_request_round_alone(Channel channel);
extern void pool_ensure_served(Channel channel);
extern void pool_mark_dirty(SharedTable *table, TimestampTz since);
extern bool pool_start_process(const char *type, const char *function, Datum argument);
extern bool pool_visit_database(Oid database);
extern bool pool_worker_never_started(const SharedWorker *worker);
extern bool pool_worker_is_silent(const SharedWorker *worker, TimestampTz now);

/* For workers. */
extern int my_worker;

extern Oid pool_join(Datum argument);
extern bool pool_leave_if_idle(void);
extern void pool_heartbeat(void);
extern bool pool_must_give_way(void);
extern void pool_ask_for_successor(void);
extern List *pool_own_tables(void);
extern Channel pool_table_channel(SharedTable *table);
extern bool pool_release_table(SharedTable *table);
extern bool pool_claim_joint_table(SharedTable *table);
extern void pool_move_joint_table(SharedTable *table);
extern void pool_release_joint_tables(void);
extern void pool_set_obstacle(SharedTable *table, Obstacle obstacle, pid_t blocker);
extern void pool_set_error(SharedTable *table, const char *message);

#endif
