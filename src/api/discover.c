/*
 * discover.c
 *	  cod3_discover and cod3_discover_keys.
 */
#include "compat.h"

#include "api/arguments.h"
#include "api/former.h"
#include "api/results.h"
#include "coded/coded_file.h"
#include "readers/search_limit.h"
#include "search/approximation.h"
#include "search/file_discovery.h"
#include "shards/shard_discovery.h"
#include "support/storage.h"

SQL_FUNCTION(cod3_discover_0_2);
FORMER_SQL_FUNCTION(cod3_discover, cod3_discover_0_2);
SQL_FUNCTION(cod3_discover_keys_0_2);
FORMER_SQL_FUNCTION(cod3_discover_keys, cod3_discover_keys_0_2);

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
	ARG_SAMPLE_ROWS,
	ARG_EACH
};

typedef struct DiscoveryCall
{
	Results *results;
	const ScopeOptions *scope;
	const DiscoveryOptions *options;
	int64 sample_rows;
	Oid relid;
} DiscoveryCall;

static void
discover_approximately(Results *results, Source *source, const DiscoveryOptions *options)
{
	CodedFile *file = coded_file_read(source, options->min_support, false);
	Answer *fields = answer_create(encoder_field_names(file->encoder));
	Approximations *found;

	encoder_mention_absent_paths(file->encoder);
	found = approximations_find(source->budget, file->rows, options);
	coded_file_close(file);

	/* With no keys to put, this says why there are none. */
	if (options->keys && found->count == 0)
		results_keys(results, source->budget, fields, options->max_lhs);
	for (Size i = 0; i < found->count; i++)
	{
		const Approximation *item = &found->items[i];
		MemoryContext caller = MemoryContextSwitchTo(results->row_context);

		results_put(results,
					names_array(answer_names(fields, set_list_at(&found->left_sides, item->lhs))));
		MemoryContextSwitchTo(caller);
		if (!options->keys)
			results_put_text(results, fields->fields[item->rhs]);
		results_put(results, Float8GetDatum(item->error));
	}
}

static void
put_exact_answer(const DiscoveryCall *call, Budget *budget, Answer *answer)
{
	if (call->options->keys)
		results_keys(call->results, budget, answer, call->options->max_lhs);
	else
		results_dependencies(call->results, budget, answer);
}

/* This stays out of search_try, since in a subtransaction Citus runs less of a join at once. */
static bool
put_answer_of_shards(const DiscoveryCall *call)
{
	Source *source;
	Answer *answer;

	if (call->sample_rows > 0 || !relation_is_distributed(call->relid))
		return false;
	source = source_open_plain(call->relid, call->scope);
	answer = discover_on_shards(shards_find(source), call->options);
	if (answer != NULL)
		put_exact_answer(call, source->budget, answer);
	source_close(source);
	return answer != NULL;
}

static void
put_answer(void *arg)
{
	const DiscoveryCall *call = arg;
	const DiscoveryOptions *options = call->options;
	Source *source = source_open_plain(call->relid, call->scope);

	source->sample_rows = call->sample_rows;
	if (options->max_error > 0)
		discover_approximately(call->results, source, options);
	else
		put_exact_answer(call, source->budget, source_discover(source, options));
	source_close(source);
}

static Datum
discover(FunctionCallInfo fcinfo, bool keys)
{
	Results *results = results_begin(fcinfo, keys ? 2 : 3);
	ScopeOptions scope = {
		.fields = fields_argument(fcinfo, ARG_FIELDS),
		.exclude = names_argument(fcinfo, ARG_EXCLUDE),
		.filter = text_argument(fcinfo, ARG_FILTER, NULL),
		.each = text_argument(fcinfo, ARG_EACH, NULL),
	};
	DiscoveryOptions options = {
		.max_lhs = (int) count_argument(fcinfo, ARG_MAX_LHS, 0, MAX_FIELDS),
		.distinct_nulls = distinct_nulls_argument(fcinfo, ARG_NULLS),
		.dependencies = !keys,
		.keys = keys,
		.grouped = !keys,
		.max_error = share_argument(fcinfo, ARG_MAX_ERROR, 0),
		.min_support = share_argument(fcinfo, ARG_MIN_SUPPORT, 0),
	};
	int64 sample_rows = count_argument(fcinfo, ARG_SAMPLE_ROWS, 1, 0);
	DiscoveryCall call = {results, &scope, &options, sample_rows,
						  relation_argument(fcinfo, ARG_REL)};
	ErrorData *limit = put_answer_of_shards(&call) ? NULL : search_try(put_answer, &call);

	if (limit != NULL)
		search_refuse(limit, call.relid, &scope, keys);
	return (Datum) 0;
}

Datum
cod3_discover_0_2(PG_FUNCTION_ARGS)
{
	return discover(fcinfo, false);
}

Datum
cod3_discover_keys_0_2(PG_FUNCTION_ARGS)
{
	return discover(fcinfo, true);
}
