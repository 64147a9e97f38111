/*
 * publish.h
 *	  Writes a monitor's answer, history and verdicts, or its error, where readers find them.
 */
#ifndef COD3_PUBLISH_H
#define COD3_PUBLISH_H

#include "store/history.h"
#include "worker/pipeline.h"

/* How much of a pipeline's state is published.  All zero stands for none. */
typedef struct PublishedMarks
{
	AnswerMark answer;
	uint64 census_version;
	uint64 rows_version;
	TimestampTz prune_at;
} PublishedMarks;

/* A rows_version for when the published verdicts are those of no rows. */
#define NO_VERDICTS PG_UINT64_MAX

extern bool publish_is_needed(const Pipeline *pipeline, const PublishedMarks *marks);
extern void publish_committed(const Pipeline *pipeline, PublishedMarks *marks);

/* These need an open catalog, and the table's definitions held still. */
extern int64 publish_pipeline(const Definition *definition, const Pipeline *pipeline,
							  const PublishedMarks *marks);
extern void publish_unknown_verdicts(const Definition *definition, const char *reason);
extern void publish_error(const Definition *definition, const ErrorData *error);

/* publish_dependencies.c */
extern int64 publish_dependencies(const Definition *definition, Discovery *discovery,
								  const AnswerMark *mark, const Published *before, Draft *draft);

/* publish_schema.c */
extern char *publish_schema(const Definition *definition, const Census *census, Draft *draft);

#endif
