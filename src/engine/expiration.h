/*
 * expiration.h
 *	  Updates the covers after an agree set has lost its witness.
 */
#ifndef COD3_EXPIRATION_H
#define COD3_EXPIRATION_H

#include "negative_cover.h"
#include "positive_cover.h"

extern void find_witnesses(NegativeCover *negative, const FieldWord *fields, FieldWord *rhs);
extern bool expire_agree_set(NegativeCover *negative, PositiveCover *positive,
							 const FieldWord *lost);

#endif
