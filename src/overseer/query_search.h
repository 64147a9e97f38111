/*
 * query_search.h
 *	  Scores the queries that a window allows, without trying every combination of its fields.
 */
#ifndef COD3_QUERY_SEARCH_H
#define COD3_QUERY_SEARCH_H

#include "overseer/coreset.h"
#include "overseer/grouping.h"
#include "overseer/sample.h"

/* What is known about the window to be summarized. */
typedef struct WindowStatistics
{
	const KnownFields *fields; /* whose counts are this window's */
	PaneRange panes;
	int64 rows;
	int64 capacity; /* the most groups that may be stored for a pane */
	SampleView *sample;
	Coverage *coverage;
} WindowStatistics;

typedef struct QueryCandidate
{
	GroupBy by;
	double representativeness;
	double continuity; /* NaN if there is no previous query */
	double score;
	double groups; /* in the pane that has most; until it is counted, an upper bound */
	bool counted;

	/* These break ties; see compare_candidates. */
	bool is_current;
	int constants;
	int64 values; /* that its fields have, over all rows */
	uint64 name_hash;
} QueryCandidate;

typedef struct QuerySearch QuerySearch;

/* All of this lives in the current memory context.  The names of queries may be NIL. */
extern QuerySearch *query_search_create(const WindowStatistics *stats, const List *previous,
										const List *current);
extern List *query_search_run(QuerySearch *search, const List *wanted);

#endif
