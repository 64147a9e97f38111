/*
 * pipeline.h
 *	  What a monitor does with rows: a window, and behind it an engine, a census and the watches.
 *
 * An overseer stands beside the window, not behind it, since it holds no rows and expires whole
 * panes.  Where nothing else needs the rows there is no window, and the overseer does the counting.
 */
#ifndef COD3_PIPELINE_H
#define COD3_PIPELINE_H

#include "rows/census.h"
#include "rules/verifier.h"
#include "store/definition.h"
#include "store/watch.h"
#include "window/window.h"
#include "worker/recorder.h"
#include "worker/stage.h"

typedef struct WatchCounter
{
	const Watch *watch;
	RuleChecker *checker; /* NULL if there is a problem */
	RowSink sink;
	char *problem; /* why it cannot be checked, or NULL */
} WatchCounter;

typedef struct Pipeline
{
	Budget *budget;
	Scope *scope;
	Bitmapset *attnums; /* of the columns that the answer covers */
	bool reads_further; /* do the watches' filters read others? */

	Window *window;		  /* or NULL */
	Discovery *discovery; /* NULL if the monitor finds no dependencies */
	Census *census;
	List *watches;
	List *stages;
	Recorder *recorder; /* NULL without a slide */
	RowSink *refilled;	/* with one, who alone gets the rows that are being read, or NULL */

	/* The caller may set this before a batch that nobody waits for, whose record can then wait. */
	bool unawaited;

	bool filled;
	int64 rows;
	uint64 version; /* grows with every row that gets past the window */
} Pipeline;

extern Pipeline *pipeline_create(Budget *budget, const Definition *definition, Relation rel);
extern RowSink pipeline_sink(Pipeline *pipeline);
extern void pipeline_read_table(void *arg, Expr *condition);
extern void pipeline_close_batch(Pipeline *pipeline, TimestampTz now, WindowRefill read, void *arg);
extern bool pipeline_has_only_present_rows(const Pipeline *pipeline);
extern bool pipeline_settle(Pipeline *pipeline);
extern Verdict watch_counter_verdict(const WatchCounter *counter, const MonitorFacts *facts);

#endif
