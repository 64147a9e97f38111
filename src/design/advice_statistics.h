/*
 * advice_statistics.h
 *	  Advises the extended statistics that mend the most estimates for their cost.
 */
#ifndef COD3_ADVICE_STATISTICS_H
#define COD3_ADVICE_STATISTICS_H

#include "design/adviser.h"
#include "repairs/coded_reading.h"
#include "repairs/rule_ranking.h"

extern void advise_statistics(Adviser *adviser, CodedTable *table, const CodedReading *reading,
							  const RuleRanking *ranking);

#endif
