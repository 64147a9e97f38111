/*
 * resolve.h
 *	  Turns the decoded changes between two snapshots into whole rows gained and lost.
 */
#ifndef COD3_RESOLVE_H
#define COD3_RESOLVE_H

#include "utils/snapshot.h"

#include "capture/change_spool.h"
#include "pool/shared.h"

typedef enum Resolution
{
	RESOLVED,
	RESOLUTION_BLOCKED, /* a lock is not free, and nothing was done */
	RESOLUTION_FAILED	/* an old row cannot be found, or finding them all costs too much */
} Resolution;

typedef struct SnapshotInterval
{
	SharedTable *table;
	char *from; /* a serialized snapshot, or NULL if it was not kept */
	Snapshot to;
	ChangeSpool *decoded;  /* all changes that "to" sees and "from" does not, and any later ones */
	ChangeSpool *resolved; /* gets the net change */
	ChangeSpool *later;	   /* gets the changes that "to" does not see */
} SnapshotInterval;

extern Resolution resolve_changes(const SnapshotInterval *interval);

#endif
