/*
 * replay.h
 *	  Feeds stored rows through the incremental engine, in order, a step at a time.
 */
#ifndef COD3_REPLAY_H
#define COD3_REPLAY_H

#include "utils/jsonb.h"

#include "rows/discovery.h"

typedef struct ReplayOptions
{
	DiscoveryOptions discovery;
	int step_rows;
	bool details;
} ReplayOptions;

typedef struct ReplayStep
{
	int64 number;
	text *up_to;
	int64 rows;
	int64 fds;
	int64 gained;
	int64 lost;
	Jsonb *details; /* if asked for */
} ReplayStep;

typedef struct Replay Replay;

extern Replay *replay_begin(Budget *budget, const Scope *scope, const ReplayOptions *options);
extern const ReplayStep *replay_next(Replay *replay);
extern void replay_end(Replay *replay);

#endif
