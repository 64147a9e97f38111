/*
 * not_null_rule.h
 *	  The kind of rule that demands a value in every row.
 */
#ifndef COD3_NOT_NULL_RULE_H
#define COD3_NOT_NULL_RULE_H

#include "rules/rule_kind.h"

extern const RuleKind not_null_rule_kind;

#endif
