/*
 * overseer_stage.h
 *	  The stage that runs a monitor's overseer, and stores its records.
 */
#ifndef COD3_OVERSEER_STAGE_H
#define COD3_OVERSEER_STAGE_H

#include "overseer/overseer.h"
#include "stages/stage.h"

extern Overseer *overseer_stage_overseer(const Stage *stage);
extern bool overseer_stage_has_records(const Stage *stage);
extern void overseer_resume_monitor(Overseer *overseer, const Definition *definition);

#endif
