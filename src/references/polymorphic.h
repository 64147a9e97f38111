/*
 * polymorphic.h
 *	  Finds the fields whose target differs from row to row, as a field beside them says.
 */
#ifndef COD3_POLYMORPHIC_H
#define COD3_POLYMORPHIC_H

#include "references/referrer.h"

extern List *find_polymorphic_pairs(const ReferenceContext *context, const List *referrers,
									const List *keys);

#endif
