/*
 * options.c
 *	  The settings of a monitor's profiler and analyzer.
 */
#include "compat.h"

#include "overseer/options.h"

void
overseer_options_check(const OverseerOptions *options, const WindowOptions *window)
{
	if (options->has_slide)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED), errmsg("panes are not supported"),
				errhint("Leave out \"slide\"."));
}
