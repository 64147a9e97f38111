/*
 * reference_rules.h
 *	  Suggests that references keep their parents.
 */
#ifndef COD3_REFERENCE_RULES_H
#define COD3_REFERENCE_RULES_H

#include "suggest/history.h"

extern void suggest_references(const History *history, const List *references);

#endif
