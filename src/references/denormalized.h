/*
 * denormalized.h
 *	  Finds the pairs that merely repeat a link which another pair makes.
 */
#ifndef COD3_DENORMALIZED_H
#define COD3_DENORMALIZED_H

#include "references/reference.h"

extern List *plan_denormalization_tests(Budget *budget, const List *references);
extern void demote_denormalized(const List *tests);
extern void demote_embedded_copies(const List *winners);

#endif
