/*
 * unique_rule.c
 *	  The rule "unique(a, b)": no two rows agree on all of some fields.
 */
#include "compat.h"

#include "rules/group_sql.h"
#include "rules/group_violations.h"
#include "rules/rule_syntax.h"
#include "rules/unique_rule.h"

#define KEYWORD "unique"

/* With an arrow, the text is a dependency on a column that has such a name. */
static bool
recognizes_unique(const char *text)
{
	const char *list = rule_after_keyword(text, KEYWORD);

	return list != NULL && list[0] == '(' && list[strlen(list) - 1] == ')' &&
		   list_length(rule_split(text, RULE_ARROW)) == 1;
}

static Rule *
parse_unique(const RuleParser *parser)
{
	const char *list = rule_after_keyword(parser->text, KEYWORD);
	List *fields = rule_parse_fields(parser, pnstrdup(list + 1, strlen(list) - 2));

	if (fields == NIL)
		rule_syntax_error(parser, "It names no field.");
	return rule_make(&unique_rule_kind, fields);
}

static char *
format_unique(const Rule *rule)
{
	return rule_text(field_names_format(rule->fields), NULL);
}

static void
start_unique(RuleChecker *checker)
{
	group_checker_start(checker, list_length(checker->rule->fields));
}

static char *
offending_rows_sql(const Rule *rule, Relation rel, const CheckOptions *options, const Expr *filter)
{
	List *values = comparable_values_sql(rule, rel, options);

	return conflicting_groups_sql(
		rel,
		&(GroupQuery){values, list_length(values), "count(*) OVER g > 1", options->nulls, filter});
}

const RuleKind unique_rule_kind = {
	.examples = "\"unique(a, b)\"",
	.recognizes = recognizes_unique,
	.parse = parse_unique,
	.format = format_unique,
	.rename_column = rule_rename_in_fields,
	.checker_size = sizeof(GroupChecker),
	.start = start_unique,
	.accept = group_checker_accept,
	.verdict = group_checker_verdict,
	.evidence = group_checker_evidence,
	.offending_rows_sql = offending_rows_sql,
	.list_violations = list_group_violations,
};
