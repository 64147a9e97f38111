/*
 * engine_options.h
 *	  What an engine is to find, and by which means.
 */
#ifndef COD3_ENGINE_OPTIONS_H
#define COD3_ENGINE_OPTIONS_H

#include "fieldset.h"

/* How changes are absorbed.  The answer is the same; tests force each way in turn. */
typedef enum Strategy
{
	STRATEGY_CHEAPEST,
	STRATEGY_SCAN,	/* compare each new row with all others */
	STRATEGY_EDGES, /* compare it with the rows that share an edge */
	STRATEGY_JOIN,	/* compare all new rows at once, with those that share a part of a left side */
	STRATEGY_SEARCH /* search anew, from the known witnesses */
} Strategy;

typedef struct EngineOptions
{
	int nfields;		 /* at most MAX_FIELDS */
	int max_lhs;		 /* the largest left side or key to report */
	size_t max_results;	 /* dependencies and keys together */
	bool dependencies;	 /* find dependencies? */
	bool keys;			 /* find keys? */
	bool distinct_nulls; /* does NULL_CODE equal nothing, not even itself? */
	bool portable;		 /* avoid vector instructions? */
	Strategy strategy;
	double max_error; /* above 0, the share of rows that may be removed for a dependency to hold */
} EngineOptions;

#endif
