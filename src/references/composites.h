/*
 * composites.h
 *	  Finds the candidate pairs whose key has several fields.
 */
#ifndef COD3_COMPOSITES_H
#define COD3_COMPOSITES_H

#include "references/referrer.h"

extern void pair_with_composite(const ReferenceContext *context, const List *referrers, Key *key);
extern void pair_with_wider_keys(const ReferenceContext *context, const List *referrers,
								 Reference *narrow);

#endif
