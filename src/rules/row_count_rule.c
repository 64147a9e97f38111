/*
 * row_count_rule.c
 *	  The rule "row_count(1000, 5000)": the number of rows is within bounds.
 */
#include "compat.h"

#include "rows/select_list.h"
#include "rules/row_count_rule.h"
#include "rules/rule_syntax.h"

#define KEYWORD "row_count"

typedef struct RowCountRule
{
	Rule base;
	int64 least;
	int64 most;
} RowCountRule;

typedef struct RowCounter
{
	RuleChecker base;
	int64 rows;
} RowCounter;

extern const RuleKind row_count_rule_kind;

/* Returns false for a rule of another kind.  Either bound may be NO_BOUND. */
bool
rule_row_bounds(const Rule *rule, int64 *least, int64 *most)
{
	if (rule->kind != &row_count_rule_kind)
		return false;
	*least = ((const RowCountRule *) rule)->least;
	*most = ((const RowCountRule *) rule)->most;
	return true;
}

static bool
recognizes_row_count(const char *text)
{
	return rule_is_call(text, KEYWORD);
}

static int64
read_bound(RuleParser *parser)
{
	char *end;
	int64 bound;

	if (rule_accept(parser, "null"))
		return NO_BOUND;
	errno = 0;
	bound = strtoi64(parser->next, &end, 10);
	if (!isdigit((unsigned char) *parser->next) || errno != 0 || *end == '.')
		rule_syntax_error(parser, "A bound is a whole number of rows, or null for none.");
	parser->next = end;
	return bound;
}

static Rule *
parse_row_count(RuleParser *parser)
{
	RowCountRule *rule = palloc0(sizeof(RowCountRule));
	RuleParser second;

	rule->base.kind = &row_count_rule_kind;
	rule_open_call(parser, KEYWORD);
	rule->least = read_bound(parser);
	rule_expect(parser, ",");
	second = *parser;
	rule->most = read_bound(parser);
	rule_expect_end(parser);
	if (rule->least == NO_BOUND && rule->most == NO_BOUND)
		rule_syntax_error(&second, "It has no bound, so it could never break.");
	if (rule->most != NO_BOUND && rule->most < rule->least)
		rule_syntax_error(&second,
						  "Its upper bound is below its lower one, so it could never hold.");
	return &rule->base;
}

static const char *
format_bound(int64 bound)
{
	return bound != NO_BOUND ? psprintf("%lld", (long long) bound) : "null";
}

static char *
format_row_count(const Rule *base)
{
	const RowCountRule *rule = (const RowCountRule *) base;

	return psprintf(KEYWORD "(%s, %s)", format_bound(rule->least), format_bound(rule->most));
}

static void
accept_row(RuleChecker *base, Row *row, int64 copies)
{
	((RowCounter *) base)->rows += copies;
}

static Verdict
row_count_verdict(RuleChecker *base, const MonitorFacts *facts)
{
	const RowCountRule *rule = (const RowCountRule *) base->rule;
	int64 rows = ((const RowCounter *) base)->rows;
	bool too_few = rows < rule->least;
	bool too_many = rule->most != NO_BOUND && rows > rule->most;
	Verdict verdict = {.known = true, .holds = !too_few && !too_many, .rows_checked = rows};

	if (!verdict.holds)
		verdict.reason =
			psprintf("the number of rows is %lld, which is %s %s", (long long) rows,
					 too_few ? "below" : "above", format_bound(too_few ? rule->least : rule->most));
	return verdict;
}

/* There is none while the rule holds, so that the stored verdict need not change with each row. */
static char *
row_count_evidence(RuleChecker *base, const MonitorFacts *facts)
{
	Verdict verdict = row_count_verdict(base, facts);

	return verdict.holds ? NULL : psprintf("[{\"rows\": %lld}]", (long long) verdict.rows_checked);
}

static char *
counted_rows_sql(const Rule *rule, Relation rel, const CheckOptions *options, const Expr *filter)
{
	return readable_elements_sql(rel, options->each, filter);
}

const RuleKind row_count_rule_kind = {
	.examples = "\"row_count(1000, null)\"",
	.recognizes = recognizes_row_count,
	.parse = parse_row_count,
	.format = format_row_count,
	.rename_column = rule_rename_in_fields,
	.checker_size = sizeof(RowCounter),
	.accept = accept_row,
	.verdict = row_count_verdict,
	.evidence = row_count_evidence,
	.offending_rows_sql = counted_rows_sql,
};
