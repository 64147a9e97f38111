/*
 * watch_stage.h
 *	  What a worker asks of the stages of watches after an error.
 */
#ifndef COD3_WATCH_STAGE_H
#define COD3_WATCH_STAGE_H

#include "stages/pipeline.h"

extern void mark_watches_that_raise_errors(const Pipeline *pipeline, const List *watches);

#endif
