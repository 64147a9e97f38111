/*
 * search.h
 *	  Finds minimal dependencies as the minimal hitting sets of the rows' difference sets.
 */
#ifndef COD3_SEARCH_H
#define COD3_SEARCH_H

#include "negative_cover.h"
#include "positive_cover.h"

/*
 * Both add to the negative cover whatever they learn, and stop early once the positive cover
 * overflows.
 */
extern void search_all(NegativeCover *negative, PositiveCover *positive, PathId first_unproven,
					   double *progress);
extern void search_within(NegativeCover *negative, PositiveCover *positive, const FieldWord *fields,
						  const FieldWord *rhs);

#endif
