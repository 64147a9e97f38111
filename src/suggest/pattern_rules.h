/*
 * pattern_rules.h
 *	  Suggests a regular expression for a field's strings.
 */
#ifndef COD3_PATTERN_RULES_H
#define COD3_PATTERN_RULES_H

#include "suggest/field_series.h"

extern bool suggest_pattern(const Series *series);

#endif
