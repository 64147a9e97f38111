/*
 * rule_exceptions.h
 *	  Counts a table's rows under each rule, and learns what the rule's exceptions look like.
 */
#ifndef COD3_RULE_EXCEPTIONS_H
#define COD3_RULE_EXCEPTIONS_H

#include "repairs/coded_table.h"
#include "repairs/repair_rule.h"

extern bool *measure_exceptions(Budget *budget, CodedTable *table, RepairRule *rules, int nrules);
extern double rule_isolation(const RepairRule *rule, Code value, const Vote *vote);
extern bool rule_exempts(const RepairRule *rule, const Code *row);

#endif
