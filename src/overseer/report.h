/*
 * report.h
 *	  Counts a window's fields, and writes the sections of a record that need no choices.
 */
#ifndef COD3_REPORT_H
#define COD3_REPORT_H

#include "overseer/panes.h"
#include "overseer/ranking.h"
#include "overseer/record.h"

/* A pane's tally counts each field's values of each type. */
static inline uint64
typed_field_key(FieldId field, JsonType kind)
{
	return (uint64) field * NUM_JSON_TYPES + kind;
}

extern int64 count_fields(Roster *roster, const Panes *panes, PaneRange range);
extern void report_panes(const Panes *panes, PaneRange window, SlideRecord *record);
extern void report_slide(const Panes *panes, PaneRange window, int64 rows, SlideRecord *record);
extern void report_support(Roster *roster, const Panes *panes, PaneRange window,
						   SlideRecord *record);
extern int report_strengths(const WindowFacts *facts, int most_dimensions, SlideRecord *record);

#endif
