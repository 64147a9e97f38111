/*
 * parallel_search.h
 *	  Makes the server's parallel workers the helpers of an engine's searches.
 */
#ifndef COD3_PARALLEL_SEARCH_H
#define COD3_PARALLEL_SEARCH_H

#include "engine/team.h"
#include "support/budget.h"

typedef enum SearchKind
{
	SEARCH_EXACT,
	SEARCH_APPROXIMATE,
	SEARCH_SIEVE
} SearchKind;

extern const Team *parallel_search_team(Budget *budget, SearchKind kind);

#endif
