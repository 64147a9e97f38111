/*
 * estimate.h
 *	  Guesses a monitor's size from the planner's statistics.
 */
#ifndef COD3_ESTIMATE_H
#define COD3_ESTIMATE_H

#include "capture/layout.h"
#include "stages/footprint.h"

extern TableSize estimate_size(const Layout *layout);
extern double estimate_rows(const Layout *layout, int64 window_rows);
extern double estimate_memory(const Scope *scope, double rows);

#endif
