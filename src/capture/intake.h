/*
 * intake.h
 *	  A table's changes from one round's snapshot to the next, by either kind of capture.
 */
#ifndef COD3_INTAKE_H
#define COD3_INTAKE_H

#include "capture/layout.h"
#include "capture/tap.h"
#include "pool/release_0_1.h"

typedef struct Intake
{
	MemoryContext context;
	SharedTable *shared;
	Channel channel;
	Tap *tap;	   /* NULL with triggers */
	List *writers; /* transactions that must end before a build */
	bool claimed;  /* has it the channel to itself, also among the workers of release 0.1.0? */
	OldTable *old_table;

	/* The layout at the last round, and what has become of it since; all in layout_context. */
	MemoryContext layout_context;
	StringInfoData fingerprint;
	List *leaves;
	QueueBatch batch; /* empty with logical capture */
	List *new_leaves; /* OIDs; their rows are read from them, not from the captured changes */
	bool lost_leaves; /* have some gone, with whatever rows they had? */
	bool reshaped;	  /* has anything else changed? */
	Loss loss;		  /* why changes were missed, if any were */
} Intake;

/* How much has happened to a table. */
typedef struct ChangeCounts
{
	int64 added; /* rows, or for a new partition 1 */
	int64 removed;
	bool lost_leaves;
	bool has_others; /* were there changes that could not be counted? */
} ChangeCounts;

extern Intake *intake_create(MemoryContext parent, SharedTable *shared);
extern void intake_destroy(Intake *intake);

/* The steps of a round's first transaction. */
extern void intake_prepare(Intake *intake);
extern Obstacle intake_collect(Intake *intake, const Layout *layout, Oid queue, bool followed);
extern bool intake_secure(Intake *intake, const Layout *layout, const Bitmapset *attnums);
extern bool intake_has_changes(const Intake *intake);
extern void intake_read(const Intake *intake, const Layout *layout, ChangeVisitor visit, void *arg);
extern void intake_count(const Intake *intake, ChangeCounts *counts);
extern void intake_consume(Intake *intake);
extern void intake_finish(Intake *intake, const Layout *layout, bool followed);
extern pid_t intake_blocker(const Intake *intake);

#endif
