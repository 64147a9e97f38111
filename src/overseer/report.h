/*
 * report.h
 *	  Counts a window's fields, and makes the sections of a record that follow from the counts.
 */
#ifndef COD3_REPORT_H
#define COD3_REPORT_H

#include "overseer/panes.h"
#include "overseer/query_search.h"
#include "overseer/record.h"

/* A pane counts each field's values of each type, under this key. */
static inline uint64
typed_field_key(FieldId field, JsonType kind)
{
	return (uint64) field * NUM_JSON_TYPES + kind;
}

extern int64 count_fields(KnownFields *known, const Panes *panes, PaneRange range);
extern void report_panes(const Panes *panes, PaneRange window, SlideRecord *record);
extern void report_slide(const Panes *panes, PaneRange window, int64 rows, SlideRecord *record);
extern void report_support(KnownFields *known, const Panes *panes, PaneRange window,
						   SlideRecord *record);
extern int report_strengths(const WindowStatistics *stats, int most_dimensions,
							SlideRecord *record);

#endif
