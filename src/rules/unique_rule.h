/*
 * unique_rule.h
 *	  The kind of rule that a unique constraint enforces.
 */
#ifndef COD3_UNIQUE_RULE_H
#define COD3_UNIQUE_RULE_H

#include "rules/rule_kind.h"

extern const RuleKind unique_rule_kind;

#endif
