/*
 * advice_unique.h
 *	  Advises unique constraints on the fields that are meant to be unique.
 */
#ifndef COD3_ADVICE_UNIQUE_H
#define COD3_ADVICE_UNIQUE_H

#include "design/adviser.h"
#include "repairs/coded_table.h"
#include "schema/identifier_score.h"

extern double score_unique_identifier(const CodedTable *table, const Identifier *identifier,
									  bool is_best);
extern void advise_unique(Adviser *adviser, const CodedTable *table);

#endif
