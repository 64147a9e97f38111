/*
 * relevance.h
 *	  The paper's ranking of single fields as left sides.
 */
#ifndef COD3_RELEVANCE_H
#define COD3_RELEVANCE_H

#include "repairs/sheet.h"

typedef struct Relevance
{
	int field;
	double relevance;
} Relevance;

extern int rank_by_relevance(Budget *budget, const SetList *left_sides, int nfields,
							 Relevance *ranked);
extern List *relevant_rules(Sheet *sheet, const DiscoveryOptions *options);

#endif
