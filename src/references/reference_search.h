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
	List *sources;	   /* of all tables that were opened, the last first */
	List *collections; /* of those that were not skipped, in order of name */
	List *references;  /* those that reach min_score, best first */
} ReferenceSearch;

/* Gives each Reference its exact counts, or returns false if those cannot be had yet. */
typedef bool (*Measurer)(const ReferenceContext *context, const List *collections,
						 const List *references);

extern bool references_among(const ReferenceContext *context, const List *collections,
							 Measurer measure, List **result);
extern ReferenceSearch *find_references(const ReferenceOptions *options);
extern void reference_search_end(ReferenceSearch *search);

#endif
