/*
 * check_rule.h
 *	  The rule "check(total >= 0)", for those who store its predicate.
 */
#ifndef COD3_CHECK_RULE_H
#define COD3_CHECK_RULE_H

#include "rules/rule_kind.h"

extern const RuleKind check_rule_kind;

extern char *check_rule_text(const char *predicate_sql);
extern void check_rule_set_predicate(Rule *rule, Relation rel, Expr *predicate);

#endif
