/*
 * reference_stage.h
 *	  The stage that keeps a table's schema and identifiers, and its part of the references.
 */
#ifndef COD3_REFERENCE_STAGE_H
#define COD3_REFERENCE_STAGE_H

#include "kept/kept_table.h"
#include "stages/pipeline.h"

extern KeptTable *pipeline_kept_table(const Pipeline *pipeline);

#endif
