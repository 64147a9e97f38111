/*
 * source_arguments.c
 *	  The arguments with which cod3_schema and cod3_identifiers say what to read.
 */
#include "compat.h"

#include "api/arguments.h"
#include "api/source_arguments.h"
#include "readers/monitor_source.h"

/* The arguments begin with rel and monitor, and sample_rows follows the one at "filter". */
Source *
source_arguments(FunctionCallInfo fcinfo, int filter)
{
	int64 sample_rows = count_argument(fcinfo, filter + 1, 1, 0);
	Definition *definition;
	Source *source =
		source_open_monitor(relation_argument(fcinfo, 0), text_argument(fcinfo, 1, NULL),
							text_argument(fcinfo, filter, NULL), &definition);

	source->sample_rows = sample_rows;
	return source;
}
