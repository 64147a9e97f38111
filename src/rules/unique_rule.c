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

static bool
recognizes_unique(const char *text)
{
	return rule_is_call(text, KEYWORD);
}

static Rule *
parse_unique(RuleParser *parser)
{
	rule_open_call(parser, KEYWORD);
	return rule_make(&unique_rule_kind, rule_read_fields(parser));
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
		rel, &(GroupQuery){values, list_length(values), "count(*) OVER g > 1", options, filter});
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
	.discard = group_checker_discard,
	.offending_rows_sql = offending_rows_sql,
	.list_violations = list_group_violations,
};
