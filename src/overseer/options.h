/*
 * options.h
 *	  The settings of a monitor's profiler and analyzer.
 */
#ifndef COD3_OVERSEER_OPTIONS_H
#define COD3_OVERSEER_OPTIONS_H

#include "window/spec.h"

#define MAX_PANES 10000
#define MAX_GROUP_SIZE 8

typedef struct OverseerOptions
{
	bool has_slide; /* without one, a monitor has no overseer */
	Interval slide;
	int group_size;
	double alpha;
	double state_capacity;
	Interval time_budget;
	List *mandatory; /* names in their standard form */
	List *hidden;
} OverseerOptions;

extern void overseer_options_check(const OverseerOptions *options, const WindowOptions *window);
extern void overseer_options_check_scope(const OverseerOptions *options, const Scope *scope);
extern int64 fixed_length(const Interval *interval);

#endif
