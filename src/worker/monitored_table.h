/*
 * monitored_table.h
 *	  A table as its worker holds it: its capture, its monitors, and its part in a round.
 */
#ifndef COD3_MONITORED_TABLE_H
#define COD3_MONITORED_TABLE_H

#include "worker/monitor.h"

typedef enum RoundOutcome
{
	ROUND_DONE,
	ROUND_AGAIN,	/* another should follow at once */
	ROUND_BLOCKED,	/* another should follow soon; the obstacle is set */
	ROUND_OVERFLOW, /* changes were dropped, and would only be so again */
	ROUND_FAILED,	/* an error ended it */
	ROUND_LAST,		/* the table has no monitors */
	ROUND_ELSEWHERE /* it is joint, and another worker has those */
} RoundOutcome;

/* How far a table has come on its way to a new snapshot, which may take more than one round. */
typedef enum TablePhase
{
	TABLE_IDLE,
	TABLE_READ, /* its monitors have begun to change */
	TABLE_SETTLED,
	TABLE_PUBLISHED /* in a transaction that may have yet to commit */
} TablePhase;

/* What a round judges across its tables; see joint_round.c. */
typedef enum JointWork
{
	JOINT_NOTHING,
	JOINT_KEYS, /* the watched foreign keys */
	JOINT_ALL	/* those, and the references */
} JointWork;

typedef struct MonitoredTable
{
	MemoryContext context;
	SharedTable *shared;
	TableCapture *capture;
	List *monitors;
	MonitorPoll poll;

	TablePhase phase;
	uint32 requested; /* the RoundRequests of those who wait for it */
	uint64 ticket;
	uint64 joint_requests;	  /* as read after that */
	bytea *exported_snapshot; /* the one that it was read with, if cod3_verify wants that */
	int64 wasted_ms;		  /* in its last reading, on work that had to give way */
	uint32 withdrawals;		  /* of its verdicts, as far as its monitors know of them */
	uint32 last_error;		  /* for worker_log_error */

	/* For round.c. */
	struct Round *round; /* that it is in, or NULL */
	RoundOutcome outcome;
	int64 reading_ms; /* in its last round */

	/* For schedule.c. */
	int times_blocked;		/* in a row */
	TimestampTz not_before; /* for a round that nobody waits for */
	TimestampTz not_after;
} MonitoredTable;

extern MonitoredTable *monitored_table_create(SharedTable *shared, MonitorPoll poll);
extern void monitored_table_destroy(MonitoredTable *table);
extern bool table_has_only_changes_to_read(const MonitoredTable *table);
extern bool table_is_joint(const MonitoredTable *table);
extern void table_show_held_up(MonitoredTable *table, bool held_up, const Monitor *except);
extern void table_discard_monitors(MonitoredTable *table);
extern void table_follow_verdict_expiry(MonitoredTable *table);
extern void table_follow_settings(MonitoredTable *table);

/* The steps of a round that follow those of table_reading.h, in order. */
extern void table_settle(MonitoredTable *table);
extern bool table_must_publish(MonitoredTable *table);
extern bool table_publish(MonitoredTable *table);
extern void table_conclude(MonitoredTable *table);

/* The ways in which they can end early. */
extern RoundOutcome table_blocked(MonitoredTable *table, Obstacle obstacle);
extern void table_note_error(MonitoredTable *table, const ErrorData *error);
extern void table_fail(MonitoredTable *table, ErrorData *error);

#endif
