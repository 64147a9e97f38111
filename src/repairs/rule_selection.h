/*
 * rule_selection.h
 *	  Discovers the rules that are worth repairing rows by.
 */
#ifndef COD3_RULE_SELECTION_H
#define COD3_RULE_SELECTION_H

#include "repairs/coded_table.h"
#include "repairs/repair_rule.h"

extern List *select_rules(CodedTable *table);

#endif
