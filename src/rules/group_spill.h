/*
 * group_spill.h
 *	  Finishes counting a rule's groups in temporary files, when they are too many for memory.
 */
#ifndef COD3_GROUP_SPILL_H
#define COD3_GROUP_SPILL_H

#include "rules/tally_table.h"

#define UNRANKED (-1)

typedef struct GroupSpill GroupSpill;

/* Each gets a table that has all the tallies of the group, and may leak memory. */
typedef int64 (*GroupRanker)(void *arg, TallyTable *table, Code group);
typedef void (*GroupVisitor)(void *arg, TallyTable *table, Code group);

extern bool counts_must_spill(const Budget *own, const GroupSpill *spill);
extern GroupSpill *group_spill_create(Budget *budget, const Budget *counts, const TallyShape *shape,
									  bool will_list);
extern const TallyShape *group_spill_shape(const GroupSpill *spill);
extern void group_spill_add(GroupSpill *spill, Tally *tally);
extern GroupTotals group_spill_count(GroupSpill *spill, GroupRanker rank, void *arg);
extern void group_spill_list(GroupSpill *spill, GroupVisitor visit, void *arg);
extern void group_spill_close(GroupSpill *spill);

#endif
