/*
 * doubts.h
 *	  Left sides that hold, but might do so without some of their fields.
 */
#ifndef COD3_DOUBTS_H
#define COD3_DOUBTS_H

#include "grouped_list.h"

/* Each doubtful field doubles the subsets that may have to be looked up. */
#define MAX_DOUBTFUL_FIELDS 6

/* An entry of a list of doubts is three sets: a left side, its right sides, and those fields. */
static inline SetList
doubts_empty(int words)
{
	return set_list_empty(3 * words);
}

extern void doubts_add(Runtime *runtime, SetList *doubts, const FieldWord *lhs,
					   const FieldWord *right_sides, const FieldWord *fields);
extern void doubts_keep_minimal(Runtime *runtime, SetList *doubts, const SetList *certain);

#endif
