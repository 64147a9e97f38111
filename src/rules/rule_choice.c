/*
 * rule_choice.c
 *	  Reads and writes the list of rules that rows are to be repaired by.
 */
#include "compat.h"

#include "rules/dependency_rule.h"
#include "rules/rule_choice.h"

#define RELEVANCE "relevance"

/* "rel" may be NULL, as for rule_parse. */
RuleChoice
rule_choice_parse(Relation rel, const List *texts)
{
	RuleChoice choice = {0};
	ListCell *cell;

	foreach(cell, texts)
	{
		Rule *rule;

		if (pg_strcasecmp(lfirst(cell), RELEVANCE) == 0)
		{
			choice.relevance = true;
			continue;
		}
		rule = rule_parse(rel, lfirst(cell));
		if (rule->kind != &dependency_rule_kind)
			ereport(
				ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("cannot repair rows by rule \"%s\"", rule_format(rule)),
				errdetail("Only a dependency says what value a row should have."),
				errhint(
					"Write a rule like \"zip -> city\". cod3_violations() lists the rows that break one of another kind."));
		choice.rules = lappend(choice.rules, rule);
	}
	return choice;
}

List *
rule_choice_format(const RuleChoice *choice)
{
	List *texts = choice->relevance ? list_make1(pstrdup(RELEVANCE)) : NIL;
	ListCell *cell;

	foreach(cell, choice->rules)
		texts = lappend(texts, rule_format(lfirst(cell)));
	return texts;
}
