/*
 * table_capture.h
 *	  A table's changes from one round's snapshot to the next, by either kind of capture.
 */
#ifndef COD3_TABLE_CAPTURE_H
#define COD3_TABLE_CAPTURE_H

#include "capture/layout_cache.h"
#include "capture/logical_capture.h"
#include "pool/release_0_1.h"

typedef struct TableCapture
{
	MemoryContext context;
	SharedTable *shared;
	Channel channel;
	LogicalCapture *logical; /* NULL with triggers */
	List *writers;			 /* transactions that must end before a build */
	bool claimed; /* has it the channel to itself, also among the workers of release 0.1.0? */
	OldTable *old_table;
	LayoutCache *layouts;

	/* The layout at the last round, and what has become of it since; all in layout_context. */
	MemoryContext layout_context;
	StringInfoData fingerprint;
	StringInfoData leaves;
	QueueBatch batch; /* empty with logical capture */
	List *new_leaves; /* OIDs; their rows are read from them, not from the captured changes */
	bool lost_leaves; /* have some gone, with whatever rows they had? */
	bool reshaped;	  /* has anything else changed? */
	Loss loss;		  /* why changes were missed, if any were */
} TableCapture;

/* What a table's monitors will do with a round's changes. */
typedef struct ChangeUse
{
	bool followed;			 /* will any read them? */
	bool queries_on_removal; /* may one query the table if a row has gone? */
} ChangeUse;

/* How much has happened to a table. */
typedef struct ChangeCounts
{
	int64 added; /* rows, or for a new partition 1 */
	int64 removed;
	bool lost_leaves;
	bool has_others; /* were there changes that could not be counted? */
} ChangeCounts;

extern TableCapture *table_capture_create(MemoryContext parent, SharedTable *shared);
extern void table_capture_destroy(TableCapture *capture);

/* The steps of a round's first transaction. */
extern void table_capture_prepare(TableCapture *capture);
extern bool table_capture_must_decode(const TableCapture *capture);
extern Obstacle table_capture_collect(TableCapture *capture, const Layout *layout, Oid queue,
									  ChangeUse use);
extern bool table_capture_has_layout(const TableCapture *capture, const Layout *layout);
extern bool table_capture_ensure_on(TableCapture *capture, const Layout *layout,
									const Bitmapset *attnums);
extern bool table_capture_has_changes(const TableCapture *capture);
extern void table_capture_read(const TableCapture *capture, const Layout *layout,
							   ChangeVisitor visit, void *arg);
extern void table_capture_count(const TableCapture *capture, ChangeCounts *counts);
extern void table_capture_consume(TableCapture *capture);
extern void table_capture_finish(TableCapture *capture, const Layout *layout, bool followed);
extern pid_t table_capture_blocker(const TableCapture *capture);

#endif
