/*
 * group_summary.h
 *	  The lines of cod3_summary: each group's rows and measures in a window.
 */
#ifndef COD3_GROUP_SUMMARY_H
#define COD3_GROUP_SUMMARY_H

#include "overseer/known_fields.h"
#include "overseer/query_group.h"
#include "overseer/record.h"

typedef struct GroupTotal
{
	const QueryGroup *group;
	int64 rows;
} GroupTotal;

extern void summarize_groups(const KnownFields *known, GroupTotal *totals, int ntotals,
							 PaneRange window, SlideRecord *record);

#endif
