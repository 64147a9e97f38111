/*
 * ranking.h
 *	  Scores the queries that a window allows, without trying every combination of its fields.
 */
#ifndef COD3_RANKING_H
#define COD3_RANKING_H

#include "overseer/coreset.h"
#include "overseer/grouping.h"
#include "overseer/sample.h"

/* What is known about the window to be summarized. */
typedef struct WindowFacts
{
	const Roster *roster; /* whose counts are this window's */
	PaneRange panes;
	int64 rows;
	int64 capacity; /* the most groups that may be stored for a pane */
	SampleView *sample;
	Coverage *coverage;
} WindowFacts;

typedef struct Candidate
{
	GroupBy by;
	double representativeness;
	double continuity; /* NaN if there is no previous query */
	double score;
	double groups; /* in the pane that has most; until it is counted, an upper bound */
	bool counted;

	/* For ties. */
	bool incumbent;
	int constants;
	int64 values; /* that its fields have, over all rows */
	uint64 name_hash;
} Candidate;

typedef struct Ranking Ranking;

/* All of this lives in the current memory context.  The names of queries may be NIL. */
extern Ranking *ranking_create(const WindowFacts *facts, const List *previous,
							   const List *incumbent);
extern bool ranking_allows(const Ranking *ranking, const GroupBy *by);
extern List *ranking_search(Ranking *ranking, const List *wanted);

#endif
