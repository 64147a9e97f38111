/*
 * overseer.h
 *	  Summarizes a stream pane by pane, and says at each slide what its window is like.
 */
#ifndef COD3_OVERSEER_H
#define COD3_OVERSEER_H

#include "overseer/options.h"
#include "overseer/record.h"
#include "rows/census.h"
#include "window/window.h"

typedef struct Overseer Overseer;

/* A set of Sections.  The summary brings the queries with it. */
#define SECTION_BIT(section) (1 << (section))
#define ALL_SECTIONS (SECTION_BIT(NUM_SECTIONS) - 1)

typedef struct ReportRequest
{
	int sections;
	int most_dimensions; /* whose strengths are listed */
	bool with_kinds;	 /* are the clusters to say which kinds they hold? */
	bool may_use_files;	 /* as a call may, whose overseer gets no more changes */
} ReportRequest;

extern Overseer *overseer_create(Budget *budget, const Scope *scope,
								 const OverseerOptions *options);
extern void overseer_resume(Overseer *overseer, const SlideRecord *record, bool altered);
extern RowSink overseer_sink(Overseer *overseer);
extern void overseer_advance(Overseer *overseer, const TableReader *reader);
extern bool overseer_has_slid(const Overseer *overseer);
extern bool overseer_needs_report(const Overseer *overseer);
extern List *overseer_report(Overseer *overseer, const TableReader *reader,
							 const ReportRequest *request);
extern int64 overseer_held_rows(const Overseer *overseer, Expr **condition);
extern int64 overseer_take_census(Overseer *overseer, Census *census);

#endif
