/*
 * orphan_counter.h
 *	  Counts the orphans of a foreign key rule, as rows come and go in both of its tables.
 */
#ifndef COD3_ORPHAN_COUNTER_H
#define COD3_ORPHAN_COUNTER_H

#include "references/key_ends.h"
#include "rules/evidence_row.h"

typedef struct ValueCopies
{
	int64 copies[NUM_SIDES];
	struct ExampleRow *example; /* or NULL */
} ValueCopies;

/* The totals mean something only while both sides are at the end of a batch, and one snapshot. */
typedef struct OrphanCounter
{
	Budget *budget;
	KeyEnd ends[NUM_SIDES];
	Budget *values_budget; /* of the values, counts and coders: "budget", unless they may spill */
	const EvidenceLayout *layout; /* of the examples, or NULL if none are kept */
	MemoryContext example_context;
	Dictionary *values;
	ValueCopies *counts; /* by code */
	Size capacity;
	Code unused;	   /* codes that neither side has */
	int64 *present;	   /* by part, the child's rows or elements that have a value there */
	int64 checked;	   /* rows or elements */
	int64 orphans;	   /* of those */
	int64 lost_values; /* the distinct values of those */
	int64 changes;	   /* grows with each */
	bool is_changing;  /* if this stays set, an error has left it half changed */

	/* If set, it tells whether a change counts for its value; see orphan_prober.c. */
	bool (*counts_value)(void *arg, KeySide side, Image value, int64 copies);
	void *counts_value_arg;
} OrphanCounter;

extern OrphanCounter *orphan_counter_create(Budget *budget, const KeyEnd *ends, bool may_spill);
extern void orphan_counter_clear(OrphanCounter *counter);
extern void orphan_counter_add(OrphanCounter *counter, KeySide side, Row *row, int64 copies);
extern void orphan_counter_forget_parent(OrphanCounter *counter);
extern void orphan_counter_set_parents(OrphanCounter *counter, Image value, int64 parents);
extern void orphan_counter_keep(OrphanCounter *counter,
								bool (*stays)(const ValueCopies *value, void *arg), void *arg);
extern bool orphan_counter_is_sparse(const OrphanCounter *counter);
extern char *orphan_counter_example(const OrphanCounter *counter, Code code);

static inline bool
value_is_lost(const ValueCopies *value)
{
	return value->copies[SIDE_CHILD] != 0 && value->copies[SIDE_PARENT] <= 0;
}

#endif
