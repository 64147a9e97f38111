/*
 * volume_rules.h
 *	  Suggests how many rows a table should have.
 */
#ifndef COD3_VOLUME_RULES_H
#define COD3_VOLUME_RULES_H

#include "suggest/history.h"

extern void suggest_volume(const History *history);

#endif
