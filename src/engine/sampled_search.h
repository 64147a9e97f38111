/*
 * sampled_search.h
 *	  Teaches an engine all that a long table refutes, while giving it only a sample of the rows.
 */
#ifndef COD3_SAMPLED_SEARCH_H
#define COD3_SAMPLED_SEARCH_H

#include "engine.h"
#include "sieve.h"

/* Any terms give the same answer, or none. */
typedef struct SamplingTerms
{
	RowId sample_rows;
	size_t max_repeats; /* of rows in the sample */
	size_t max_candidates;
	SieveLimits limits;
	KernelForm form;
	size_t many_per_field; /* with more candidates, a few are sieved first */
} SamplingTerms;

extern bool sampling_pays(RowId nrows);
extern SamplingTerms sampling_terms(RowId nrows);
extern bool sampled_search(Engine *engine, const EngineHost *host, const PackedRows *rows,
						   const SamplingTerms *terms, const Team *team);

#endif
