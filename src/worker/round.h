/*
 * round.h
 *	  Moves some of a worker's tables to one new snapshot, and publishes them together.
 */
#ifndef COD3_ROUND_H
#define COD3_ROUND_H

#include "utils/snapshot.h"

#include "worker/monitored_table.h"

/*
 * Each takes a few subtransactions to publish, and other sessions' snapshots suffer past 64.  A
 * joint round may have more, and publishes this many at a time.
 */
#define MAX_ROUND_TABLES 16

typedef struct Round
{
	MonitoredTable *tables[MAX_MONITORS];
	int ntables;
	bool is_retry;	 /* did the last round of its first table go wrong? */
	JointWork joint; /* unless that is nothing, it is to read all the tables that this concerns */

	/* While it reads. */
	Extension extension;
	Snapshot snapshot; /* NULL until a table has been locked */
	TimestampTz now;   /* when that was taken; windows end here */
} Round;

extern bool round_has_room_for(const Round *round, const MonitoredTable *table);
extern void round_add(Round *round, MonitoredTable *table);
extern JointWork round_wanted_joint_work(const Round *round);
extern void round_run(Round *round);
extern void round_fail(Round *round, ErrorData *error);
extern MonitoredTable *round_release_table(Round *round, const MonitoredTable *except);

#endif
