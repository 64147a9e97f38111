/*
 * field_rules.h
 *	  Suggests the rules on single fields, and on pairs of them.
 */
#ifndef COD3_FIELD_RULES_H
#define COD3_FIELD_RULES_H

#include "suggest/history.h"

extern void suggest_field_rules(const History *history);

#endif
