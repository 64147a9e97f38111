/*
 * edge_plan.h
 *	  Chooses the groups of fields that get edges.
 */
#ifndef COD3_EDGE_PLAN_H
#define COD3_EDGE_PLAN_H

#include "validation_graph.h"

#define MAX_EDGE_SETS 64

typedef struct EdgeGroup
{
	FieldSet fields;

	/*
	 * An exact group serves only the left side that equals it.  All paths on one of its edges
	 * agree on that side's right sides, so comparing with one of them is enough.
	 */
	bool exact;
} EdgeGroup;

/* How many paths have each agree set with a typical row, which tells what a group would cost. */
typedef struct AgreeCounts
{
	SetList sets;
	float *per_row;
} AgreeCounts;

extern void agree_counts_measure(AgreeCounts *agree_counts, const ValidationGraph *graph);
extern int edges_plan(const ValidationGraph *graph, const AgreeCounts *agree_counts,
					  const SetList *unserved, EdgeGroup *groups, int limit);

static inline bool
edge_group_serves(int words, const EdgeGroup *group, const FieldWord *lhs)
{
	return group->exact ? set_equals(words, group->fields, lhs)
						: set_is_subset(words, group->fields, lhs);
}

#endif
