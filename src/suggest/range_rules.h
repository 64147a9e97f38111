/*
 * range_rules.h
 *	  Suggests that a measure keeps its sign and its order of magnitude.
 */
#ifndef COD3_RANGE_RULES_H
#define COD3_RANGE_RULES_H

#include "suggest/field_quantities.h"

extern bool suggest_range(const Quantities *numbers);

#endif
