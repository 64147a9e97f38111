/*
 * candidates.h
 *	  Finds the candidate pairs of fields and keys, which are worth measuring.
 */
#ifndef COD3_CANDIDATES_H
#define COD3_CANDIDATES_H

#include "references/reference.h"
#include "references/reference_context.h"

extern List *find_candidate_pairs(const ReferenceContext *context, const List *collections);

#endif
