/*
 * freshness_rules.h
 *	  Suggests how long a feed may be silent.
 */
#ifndef COD3_FRESHNESS_RULES_H
#define COD3_FRESHNESS_RULES_H

#include "suggest/history.h"

extern void suggest_freshness(const History *history);

#endif
