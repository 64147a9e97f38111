/*
 * row_count_rule.h
 *	  The rule "row_count(1000, 5000)", for those who need its bounds.
 */
#ifndef COD3_ROW_COUNT_RULE_H
#define COD3_ROW_COUNT_RULE_H

#include "rules/rule_kind.h"

#define NO_BOUND (-1)

extern bool rule_row_bounds(const Rule *rule, int64 *least, int64 *most);

#endif
