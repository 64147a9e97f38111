/*
 * check_rule.c
 *	  The rule "check(total >= 0)": a predicate is false for no row.
 *
 * The predicate is written as a filter is, and like a filter it is the code of whoever wrote it.
 * So a stored rule is parsed without it, and gets it from the watch's StoredFilter.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "rows/filter.h"
#include "rules/check_rule.h"
#include "rules/plain_pattern.h"
#include "rules/row_checker.h"
#include "rules/rule_syntax.h"
#include "support/flat_copy.h"

#define KEYWORD "check"

typedef struct PredicateChecker
{
	RowChecker base;
	int position; /* in a row, of whether it offends; or with a pattern, of its column */

	/* For "column ~ 'pattern'", where the pattern is plain.  That raises no error for any row. */
	PlainPattern *pattern;
	const OpExpr *match;
} PredicateChecker;

typedef struct FieldSearch
{
	Oid relid;
	bool whole_documents; /* are they wanted too?  They have no value to show. */
	List *fields;
} FieldSearch;

/* Is it "document -> 'key'", or the same with "->>"? */
static bool
follows_key(const Node *node)
{
	const OpExpr *arrow = (const OpExpr *) node;

	return IsA(node, OpExpr) &&
		   (arrow->opfuncid == F_JSONB_OBJECT_FIELD ||
			arrow->opfuncid == F_JSONB_OBJECT_FIELD_TEXT ||
			arrow->opfuncid == F_JSON_OBJECT_FIELD ||
			arrow->opfuncid == F_JSON_OBJECT_FIELD_TEXT) &&
		   IsA(lsecond(arrow->args), Const) && !lsecond_node(Const, arrow->args)->constisnull;
}

/* A column of a domain has a cast to its base type, which is explicit once it has been printed. */
static Node *
left_operand(const Node *operation)
{
	Node *operand = linitial(((const OpExpr *) operation)->args);

	return IsA(operand, RelabelType) ? (Node *) ((RelabelType *) operand)->arg : operand;
}

/* Collects the columns and paths that an expression reads, each as deep as it is followed. */
static bool
collect_fields(Node *node, FieldSearch *search)
{
	FieldName name = {0};
	Oid type;

	if (node == NULL)
		return false;
	for (; follows_key(node); node = left_operand(node))
		name.steps =
			lcons(TextDatumGetCString(lsecond_node(Const, ((OpExpr *) node)->args)->constvalue),
				  name.steps);
	if (!IsA(node, Var))
		return expression_tree_walker(node, collect_fields, (void *) search);

	name.column = get_attname(search->relid, ((Var *) node)->varattno, false);
	type = getBaseType(exprType(node));
	if (((type == JSONBOID || type == JSONOID) == (name.steps != NIL) || search->whole_documents) &&
		!rule_fields_include(search->fields, &name))
		search->fields = lappend(search->fields, flat_copy(&name));
	return false;
}

void
check_rule_set_predicate(Rule *rule, Relation rel, Expr *predicate)
{
	FieldSearch search = {RelationGetRelid(rel)};

	collect_fields((Node *) predicate, &search);
	rule->predicate = predicate;
	rule->fields = search.fields;
}

static bool
recognizes_check(const char *text)
{
	return rule_is_call(text, KEYWORD);
}

static Rule *
parse_check(RuleParser *parser)
{
	Rule *rule = rule_make(&check_rule_kind, NIL);

	rule_open_call(parser, KEYWORD);
	if (rule_is_at_end(parser))
		rule_syntax_error(parser, "It has no predicate.");
	rule->predicate_sql = rule_rest(parser);
	if (parser->rel != NULL)
		check_rule_set_predicate(rule, parser->rel,
								 predicate_parse(parser->rel, rule->predicate_sql));
	return rule;
}

/* Does one pair of parentheses hold all of it?  A quote in a string or a name is doubled. */
static bool
is_parenthesized(const char *sql)
{
	char quote = '\0';
	int depth = 0;

	if (*sql != '(')
		return false;
	do
	{
		if (quote != '\0')
			quote = (char) (*sql == quote ? '\0' : quote);
		else if (*sql == '\'' || *sql == '"')
			quote = *sql;
		else
			depth += (*sql == '(') - (*sql == ')');
	} while (*++sql != '\0' && depth > 0);
	return depth == 0 && *sql == '\0';
}

/* The server prints most predicates in parentheses, which then serve as the rule's. */
char *
check_rule_text(const char *predicate_sql)
{
	return psprintf(is_parenthesized(predicate_sql) ? KEYWORD "%s" : KEYWORD "(%s)", predicate_sql);
}

static char *
format_check(const Rule *rule)
{
	return check_rule_text(rule->predicate_sql);
}

static Expr *
check_offence(const Rule *rule, Relation rel)
{
	BooleanTest *test = makeNode(BooleanTest);

	Assert(rule->predicate != NULL);
	test->arg = rule->predicate;
	test->booltesttype = IS_FALSE;
	return (Expr *) test;
}

/* A predicate sees the whole array, and would blame all its elements for what one of them does. */
static const char *
refuses_each(const Rule *rule, const Scope *scope)
{
	FieldSearch search = {scope->relid, .whole_documents = true};
	ListCell *cell;

	collect_fields((Node *) rule->predicate, &search);
	foreach(cell, search.fields)
		if (field_name_contains(lfirst(cell), scope->each))
			return "A predicate reads the table's row. Test the elements without \"each\", as in "
				   "check(NOT doc @? '$.items[*] ? (@.quantity <= 0)').";
	return NULL;
}

static bool
start_matching(PredicateChecker *checker, const Rule *rule, const Scope *scope, Budget *budget)
{
	const OpExpr *match = (const OpExpr *) rule->predicate;
	const ScopeColumn *column;
	const Const *regex;

	if (!IsA(match, OpExpr) || match->opfuncid != F_TEXTREGEXEQ ||
		!IsA(left_operand((const Node *) match), Var) || !IsA(lsecond(match->args), Const) ||
		!OidIsValid(match->inputcollid) || !get_collation_isdeterministic(match->inputcollid))
		return false;
	column = scope_find_field(scope, linitial(rule->fields));
	regex = lsecond(match->args);
	if (column == NULL || regex->constisnull)
		return false;
	checker->position = column->position;
	checker->match = match;
	checker->pattern = plain_pattern_read(budget, TextDatumGetCString(regex->constvalue));
	return checker->pattern != NULL;
}

static void
start_check(RuleChecker *base)
{
	PredicateChecker *checker = (PredicateChecker *) base;

	row_checker_start(base);
	if (!start_matching(checker, base->rule, base->scope, base->budget))
		checker->position = scope_add_extra(base->scope, check_offence(base->rule, NULL));
}

static bool
misses_pattern(const PredicateChecker *checker, Row *row)
{
	Datum string;

	if (row->nulls[checker->position])
		return false;
	string = row_detoasted(row, checker->position);
	return !plain_pattern_surely_matches(checker->pattern,
										 varlena_image(DatumGetPointer(string))) &&
		   !DatumGetBool(
			   DirectFunctionCall2Coll(textregexeq, checker->match->inputcollid, string,
									   lsecond_node(Const, checker->match->args)->constvalue));
}

static void
accept_check(RuleChecker *base, Row *row, int64 copies)
{
	const PredicateChecker *checker = (const PredicateChecker *) base;

	row_checker_count(base, row, copies,
					  checker->pattern != NULL ? misses_pattern(checker, row)
											   : DatumGetBool(row->values[checker->position]));
}

static Verdict
check_verdict(RuleChecker *base, const MonitorFacts *facts)
{
	return row_checker_verdict(base, "fail the check");
}

const RuleKind check_rule_kind = {
	.examples = "\"check(total >= 0)\"",
	.recognizes = recognizes_check,
	.parse = parse_check,
	.format = format_check,
	.rename_column = rule_rename_in_fields,
	.refuses_each = refuses_each,
	.checker_size = sizeof(PredicateChecker),
	.start = start_check,
	.accept = accept_check,
	.start_over = row_checker_start_over,
	.verdict = check_verdict,
	.evidence = row_checker_evidence,
	.offending_rows_sql = offenders_sql,
	.offence = check_offence,
};
