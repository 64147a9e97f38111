/*
 * relevance.h
 *	  The COD3 paper's ranking of single fields as left sides.
 */
#ifndef COD3_RELEVANCE_H
#define COD3_RELEVANCE_H

#include "repairs/coded_table.h"

typedef struct Relevance
{
	int field;
	double relevance;
} Relevance;

extern int rank_by_relevance(Budget *budget, const SetList *left_sides, int nfields,
							 Relevance *ranked);
extern List *relevant_rules(CodedTable *table, const DiscoveryOptions *options);

#endif
