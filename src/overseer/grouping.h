/*
 * grouping.h
 *	  The partial results of one query: each group's rows and measures in each pane.
 */
#ifndef COD3_GROUPING_H
#define COD3_GROUPING_H

#include "overseer/known_fields.h"
#include "overseer/pane_map.h"
#include "overseer/record.h"

/* The fields that a query groups by, in the order of their numbers. */
typedef struct GroupBy
{
	int size;
	FieldId fields[MAX_GROUP_SIZE];
} GroupBy;

static inline bool
same_group_by(const GroupBy *a, const GroupBy *b)
{
	return a->size == b->size && memcmp(a->fields, b->fields, a->size * sizeof(FieldId)) == 0;
}

typedef struct Grouping
{
	MemoryContext context;
	const KnownFields *fields;
	GroupBy by;
	int64 since; /* it has the rows from this pane on; AFTER_ALL_PANES if it has given up */
	struct groups_hash *groups;
	PaneMap sizes; /* how many groups each pane has */

	/* For grouping_fill. */
	Size measured;			  /* the size of its context when memory was last measured */
	struct GroupTally *tally; /* takes the rows once memory is full */
	bool has_only_sizes;	  /* has that happened, so that it cannot be reported? */
} Grouping;

extern Grouping *grouping_create(const KnownFields *known, const GroupBy *by, int64 since);
extern void grouping_free(Grouping *grouping);
extern void grouping_add(Grouping *grouping, FlatRow *row, int64 most_groups);
extern void grouping_fill(Grouping *grouping, FlatRow *row, int64 most_groups);
extern void grouping_end_filling(Grouping *grouping);
extern void grouping_forget(Grouping *grouping, PaneRange range);
extern PaneRange grouping_gaps(Grouping *grouping, PaneRange window);
extern int64 grouping_size(const Grouping *grouping, PaneRange window);
extern void grouping_report(const Grouping *grouping, PaneRange window, SlideRecord *record);

#endif
