/*
 * twin_fields.h
 *	  Finds the fields that group the rows alike, so that a search needs only one of each.
 */
#ifndef COD3_TWIN_FIELDS_H
#define COD3_TWIN_FIELDS_H

#include "negative_cover.h"
#include "positive_cover.h"

#define NO_TWIN (-1)

/* The arrays go by right side, and the last of those is the row's identity, which is alone. */
typedef struct TwinFields
{
	FieldSet leaders; /* the first of each set of twins, and the fields that have none */
	FieldSet twinned; /* the leaders that have twins */
	int *count;		  /* of a leader, itself included */
	int *next;		  /* in the same set, or NO_TWIN */
} TwinFields;

extern void twins_find(TwinFields *twins, const NegativeCover *negative);
extern void twins_free(TwinFields *twins, Runtime *runtime);
extern double twins_variants(const TwinFields *twins, int words, const FieldWord *lhs,
							 const FieldWord *right_sides);
extern void twins_complete_cover(const TwinFields *twins, PositiveCover *cover);

#endif
