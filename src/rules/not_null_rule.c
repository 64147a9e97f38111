/*
 * not_null_rule.c
 *	  The rule "not_null(doc.email)": every row has a value in a field.
 *
 * A path has none where it is missing or null.  Other kinds take an object for no value, since they
 * compare what is inside it.  Here it is one, or no column of documents could follow the rule.
 */
#include "compat.h"

#include "fields/field_sql.h"
#include "rules/not_null_rule.h"
#include "rules/row_checker.h"
#include "rules/rule_syntax.h"

#define KEYWORD "not_null"

typedef struct NotNullChecker
{
	RowChecker base;
	const ScopeColumn *column;
} NotNullChecker;

static bool
recognizes_not_null(const char *text)
{
	return rule_is_call(text, KEYWORD);
}

static Rule *
parse_not_null(RuleParser *parser)
{
	FieldName *name;

	rule_open_call(parser, KEYWORD);
	name = rule_read_field(parser);
	if (!rule_is_at_end(parser))
		rule_syntax_error(parser, "It takes one field. Give each field a rule of its own.");
	return rule_make(&not_null_rule_kind, list_make1(name));
}

static char *
format_not_null(const Rule *rule)
{
	return psprintf(KEYWORD "(%s)", field_name_format(linitial(rule->fields)));
}

static void
start_not_null(RuleChecker *base)
{
	row_checker_start(base);
	((NotNullChecker *) base)->column = scope_find_field(base->scope, linitial(base->rule->fields));
}

static inline bool
is_null_in(Row *row, const ScopeColumn *column, const FieldName *name)
{
	JsonbValue value;

	if (!column->is_document)
		return row->nulls[column->position];
	return !row_find(row, column, name->steps, &value) || value.type == jbvNull;
}

static void
accept_not_null(RuleChecker *base, Row *row, int64 copies)
{
	const ScopeColumn *column = ((const NotNullChecker *) base)->column;

	row_checker_count(base, row, copies, is_null_in(row, column, linitial(base->rule->fields)));
}

static Verdict
not_null_verdict(RuleChecker *base, const MonitorFacts *facts)
{
	return row_checker_verdict(base, "have no value");
}

static Expr *
not_null_offence(const Rule *rule, Relation rel)
{
	return field_is_null_expression(rel, linitial(rule->fields));
}

static bool
element_offends(const Rule *rule, const Scope *scope, Row *row)
{
	return is_null_in(row, scope_each_column(scope), linitial(rule->fields));
}

static char *
element_offence_sql(const Rule *rule)
{
	return field_is_null_sql(linitial(rule->fields));
}

const RuleKind not_null_rule_kind = {
	.examples = "\"not_null(doc.email)\"",
	.recognizes = recognizes_not_null,
	.parse = parse_not_null,
	.format = format_not_null,
	.rename_column = rule_rename_in_fields,
	.checker_size = sizeof(NotNullChecker),
	.start = start_not_null,
	.accept = accept_not_null,
	.start_over = row_checker_start_over,
	.verdict = not_null_verdict,
	.evidence = row_checker_evidence,
	.offending_rows_sql = offenders_sql,
	.offence = not_null_offence,
	.element_offends = element_offends,
	.element_offence_sql = element_offence_sql,
};
