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
	TimestampTz behind_since; /* 0 if it is not behind */
} MonitorView;

/* For any backend.  All are about the current database. */
extern bool pool_is_available(void);
extern SharedTable *pool_find_table(Oid relid);
extern bool pool_request_round(Oid relid);
extern void pool_ensure_served(Oid relid);
extern void pool_request_at_commit(Oid relid);
extern void pool_note_write(Oid relid);
extern MonitorView pool_view_monitor(Oid relid, const pg_uuid_t *id);

/* For workers. */
extern Oid pool_enlist(Datum argument);
extern bool pool_retire_if_idle(void);
extern List *pool_own_tables(void);
extern Oid pool_table_relid(SharedTable *table);
extern bool pool_release_table(SharedTable *table);
extern void pool_set_obstacle(SharedTable *table, Obstacle obstacle);
extern void pool_set_scanning(Oid relid);
extern SharedMonitor *pool_claim_monitor(const pg_uuid_t *id, MonitorStatus *status);
extern void pool_report_monitor(SharedMonitor *monitor, const MonitorStatus *status);
extern void pool_release_monitor(SharedMonitor *monitor);

#endif
