/*
 * null_rules.h
 *	  Suggests that a field has a value: always, mostly, or in certain rows.
 */
#ifndef COD3_NULL_RULES_H
#define COD3_NULL_RULES_H

#include "suggest/field_series.h"

extern void suggest_not_null(const Series *series, const List *all_series);
extern void suggest_documents_not_null(const History *history, const DeclaredChecks *declared,
									   const List *all_series);

#endif
