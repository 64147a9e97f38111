/*
 * advice_unique.h
 *	  Advises unique constraints on the fields that are meant to be unique.
 */
#ifndef COD3_ADVICE_UNIQUE_H
#define COD3_ADVICE_UNIQUE_H

#include "design/adviser.h"
#include "repairs/coded_table.h"

extern void advise_unique(Adviser *adviser, const CodedTable *table);

#endif
