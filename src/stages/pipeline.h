/*
 * pipeline.h
 *	  Passes a monitor's rows through its window, and on to its stages.
 */
#ifndef COD3_PIPELINE_H
#define COD3_PIPELINE_H

#include "stages/stage_group.h"

typedef struct Pipeline
{
	Budget *budget;
	Scope *scope; /* the monitor's own, without any stage's extras */
	ExpressionGuard *guard;
	Bitmapset *attnums;		   /* of the columns that this scope reads */
	Bitmapset *stored_attnums; /* of the columns that capture must cover for all stages */
	bool reads_other_columns;  /* does a stage read any beyond "attnums"? */

	StageGroup filled;	/* these follow the changes */
	StageGroup waiting; /* these have yet to be filled */

	bool is_built;	  /* has it been filled once? */
	bool is_complete; /* are all stages that the definition asks for filled? */
	bool may_publish; /* are all filled but those that may start late? */

	/* For publish.c. */
	bool is_published; /* has it published since its definition last changed? */
	TimestampTz prune_at;
} Pipeline;

/* These need a transaction that has locked the table, and the identity of the table's owner. */
extern Pipeline *pipeline_create(Budget *budget, const Definition *definition, Relation rel);
extern void pipeline_follow(Pipeline *pipeline, const Definition *definition, List *requests,
							int changed_settings, Relation rel);
extern bool pipeline_has_outdated_stage(const Pipeline *pipeline, Oid owner);
extern void pipeline_require_room(const Pipeline *pipeline, TableSize size);
extern void pipeline_fill(Pipeline *pipeline, TimestampTz now);
extern RowSink pipeline_sink(Pipeline *pipeline);
extern void pipeline_close_batch(Pipeline *pipeline, TimestampTz now, bool awaited);
extern void pipeline_catch_up(Pipeline *pipeline, TimestampTz now);
extern bool pipeline_has_only_present_rows(const Pipeline *pipeline);
extern List *pipeline_wanted_indexes(const Pipeline *pipeline);

extern bool pipeline_admit_waiting(Pipeline *pipeline);
extern void pipeline_drop_waiting(Pipeline *pipeline);
extern void pipeline_follow_clock(Pipeline *pipeline, TimestampTz now);
extern bool pipeline_probes(const Pipeline *pipeline);
extern bool pipeline_settle(Pipeline *pipeline);
extern void pipeline_report(const Pipeline *pipeline, MonitorStatus *status);

/* This needs an open catalog. */
extern List *pipeline_verify(const Pipeline *pipeline, const Definition *definition,
							 const PublishedAnswer *published);

static inline List *
pipeline_stages(const Pipeline *pipeline)
{
	return list_concat_copy(pipeline->filled.stages, pipeline->waiting.stages);
}

/* During the first fill, this is the number read so far. */
static inline int64
pipeline_rows(const Pipeline *pipeline)
{
	return pipeline->is_built ? pipeline->filled.rows : pipeline->waiting.rows;
}

#endif
