/*
 * discover.c
 *	  cod3_discover and cod3_discover_keys.
 */
#include "compat.h"

#include "api/arguments.h"
#include "api/results.h"
#include "monitor/source.h"

SQL_FUNCTION(cod3_discover);
SQL_FUNCTION(cod3_discover_keys);

enum
{
	ARG_REL,
	ARG_FIELDS,
	ARG_EXCLUDE,
	ARG_MAX_LHS,
	ARG_NULLS,
	ARG_MAX_ERROR,
	ARG_FILTER,
	ARG_MIN_SUPPORT,
	ARG_SAMPLE_ROWS
};

static Datum
discover(FunctionCallInfo fcinfo, bool keys)
{
	Results *results = results_begin(fcinfo);
	ScopeOptions scope = {
		.fields = fields_argument(fcinfo, ARG_FIELDS),
		.exclude = names_argument(fcinfo, ARG_EXCLUDE),
		.filter = text_argument(fcinfo, ARG_FILTER, NULL),
	};
	DiscoveryOptions options = {
		.max_lhs = (int) count_argument(fcinfo, ARG_MAX_LHS, 0, MAX_FIELDS),
		.distinct_nulls = distinct_nulls_argument(fcinfo, ARG_NULLS),
		.dependencies = !keys,
		.keys = keys,
		.min_support = share_argument(fcinfo, ARG_MIN_SUPPORT, 0),
	};
	int64 sample_rows = count_argument(fcinfo, ARG_SAMPLE_ROWS, 1, 0);
	Source *source;
	Answer *answer;

	if (share_argument(fcinfo, ARG_MAX_ERROR, 0) > 0)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot discover approximate dependencies or keys"),
				errhint("Leave \"max_error\" at 0."));

	source = source_open_plain(relation_argument(fcinfo, ARG_REL), &scope);
	source->sample_rows = sample_rows;
	answer = source_discover(source, &options);
	if (keys)
		results_keys(results, answer, options.max_lhs);
	else
		results_dependencies(results, answer);
	source_close(source);
	return (Datum) 0;
}

Datum
cod3_discover(PG_FUNCTION_ARGS)
{
	return discover(fcinfo, false);
}

Datum
cod3_discover_keys(PG_FUNCTION_ARGS)
{
	return discover(fcinfo, true);
}
