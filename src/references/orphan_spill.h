/*
 * orphan_spill.h
 *	  Finishes counting a foreign key's orphans in temporary files, when its values are too many.
 */
#ifndef COD3_ORPHAN_SPILL_H
#define COD3_ORPHAN_SPILL_H

#include "references/orphan_counter.h"
#include "rules/group_spill.h"

typedef struct OrphanSpill
{
	OrphanCounter *counter;
	bool will_list;
	Size size_seen;		/* see budget_has_grown */
	GroupSpill *groups; /* NULL while all counts are in memory, and once closed */
	bool is_counted;

	/* See orphan_spill_enter_period. */
	int64 *by_period;
	int period;
} OrphanSpill;

/* Gets each part of a value that no parent has, and its rows.  It may leak memory. */
typedef void (*OrphanVisitor)(void *arg, const ComparedValue *value, int64 rows);

extern OrphanSpill *orphan_spill_create(OrphanCounter *counter, bool will_list);
extern void orphan_spill_make_room(OrphanSpill *spill);
extern void orphan_spill_enter_period(OrphanSpill *spill, int64 *by_period, int period);
extern void orphan_spill_count(OrphanSpill *spill);
extern void orphan_spill_list(OrphanSpill *spill, OrphanVisitor visit, void *arg);
extern void orphan_spill_close(OrphanSpill *spill);

static inline bool
has_spilled(const OrphanSpill *spill)
{
	return spill->groups != NULL;
}

#endif
