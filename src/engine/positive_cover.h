/*
 * positive_cover.h
 *	  The minimal dependencies and keys: for each right side, a list of left sides.
 */
#ifndef COD3_POSITIVE_COVER_H
#define COD3_POSITIVE_COVER_H

#include "grouped_list.h"

/* Hears of each left side that joins the cover (change 1) or leaves it (change -1). */
typedef void (*CoverObserver)(void *arg, const FieldWord *lhs, int change);

typedef struct RightSide
{
	SetList lhs;
	size_t nsorted;	  /* how many at its front are known to be in order */
	uint64_t version; /* grows whenever lhs changes */

	/* Of the left sides at positive_cover_start_row, those still at the front and those broken. */
	size_t nstanding;
	size_t nbroken;
} RightSide;

typedef struct PositiveCover
{
	Runtime *runtime;
	int words;
	int nrhs; /* the fields, and last the row's identity */
	RightSide *rhs;
	SetList grouped; /* what a search for the whole answer finds, until it is ungrouped */
	size_t count;	 /* of the dependencies in either, except during that search */

	FieldSet fields;  /* what a left side may hold */
	FieldSet targets; /* the right sides that are wanted */
	int max_lhs;
	size_t max_count;
	bool would_overflow; /* has a search given up, knowing that the answer is too large? */

	CoverObserver observer;
	void *observer_arg;

	/* Scratch space. */
	SetList broken;
	SetList near;
} PositiveCover;

extern void positive_cover_init(PositiveCover *cover, Runtime *runtime, int nfields);
extern void positive_cover_clear_right_side(PositiveCover *cover, int rhs);
extern void positive_cover_clear(PositiveCover *cover);
extern void positive_cover_free(PositiveCover *cover);
extern const SetList *positive_cover_sorted(PositiveCover *cover, int rhs);
extern void positive_cover_add(PositiveCover *cover, const FieldWord *lhs, int rhs);
extern void positive_cover_ungroup(PositiveCover *cover);
extern void positive_cover_generalize(PositiveCover *cover, const FieldWord *lhs, int rhs);
extern void positive_cover_start_row(PositiveCover *cover);
extern void positive_cover_specialize(PositiveCover *cover, const FieldWord *agree, int rhs);
extern bool positive_cover_determines(const PositiveCover *cover, const FieldWord *set, int rhs);
extern size_t positive_cover_count_overlapping(const PositiveCover *cover, const FieldWord *set);

static inline bool
positive_cover_overflows(const PositiveCover *cover)
{
	return cover->count > cover->max_count || cover->would_overflow;
}

#endif
