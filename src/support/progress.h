/*
 * progress.h
 *	  What the calls under way are doing, for the view cod3_progress.
 */
#ifndef COD3_PROGRESS_H
#define COD3_PROGRESS_H

#include "nodes/pg_list.h"

/* The total of a phase whose length is not known. */
#define UNKNOWN_TOTAL 0

typedef struct CallProgress
{
	pid_t pid; /* 0 if there is no call */
	Oid database;
	Oid role; /* of the session */
	Oid function;
	Oid relid; /* of the relation that was last read, or InvalidOid */
	char phase[NAMEDATALEN];
	int64 total; /* of the phase, in any unit; it may be an estimate */
	int64 done;
} CallProgress;

extern void progress_begin(MemoryContext lifetime, Oid function);
extern void progress_relation(Oid relid);
extern void progress_phase(const char *phase, int64 total);
extern void progress_advance(int64 more);
extern void progress_set(int64 done);

extern List *progress_of_calls(void);

#endif
