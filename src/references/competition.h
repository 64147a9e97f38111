/*
 * competition.h
 *	  Decides the pairs of a schema together, and lowers the score of each that loses.
 */
#ifndef COD3_COMPETITION_H
#define COD3_COMPETITION_H

#include "references/reference.h"

extern void resolve_competition(Budget *budget, const List *collections, List *references,
								const List *tests);

#endif
