/*
 * feed.h
 *	  A monitored table in its worker, which moves its monitors from snapshot to snapshot.
 */
#ifndef COD3_FEED_H
#define COD3_FEED_H

#include "worker/monitor.h"

typedef enum RoundOutcome
{
	ROUND_DONE,
	ROUND_AGAIN,	/* another should follow at once */
	ROUND_BLOCKED,	/* another should follow soon; the obstacle is set */
	ROUND_OVERFLOW, /* changes were dropped, and would only be so again */
	ROUND_FAILED,	/* an error ended it */
	ROUND_LAST		/* the table has no monitors */
} RoundOutcome;

typedef struct Feed
{
	MemoryContext context;
	SharedTable *shared;
	TableCapture *capture;
	List *monitors;

	/* The round under way, which lasts until it has published. */
	bool unpublished;
	bool requested;
	bool disturbed; /* has it begun to change the monitors? */
	uint64 ticket;
	bytea *loan; /* its snapshot, if someone wants to verify with it */

	/* For the worker. */
	bool busy;
	RoundOutcome outcome;
	int setbacks;
	TimestampTz not_before; /* for a round that nobody waits for */
	TimestampTz not_after;
} Feed;

extern Feed *feed_create(SharedTable *shared);
extern void feed_destroy(Feed *feed);
extern RoundOutcome feed_round(Feed *feed);
extern void feed_recover(Feed *feed);
extern void feed_hold_up(Feed *feed, const Monitor *working);
extern void feed_follow_settings(Feed *feed);

#endif
