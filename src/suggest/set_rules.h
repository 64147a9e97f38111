/*
 * set_rules.h
 *	  Suggests that a field keeps to a few values.
 */
#ifndef COD3_SET_RULES_H
#define COD3_SET_RULES_H

#include "suggest/field_series.h"

extern bool suggest_set(const Series *series);

#endif
