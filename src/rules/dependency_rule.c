/*
 * dependency_rule.c
 *	  The rule "zip, street -> city": rows that agree on the left side agree on the right.
 *
 * With no left side, as in "-> currency", it says that a field is constant.
 */
#include "compat.h"

#include "rules/dependency_rule.h"
#include "rules/group_sql.h"
#include "rules/group_violations.h"
#include "rules/rule_syntax.h"

static bool
recognizes_dependency(const char *text)
{
	return rule_find(text, RULE_ARROW) != NULL;
}

static Rule *
parse_dependency(RuleParser *parser)
{
	RuleParser left = rule_take_until(parser, RULE_ARROW);
	RuleParser right;
	List *lhs;
	FieldName *rhs;

	rule_expect(parser, RULE_ARROW);
	right = rule_take_until(parser, RULE_ARROW);
	if (!rule_is_at_end(parser))
		rule_syntax_error(parser, "It has more than one arrow.");
	*parser = right;
	right = rule_take_until(parser, ",");
	if (rule_is_at_end(&right) || !rule_is_at_end(parser))
		rule_syntax_error(parser, "It needs exactly one field on the right.");

	lhs = rule_is_at_end(&left) ? NIL : rule_read_fields(&left);
	*parser = right;
	rhs = rule_read_field(parser);
	if (rule_fields_include(lhs, rhs))
		rule_syntax_error(&right, "Its right side is also on its left, so it could never break.");
	return rule_make(&dependency_rule_kind, lappend(lhs, rhs));
}

static char *
format_dependency(const Rule *rule)
{
	List *names = field_names_format(rule->fields);
	const char *rhs = llast(names);

	return rule_text(list_delete_last(names), rhs);
}

static void
start_dependency(RuleChecker *checker)
{
	group_checker_start(checker, list_length(checker->rule->fields) - 1);
}

/*
 * A group has two values if some row's is not the least or not the greatest.  Sorting puts NULLs
 * together, so if they are distinct, one that is not alone in its group conflicts as well.
 */
static char *
offending_rows_sql(const Rule *rule, Relation rel, const CheckOptions *options, const Expr *filter)
{
	List *values = comparable_values_sql(rule, rel, options);
	const char *rhs = llast(values);
	char *conflict = psprintf(
		"rank() OVER (g ORDER BY %s) > 1 OR rank() OVER (g ORDER BY %s DESC) > 1", rhs, rhs);

	if (options->nulls == NULLS_DISTINCT)
		conflict = psprintf("%s OR count(*) OVER g > greatest(1, pg_catalog.count(%s) OVER g)",
							conflict, rhs);
	return conflicting_groups_sql(
		rel, &(GroupQuery){values, list_length(values) - 1, conflict, options, filter});
}

const RuleKind dependency_rule_kind = {
	.examples = "\"zip, street -> city\", \"-> currency\" for a constant",
	.recognizes = recognizes_dependency,
	.parse = parse_dependency,
	.format = format_dependency,
	.rename_column = rule_rename_in_fields,
	.checker_size = sizeof(GroupChecker),
	.start = start_dependency,
	.accept = group_checker_accept,
	.verdict = group_checker_verdict,
	.evidence = group_checker_evidence,
	.discard = group_checker_discard,
	.offending_rows_sql = offending_rows_sql,
	.list_violations = list_group_violations,
};
