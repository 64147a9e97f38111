/*
 * publish.h
 *	  Writes what a monitor's stages have found, or its error, where readers find it.
 */
#ifndef COD3_PUBLISH_H
#define COD3_PUBLISH_H

#include "stages/pipeline.h"

extern bool publish_is_due(const Pipeline *pipeline);
extern void publish_committed(Pipeline *pipeline);
extern void publish_note_withdrawal(Pipeline *pipeline);

/* These need an open catalog, and the table's definitions held still. */
extern int64 publish_pipeline(Pipeline *pipeline, const Definition *definition);
extern void publish_error(const Definition *definition, const ErrorData *error);
extern void publish_forget(Pipeline *pipeline, const Definition *definition);

#endif
