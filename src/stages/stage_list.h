/*
 * stage_list.h
 *	  The kinds of stage, and which stages a monitor has.
 */
#ifndef COD3_STAGE_LIST_H
#define COD3_STAGE_LIST_H

#include "stages/stage.h"

extern const StageKind dependency_stage_kind;
extern const StageKind overseer_stage_kind;
extern const StageKind schema_stage_kind;
extern const StageKind pane_schema_stage_kind;
extern const StageKind watch_stage_kind;
extern const StageKind repair_stage_kind;
extern const StageKind reference_stage_kind;
extern const StageKind parent_stage_kind;

/* All of them, and then NULL. */
extern const StageKind *const stage_kinds[];

extern List *stage_requests(const Definition *definition);

#endif
