/*
 * denormalized.h
 *	  Finds the pairs that merely repeat a link which another pair makes.
 */
#ifndef COD3_DENORMALIZED_H
#define COD3_DENORMALIZED_H

#include "references/reference.h"

extern List *plan_denormalization_tests(Budget *budget, const List *references);
extern void mark_denormalized(const List *tests);

#endif
