/*
 * key_rules.h
 *	  Suggests that the fields which are meant to be unique stay so.
 */
#ifndef COD3_KEY_RULES_H
#define COD3_KEY_RULES_H

#include "suggest/history.h"

extern void suggest_keys(const History *history);

#endif
