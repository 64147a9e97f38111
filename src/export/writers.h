/*
 * writers.h
 *	  A writer for each format.  Each reads only the model, under pinned settings.
 */
#ifndef COD3_WRITERS_H
#define COD3_WRITERS_H

#include "export/model.h"

extern void write_dbt(StringInfo out, const Model *model);
extern void write_odcs(StringInfo out, const Model *model);
extern void write_mermaid(StringInfo out, const Model *model);
extern void write_markdown(StringInfo out, const Model *model);

#endif
