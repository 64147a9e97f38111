/*
 * rule_exceptions.h
 *	  Counts a table's rows under each rule, and learns what the rule's exceptions look like.
 */
#ifndef COD3_RULE_EXCEPTIONS_H
#define COD3_RULE_EXCEPTIONS_H

#include "repairs/repair_model.h"

extern void measure_exceptions(RepairModel *model, CodedTable *table);
extern double rule_isolation(const RepairRule *rule, Code value, const Vote *vote);

#endif
