/*
 * advice_lookups.h
 *	  Advises the lookup tables of a plan that all rows would fit into.
 */
#ifndef COD3_ADVICE_LOOKUPS_H
#define COD3_ADVICE_LOOKUPS_H

#include "design/adviser.h"
#include "design/lookup_plan.h"

extern void advise_lookup_tables(Adviser *adviser, CodedTable *table, const CodedReading *reading);

#endif
