/*
 * pool.h
 *	  Hands monitored tables to a bounded pool of workers, and starts those on demand.
 */
#ifndef COD3_POOL_H
#define COD3_POOL_H

#include "nodes/pg_list.h"

#include "pool/shared.h"

/* What a backend can learn of one monitor. */
typedef struct MonitorView
{
	MonitorStatus status; /* all zero if no worker ever had the monitor */
	bool has_worker;	  /* has its table one, running or starting? */
	pid_t worker_pid;
	Obstacle obstacle;
	pid_t blocker;				  /* a backend whose transaction is the obstacle, or 0 */
	char error[ROUND_ERROR_SIZE]; /* with OBSTACLE_ERROR */
	bool reading;				  /* has the worker been reading rows for it for a while? */
	TimestampTz behind_since;	  /* 0 if it is not behind */
} MonitorView;

/* For any backend. */
extern bool pool_is_available(void);
extern SharedTable *pool_find_table(Channel channel);
extern bool pool_request_round(Channel channel);
extern void pool_ensure_served(Channel channel);
extern void pool_mark_dirty(SharedTable *table, TimestampTz since);
extern bool pool_visit_database(Oid database);
extern bool pool_worker_never_started(const SharedWorker *worker);

/* For workers. */
extern int my_worker;

extern Oid pool_enlist(Datum argument);
extern bool pool_retire_if_idle(void);
extern bool pool_must_give_way(void);
extern void pool_ask_for_successor(void);
extern List *pool_own_tables(void);
extern Channel pool_table_channel(SharedTable *table);
extern bool pool_release_table(SharedTable *table);
extern void pool_set_obstacle(SharedTable *table, Obstacle obstacle, pid_t blocker);
extern void pool_set_error(SharedTable *table, const char *message);

/* summons.c */
extern void pool_request_at_commit(Channel channel);
extern void pool_note_write(Oid relid);

/* roster.c */
extern MonitorView pool_view_monitor(Channel channel, const pg_uuid_t *id);
extern SharedMonitor *pool_claim_monitor(const pg_uuid_t *id, bool logical, MonitorStatus *status);
extern void pool_report_monitor(SharedMonitor *monitor, const MonitorStatus *status);
extern void pool_release_monitor(SharedMonitor *monitor);
extern void pool_show_reading(const SharedMonitor *monitor);
extern void pool_show_decoded(TimestampTz time);
extern void pool_show_life(void);

#endif
