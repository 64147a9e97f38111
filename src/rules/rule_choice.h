/*
 * rule_choice.h
 *	  The rules that a user wants rows to be repaired by.
 */
#ifndef COD3_RULE_CHOICE_H
#define COD3_RULE_CHOICE_H

#include "rules/rule.h"

/* The argument "rules" of cod3_repairs, or "clean_rules" of a monitor.  All zero discovers them. */
typedef struct RuleChoice
{
	List *rules;	/* the Rules that the user states, which are all dependencies */
	bool relevance; /* add those that COD3 picks by relevance? */
} RuleChoice;

extern RuleChoice rule_choice_parse(Relation rel, const List *texts);
extern List *rule_choice_format(const RuleChoice *choice);

#endif
