/*
 * value_weights.c
 *	  Adds up weights by code, to find the greatest sum.
 *
 * Where there is no room for a sum for each code, the weights of the high ones are logged, and
 * sorted if the sums are asked for.  The sort is stable, so each sum is rounded as it would have
 * been.
 */
#include "compat.h"

#include "repairs/value_weights.h"

/* Beside paged clusters, there is a sum for each so many bytes of the limit. */
#define LIMIT_PER_SUM 512

/* The room for a splitter in memory includes that for the sums. */
ValueWeights
value_weights_create(CodedTable *table, const Splitter *splitter)
{
	Size ncodes = table->columns.ncodes;

	if (splitter->store != NULL)
		ncodes = Min(ncodes, budget_limit(table->budget) / LIMIT_PER_SUM);
	return (ValueWeights){ncodes, runtime_zeroed(&table->runtime, ncodes, sizeof(double)),
						  runtime_resize(&table->runtime, NULL, ncodes, sizeof(Code)), 0,
						  paged_array_create(table->pager, sizeof(LoggedWeight), 0)};
}

double
value_weights_greatest(ValueWeights *weights)
{
	LoggedWeight sum = {NULL_CODE};
	double greatest = 0;

	for (Size i = 0; i < weights->nsummed; i++)
		greatest = Max(greatest, weights->sums[weights->summed[i]]);
	if (weights->log->count > 0)
		weights->log = paged_sort(weights->log, 0);
	for (Size i = 0; i < weights->log->count; i++)
	{
		const LoggedWeight *next = paged_get(weights->log, i);

		sum = (LoggedWeight){next->code, (next->code == sum.code ? sum.weight : 0) + next->weight};
		greatest = Max(greatest, sum.weight);
	}
	return greatest;
}

void
value_weights_reset(ValueWeights *weights)
{
	while (weights->nsummed > 0)
		weights->sums[weights->summed[--weights->nsummed]] = 0;
	if (weights->log->count > 0)
		paged_array_clear(weights->log);
}

void
value_weights_free(ValueWeights *weights)
{
	pfree(weights->sums);
	pfree(weights->summed);
	paged_array_free(weights->log);
}
