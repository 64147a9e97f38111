/*
 * advice_rules.h
 *	  The advice that follows from dependencies: extended statistics and lookup tables.
 */
#ifndef COD3_ADVICE_RULES_H
#define COD3_ADVICE_RULES_H

#include "design/adviser.h"
#include "repairs/rule_ranking.h"

extern void advise_statistics(Adviser *adviser, const CodedTable *coded,
							  const RuleRanking *ranking);
extern void advise_lookup_tables(Adviser *adviser, const CodedTable *coded,
								 const RuleRanking *ranking);

#endif
