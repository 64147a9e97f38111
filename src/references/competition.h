/*
 * competition.h
 *	  Lowers the scores of the pairs that a better pair explains.
 */
#ifndef COD3_COMPETITION_H
#define COD3_COMPETITION_H

#include "references/reference.h"

extern void resolve_competition(Budget *budget, int ncollections, List *references);

#endif
