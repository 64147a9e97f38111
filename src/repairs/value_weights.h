/*
 * value_weights.h
 *	  Adds up weights by code, to find the greatest sum.
 */
#ifndef COD3_VALUE_WEIGHTS_H
#define COD3_VALUE_WEIGHTS_H

#include "repairs/coded_table.h"

typedef struct LoggedWeight
{
	Code code;
	double weight;
} LoggedWeight;

typedef struct ValueWeights
{
	Size ncodes;  /* those below this are summed at once */
	double *sums; /* by code */
	Code *summed; /* the codes whose sums are not zero */
	Size nsummed;
	PagedArray *log; /* the weights of higher codes */
} ValueWeights;

extern ValueWeights value_weights_create(CodedTable *table, const Splitter *splitter);
extern double value_weights_greatest(ValueWeights *weights);
extern void value_weights_reset(ValueWeights *weights);
extern void value_weights_free(ValueWeights *weights);

/* The weight must be above zero. */
static inline void
value_weights_add(ValueWeights *weights, Code code, double weight)
{
	if (code >= weights->ncodes)
	{
		*(LoggedWeight *) paged_append(weights->log) = (LoggedWeight){code, weight};
		return;
	}
	if (weights->sums[code] == 0)
		weights->summed[weights->nsummed++] = code;
	weights->sums[code] += weight;
}

#endif
