/*
 * search.h
 *	  Finds minimal dependencies as the minimal hitting sets of the rows' difference sets.
 */
#ifndef COD3_SEARCH_H
#define COD3_SEARCH_H

#include "pairing.h"
#include "search_state.h"

/* A node and all below it.  At the root, the field is -1. */
typedef struct Subtree
{
	FieldSet above; /* the parent's left side */
	int field;
	FieldSet rhs;
	FieldSet allowed;
	FieldSet exempt;
} Subtree;

extern void search_init(ExactSearch *search, const Refiner *refiner, const Kernels *kernels,
						PositiveCover *positive, double *progress);
extern void search_begin(ExactSearch *search, NegativeCover *negative, PositiveCover *positive,
						 PathId first_unproven, double *progress);
extern void search_end(ExactSearch *search);

/* These add to the negative cover whatever they learn, and stop once the positive one overflows. */
extern void search_from_root(ExactSearch *search, const FieldWord *fields, const FieldWord *rhs);
extern void search_subtree(ExactSearch *search, const Subtree *subtree);
extern void search_within(NegativeCover *negative, PositiveCover *positive, const FieldWord *fields,
						  const FieldWord *rhs, PathList paths);

#endif
