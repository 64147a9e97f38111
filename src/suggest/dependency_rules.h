/*
 * dependency_rules.h
 *	  Suggests the few dependencies that rows have borne out again and again.
 */
#ifndef COD3_DEPENDENCY_RULES_H
#define COD3_DEPENDENCY_RULES_H

#include "suggest/history.h"

extern void suggest_dependencies(const History *history);

#endif
