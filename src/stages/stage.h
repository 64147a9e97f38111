/*
 * stage.h
 *	  What every consumer of a monitor's rows provides: a table of operations.
 *
 * A kind of stage is one file that defines a StageKind, and an entry in stage_list.c.  The pipeline
 * and the code that publishes reach a stage only through that table.
 *
 * A stage is created empty, and is filled with the rows that one round's snapshot sees.  From the
 * next round on it gets the changes.  It has a budget of its own inside the monitor's, and shares
 * no counts with other stages, so it can be created, filled and dropped while they go on.
 */
#ifndef COD3_STAGE_H
#define COD3_STAGE_H

#include "pool/shared.h"
#include "stages/expression_guard.h"
#include "stages/footprint.h"
#include "store/history_log.h"
#include "store/watch.h"
#include "window/window.h"

typedef struct StageKind StageKind;

typedef enum StageInput
{
	INPUT_WINDOW, /* the rows as they enter and leave the window, or all rows if there is none */
	INPUT_TABLE,  /* every change; it fills itself, and expires rows itself, in close_batch */
	INPUT_NONE
} StageInput;

/* The first member of its kind's struct. */
typedef struct Stage
{
	const StageKind *kind;
	Budget *budget;

	/*
	 * Describes the rows that the stage gets.  It begins as a copy of the monitor's scope, and
	 * "start" may add extras to it, which no other stage sees.
	 */
	Scope scope;

	/* "start" sets these. */
	RowSink sink;		 /* accepts rows; all zero if it has no use for them */
	bool may_start_late; /* may the others publish while this one waits to be filled? */

	bool probes; /* may a batch of changes have it run a query?  It keeps this current. */

	/* If this is false, what is stored may be anything, and "publish" must compare all of it. */
	bool is_published;

	/* The rest is the pipeline's. */
	int nextras;			/* that it has added to its scope */
	int first_extra;		/* where those are in the pipeline's rows */
	ExpressionGuard *guard; /* of those; NULL if there are none */
} Stage;

/* A stage that a definition asks for. */
typedef struct StageRequest
{
	const StageKind *kind;
	const void *subject; /* the part of the definition that it is for, if a kind has many stages */
} StageRequest;

/* Nothing here outlasts the call of "start", except for the other stages. */
typedef struct StageSetup
{
	const Definition *definition;
	const void *subject;
	Relation rel;
	const List *earlier; /* the Stages that were made before this one */
} StageSetup;

/* The end of a round's changes, or of the rows that fill a stage. */
typedef struct Batch
{
	TableReader reader; /* feeds this stage the table's rows, as the round's snapshot sees them */
	bool awaited;		/* if not, a stage may put off work that only a reader would notice */

	/* The monitor's rows.  Where no stage has INPUT_WINDOW, one of the others must set this. */
	int64 rows;

	const Window *window; /* from which the stages with INPUT_WINDOW got this batch, or NULL */
} Batch;

/* What the stages share while a monitor publishes. */
typedef struct PublishState
{
	const Definition *definition;
	Bitmapset *attnums; /* of the columns that the monitor's own scope reads */
	int64 rows;
	bool rows_changed; /* have any come or gone since the last publication? */
	char *new_fields;  /* JSON: the paths and types that were never seen before; or NULL */
	int64 written;	   /* about how many bytes; each stage adds its own */

	/* Only for the stages that are part of the answer, which come first. */
	const PublishedAnswer *before;
	PublishedAnswer after;
	Draft draft; /* of the entry in the history */
} PublishState;

/* Any operation but "start" may be NULL. */
struct StageKind
{
	Size size; /* of its struct */
	StageInput input;
	int settings; /* the CONCERNS_ bits of the settings whose change makes a stage useless */

	/* Do its stages write the row of cod3.answer and the history?  All such publish together. */
	bool in_answer;

	/* Sets up a zeroed struct: in a transaction, in the stage's memory, as the table's owner. */
	void (*start)(Stage *stage, const StageSetup *setup);

	/* Is the stage still right for a request of its kind?  Without this, a kind has one stage. */
	bool (*has_subject)(const Stage *stage, const void *subject);

	/* Must it be made anew, though its definition is the same?  This is asked in each round. */
	bool (*is_outdated)(const Stage *stage, Oid owner);

	/* In the round's first transaction, as the table's owner. */
	void (*close_batch)(Stage *stage, Batch *batch);

	/*
	 * Likewise, but only in a joint round, whether or not there were changes.  It is for work that
	 * is put off until then; see worker/joint_round.c.  An error fails the monitor.
	 */
	void (*catch_up)(Stage *stage, Batch *batch);

	/* In place of close_batch, in a round that has no changes.  It must raise no error. */
	void (*follow_clock)(Stage *stage, TimestampTz now);

	/* With INPUT_TABLE: how many rows it holds, and the condition that selects them. */
	int64 (*held_rows)(const Stage *stage, Expr **condition);

	/*
	 * For long work.  There is no transaction, and so no catalog.  Returns false if a row was taken
	 * away that had never come.
	 */
	bool (*settle)(Stage *stage);

	/* Statements for indexes that would save it memory.  This may follow an error. */
	List *(*wanted_indexes)(const Stage *stage);

	/* Before it is filled with all of a table's own rows: the Footprints that it will have. */
	List *(*footprints)(const Stage *stage);

	/* Sets the figures that it knows.  This may be called in the middle of any other operation. */
	void (*report)(Stage *stage, MonitorStatus *status);

	/* Has it anything to publish?  This is asked only if "is_published" is set. */
	bool (*has_news)(const Stage *stage, bool rows_changed);

	/*
	 * "publish" has an open catalog, and is also called when only another stage has news.  Its
	 * transaction may be rolled back, so it must leave the stage as it is until "committed".
	 */
	void (*publish)(Stage *stage, PublishState *state);
	void (*committed)(Stage *stage);

	/* Removes what a stage of this kind once published, from a monitor that no longer has one. */
	void (*publish_absence)(PublishState *state);

	/* Marks what its stages have published as unknown.  The monitor may have no stages at all. */
	void (*publish_doubt)(const Definition *definition, const char *reason);

	/*
	 * For cod3_verify, on a stage that was filled with the snapshot of the published answer.  It
	 * has an open catalog, and returns a C string for each way in which the stored rows are wrong.
	 */
	List *(*verify)(Stage *stage, const Definition *definition, const PublishedAnswer *published);
};

#endif
