/*
 * reference_context.h
 *	  What every step of one search for references is given, and none changes.
 */
#ifndef COD3_REFERENCE_CONTEXT_H
#define COD3_REFERENCE_CONTEXT_H

#include "utils/snapshot.h"

#include "rows/scope.h"
#include "spill/byte_file.h"
#include "words/words.h"

typedef struct ReferenceOptions
{
	List *rels;				   /* OIDs; NIL for the readable tables on the search path */
	List *from_rels;		   /* NIL for all of those */
	bool searches_own_schemas; /* those of "from_rels", as if they were on the search path? */
	bool compare_values;
	bool keeps_implied; /* the pairs that follow from two others */
	double min_score;
	double min_support;
	const Budget *within; /* the budget of a call that does more than this search, or NULL */

	ScopeOptions scope; /* which fields and rows of each table that is named; all zero for all */

	/* For cod3_verify. */
	bool rels_are_found; /* are "rels" to be treated as tables that the caller did not name? */
	Snapshot snapshot;	 /* to read them in, or NULL for the caller's */
} ReferenceOptions;

typedef struct ReferenceContext
{
	ReferenceOptions options;
	Budget *budget;
	Vocabulary *vocabulary;
	ByteFile *spool_file; /* holds every spool of values */
} ReferenceContext;

#endif
