/*
 * shared_status.h
 *	  The slots in which workers show their own state and that of their monitors to other backends.
 */
#ifndef COD3_SHARED_STATUS_H
#define COD3_SHARED_STATUS_H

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

extern MonitorView pool_view_monitor(Channel channel, const pg_uuid_t *id);
extern int pool_monitors_elsewhere(void);
extern SharedMonitor *pool_claim_monitor(const pg_uuid_t *id, bool logical, MonitorStatus *status);
extern void pool_report_monitor(SharedMonitor *monitor, const MonitorStatus *status);
extern void pool_release_monitor(SharedMonitor *monitor);
extern void pool_show_reading(const SharedMonitor *monitor);

#endif
