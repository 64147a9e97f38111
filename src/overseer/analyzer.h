/*
 * analyzer.h
 *	  Chooses the query that summarizes a window, and keeps its results and those of its rivals.
 */
#ifndef COD3_ANALYZER_H
#define COD3_ANALYZER_H

#include "overseer/panes.h"
#include "overseer/query_search.h"
#include "overseer/record.h"

typedef struct Analyzer
{
	const KnownFields *fields;
	Panes *panes;
	List *stored;	  /* Groupings */
	Grouping *chosen; /* one of them, or NULL */
	int64 capacity;	  /* at the last choice */
	List *oversized;  /* the OversizedQueries found during this slide */

	/* While this is set, the rows that the table gives are for it alone. */
	Grouping *filling;
	bool may_use_files; /* to count its groups, should they not fit in memory? */
} Analyzer;

extern Analyzer *analyzer_create(const KnownFields *known, Panes *panes);
extern int64 analyzer_capacity(const OverseerOptions *options, int64 rows_in_pane);
extern void analyzer_add(Analyzer *analyzer, FlatRow *row, int64 rows_in_pane);
extern void analyzer_forget(Analyzer *analyzer, PaneRange range);
extern List *analyzer_choose(Analyzer *analyzer, const WindowStatistics *stats,
							 const QueryChoice *choice, bool reconsider);
extern List *analyzer_chosen_names(const Analyzer *analyzer);
extern void analyzer_report(const Analyzer *analyzer, const List *candidates, SlideRecord *record);

#endif
