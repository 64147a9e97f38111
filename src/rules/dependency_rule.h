/*
 * dependency_rule.h
 *	  The kind of rule that repairs and lookup tables are made by.
 */
#ifndef COD3_DEPENDENCY_RULE_H
#define COD3_DEPENDENCY_RULE_H

#include "rules/rule_kind.h"

/* Its fields are those of the left side, if any, and then the one on the right. */
extern const RuleKind dependency_rule_kind;

#endif
