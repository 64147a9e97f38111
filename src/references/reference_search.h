/*
 * reference_search.h
 *	  Finds the fields that refer to keys, within and between tables.
 */
#ifndef COD3_REFERENCE_SEARCH_H
#define COD3_REFERENCE_SEARCH_H

#include "references/reference.h"
#include "references/reference_context.h"
#include "references/reference_weights.h"

typedef struct ReferenceSearch
{
	Budget *budget;
	List *sources;	  /* of all tables that were opened, the last first */
	List *references; /* those that reach min_score, best first */
} ReferenceSearch;

extern ReferenceSearch *find_references(const ReferenceOptions *options);
extern void reference_search_end(ReferenceSearch *search);

#endif
