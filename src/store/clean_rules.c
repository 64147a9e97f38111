/*
 * clean_rules.c
 *	  The setting "clean_rules", which states the rules by which a monitor logs repairs.
 */
#include "compat.h"

#include "repairs/rulebook.h"
#include "store/clean_rules.h"

/* Checks the rules, and returns them as they are to be stored. */
List *
clean_rules_standardize(Relation rel, const List *rules)
{
	RuleChoice choice = rule_choice_parse(rel, rules);

	return rule_choice_format(&choice);
}

/* Refuses a rule that the monitor's other settings leave no field for. */
void
clean_rules_check(Relation rel, const Definition *definition)
{
	ListCell *rule;
	ListCell *cell;

	foreach(rule, rule_choice_parse(NULL, definition->clean_rules).rules)
		foreach(cell, rule_fields(lfirst(rule)))
			if (scope_resolve_name(rel, field_name_format(lfirst(cell)), true, &(FieldName){0}))
				require_rule_field(definition_scope(definition, rel), lfirst(rule), lfirst(cell));
}

/* Returns one of the rules as it reads after a column has been renamed. */
char *
clean_rule_rename_column(char *rule, const char *old_name, char *new_name)
{
	RuleChoice choice = rule_choice_parse(NULL, list_make1(rule));

	if (choice.rules != NIL)
		rule_rename_column(linitial(choice.rules), old_name, new_name);
	return linitial(rule_choice_format(&choice));
}
