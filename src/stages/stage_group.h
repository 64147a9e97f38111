/*
 * stage_group.h
 *	  Sends rows through a window, and on to some stages that all get the same ones.
 */
#ifndef COD3_STAGE_GROUP_H
#define COD3_STAGE_GROUP_H

#include "stages/stage.h"

typedef struct StageGroup
{
	List *stages;
	Scope scope;	   /* of those rows: the monitor's, with the extras of all stages up to these */
	int64 table_rows;  /* in the window, or in the table if there is none */
	int64 rows;		   /* that the stages have: those, or else their elements */
	bool rows_changed; /* since the last publication */

	Budget *budget; /* the pipeline's */
	Window *window; /* NULL unless the monitor has one, and a stage has INPUT_WINDOW */
	Budget *window_budget;

	/* Room to put a stage's extras where its own scope has them. */
	Datum *values;
	bool *nulls;
} StageGroup;

extern bool stage_group_has_input(const StageGroup *group, StageInput input);
extern RowSink stage_group_sink(StageGroup *group);
extern RowSink stage_group_window_output(StageGroup *group);
extern void stage_group_drop_window(StageGroup *group);

/* These may read the table, with the active snapshot. */
extern void stage_group_fill(StageGroup *waiting, const StageGroup *filled, TimestampTz now);
extern void stage_group_advance_window(const StageGroup *group, TimestampTz now);
extern void stage_group_close_batch(StageGroup *group, TimestampTz now, bool awaited);
extern void stage_group_catch_up(StageGroup *group, TimestampTz now);

#endif
