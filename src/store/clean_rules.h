/*
 * clean_rules.h
 *	  The setting "clean_rules", which states the rules by which a monitor logs repairs.
 */
#ifndef COD3_CLEAN_RULES_H
#define COD3_CLEAN_RULES_H

#include "store/definition.h"

extern List *clean_rules_standardize(Relation rel, const List *rules);
extern void clean_rules_check(Relation rel, const Definition *definition);
extern char *clean_rule_rename_column(char *rule, const char *old_name, char *new_name);

#endif
