/*
 * advice_statistics.h
 *	  Advises the extended statistics that mend the most estimates for their cost.
 */
#ifndef COD3_ADVICE_STATISTICS_H
#define COD3_ADVICE_STATISTICS_H

#include "design/adviser.h"
#include "repairs/coded_reading.h"

extern void advise_statistics(Adviser *adviser, CodedTable *table, const CodedReading *reading);

#endif
