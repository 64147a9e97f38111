/*
 * shared.h
 *	  The little that writers, readers and workers share in memory.
 *
 * None of it outlives a restart, and none of it needs to: an empty area means that capture is
 * off and that every monitor must be built.  Unless a field is atomic or says otherwise, the
 * area's one lock guards it.  Writers to monitored tables capture their changes without that lock,
 * in the order that capture/capture_state.c describes.
 */
#ifndef COD3_SHARED_H
#define COD3_SHARED_H

#include "access/htup_details.h"
#include "datatype/timestamp.h"
#include "port/atomics.h"
#include "storage/condition_variable.h"
#include "storage/latch.h"
#include "storage/lwlock.h"
#include "utils/uuid.h"

#include "engine/engine.h"
#include "pool/channel.h"
#include "settings.h"
#include "window/unreadable.h"

/* In the whole server.  Monitors beyond this many stay waiting. */
#define MAX_MONITORS 1024

#define NO_WORKER (-1)

/* The launcher is told of this many databases that lack a worker; past that it looks at all. */
#define MAX_UNSERVED 64

/* In the whole server; see asked_sets.c. */
#define MAX_ASKED_SETS 32

typedef enum RoundRequest
{
	REQUEST_ROUND = 1 << 0,
	REQUEST_JOINT_ROUND = 1 << 1 /* if the table needs one; see worker/joint_round.c */
} RoundRequest;

typedef struct SharedWorker
{
	Oid database;	   /* InvalidOid in a free slot */
	uint32 generation; /* tells a late starter that its slot was given away */
	TimestampTz launched_at;
	pid_t pid;				 /* 0 until it has started */
	Latch *volatile latch;	 /* may be read without the lock: a stale latch is harmless */
	volatile bool dismissed; /* is it to leave, as a spare whose place is needed? */
	volatile uint32
		heartbeat_at;		 /* in seconds, since a signal handler writes it without the lock */
	volatile pid_t notifier; /* the one that runs for it, or 0 */
	bool has_joint_tables;	 /* is it the one of its database that serves those? */

	/* When its present transaction last began to read rows, or 0, and for which monitor's slot. */
	TimestampTz reading_since;
	int reading_for;
} SharedWorker;

/* Why a worker cannot bring a table's monitors up to date. */
typedef enum Obstacle
{
	OBSTACLE_NONE,
	OBSTACLE_LOCK,	  /* it cannot get a lock */
	OBSTACLE_WRITERS, /* transactions that wrote before capture began are still open */
	OBSTACLE_BUSY,	  /* it is at work for another monitor */
	OBSTACLE_ERROR,	  /* its rounds fail for a reason that is no one monitor's */
	OBSTACLE_LOSS,	  /* changes were dropped, and the monitors must be built again */
	OBSTACLE_STOPPED, /* its process gives no sign of life */
	OBSTACLE_NO_WORKER
} Obstacle;

/* Why changes were dropped. */
typedef enum Loss
{
	LOSS_NONE,
	LOSS_QUEUE_FULL,
	LOSS_LARGE_TRANSACTION,
	LOSS_QUEUE_LOCKED,
	LOSS_QUEUE_ERROR,
	LOSS_OTHER_LIBRARY,
	LOSS_INTERRUPTION
} Loss;

/* This includes the terminator.  Longer messages are cut. */
#define ROUND_ERROR_SIZE 160

/* A channel.  All its monitors belong to one worker, and share its captured changes. */
typedef struct SharedTable
{
	pg_atomic_uint64 key; /* database and table; 0 in a free slot */
	volatile bool logical;
	volatile int worker;
	Obstacle obstacle;
	pid_t blocker; /* with OBSTACLE_WRITERS, one of them; 0 for a prepared transaction */
	char error[ROUND_ERROR_SIZE]; /* with OBSTACLE_ERROR, its message */

	/*
	 * Capture is on while "token" is the layout's.  The worker sets it, after the fields
	 * below; whoever must drop a change clears it, after setting "loss".
	 */
	pg_atomic_uint32 token;
	volatile Loss loss;
	Oid queue;
	bits8 needed[MaxHeapAttributeNumber / BITS_PER_BYTE + 1]; /* columns, by number */

	volatile bool redefined;	   /* have its monitors changed since the last round began? */
	pg_atomic_uint32 requested;	   /* the RoundRequests of those who wait */
	pg_atomic_uint64 export_until; /* rounds begun before then store their snapshots */
	pg_atomic_uint64 dirty_since;  /* the first commit since the last round began, or 0 */
	pg_atomic_uint64 behind_since; /* the first that is read but not yet published, or 0 */

	/* See worker/verdict_expiry.c. */
	pg_atomic_uint64 verdicts_expire_at; /* DT_NOEND if none is left to expire */
	pg_atomic_uint32 withdrawals;
} SharedTable;

/*
 * Many changes wake no worker, so even an idle table has a round at least this often.  A monitor
 * whose last one is overdue counts as behind since then.
 */
#define MAX_POLL_MS 4000
#define ROUND_OVERDUE_MS (MAX_POLL_MS + 2000)

/* A watch that has gone unchecked for this long is no longer said to hold. */
#define MAX_VERDICT_AGE_MS 10000

typedef enum MonitorState
{
	MONITOR_WAITING,
	MONITOR_BUILDING,
	MONITOR_LIVE,
	MONITOR_FAILED
} MonitorState;

typedef enum MonitorPhase
{
	PHASE_NONE,
	PHASE_SCANNING,
	PHASE_SEARCHING
} MonitorPhase;

typedef struct MonitorStatus
{
	int32 revision;
	MonitorState state;
	MonitorPhase phase;
	double progress;		  /* of the phase */
	uint64 served;			  /* the published answer covers all commits before this ticket */
	uint64 served_alone;	  /* the same, apart from what only a joint round brings up to date */
	TimestampTz concluded_at; /* when a round last made it current, or else when it was claimed */

	bool held_up;  /* is its round suspended by another monitor's long work? */
	bool judging;  /* is its round at work on the references of all joint tables? */
	bool retrying; /* has it failed, and tries again with so little hope that nobody waits? */
	Loss loss;	   /* why it has to be built again, if it has lost changes */

	int64 rows;
	int fields;
	int64 fds;
	int64 keys;
	int64 memory_bytes;
	int64 changes;
	int64 rebuilds;
	uint64 cases[NUM_CASES];
	Unreadable unreadable;
} MonitorStatus;

typedef struct SharedMonitor
{
	Oid database; /* InvalidOid in a free slot */
	pg_uuid_t id;
	bool logical; /* while its capture is being changed, two workers have the monitor */
	int worker;	  /* with NO_WORKER, the slot only remembers the counters */
	MonitorStatus status;
} SharedMonitor;

typedef struct AskedSet
{
	Oid database; /* InvalidOid in a free slot */
	TimestampTz asked_at;
	int ntables;
	Oid relids[MAX_MONITORS];
} AskedSet;

typedef struct Shared
{
	LWLock lock;
	int tranche;
	ConditionVariable round_ended;
	pg_atomic_uint64 clock;				  /* hands out tickets */
	pg_atomic_uint64 joint_requests;	  /* see worker/joint_round.c */
	pg_atomic_uint64 launch_requested_at; /* when a writer last asked for a worker */
	pg_atomic_uint32 ntables;			  /* no slot from here on has been used */
	int nmonitors;						  /* likewise */
	TimestampTz refused_at;				  /* when a table last got no worker */
	Latch *launcher;					  /* or NULL */
	int nunserved;						  /* above MAX_UNSERVED if some are not listed */
	Oid unserved[MAX_UNSERVED];
	SharedWorker workers[MAX_WORKERS];
	SharedTable tables[MAX_MONITORS];
	SharedMonitor monitors[MAX_MONITORS];
	AskedSet asked_sets[MAX_ASKED_SETS];
} Shared;

/* NULL until shared_attach has succeeded. */
extern Shared *cod3_shared;

extern bool shared_attach(void);

/* No slot from here on has ever held a table. */
static inline SharedTable *
shared_tables_end(void)
{
	return cod3_shared->tables + pg_atomic_read_u32(&cod3_shared->ntables);
}

#endif
