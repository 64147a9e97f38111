/*
 * intake.h
 *	  A table's changes from one round's snapshot to the next, by either kind of capture.
 */
#ifndef COD3_INTAKE_H
#define COD3_INTAKE_H

#include "capture/layout.h"
#include "capture/tap.h"

typedef struct Intake
{
	MemoryContext context;
	SharedTable *shared;
	Channel channel;
	Tap *tap;	   /* NULL with triggers */
	List *writers; /* transactions that must end before a build */

	/* The layout at the last round, and what has become of it since; all in layout_context. */
	MemoryContext layout_context;
	StringInfoData fingerprint;
	List *leaves;
	Oid queue;
	Oid queue_file;
	QueueReceipt receipt;
	List *new_leaves; /* OIDs; their rows are read from them, not from the captured changes */
	bool lost_leaves; /* have some gone, with whatever rows they had? */
	bool reshaped;	  /* has anything else changed? */
	bool interrupted; /* were changes missed? */
} Intake;

extern Intake *intake_create(MemoryContext parent, SharedTable *shared);
extern void intake_destroy(Intake *intake);

/* The steps of a round's first transaction. */
extern void intake_prepare(Intake *intake);
extern Obstacle intake_collect(Intake *intake, const Layout *layout, Oid queue, bool followed);
extern bool intake_secure(Intake *intake, const Layout *layout, const Bitmapset *attnums);
extern bool intake_has_changes(const Intake *intake);
extern void intake_read(const Intake *intake, ChangeVisitor visit, void *arg);
extern void intake_finish(Intake *intake, const Layout *layout, bool followed);
extern pid_t intake_blocker(const Intake *intake);

/* For the transaction that publishes. */
extern void intake_acknowledge(const Intake *intake, Oid queue);

#endif
