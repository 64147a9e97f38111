/*
 * filter.c
 *	  Turns a user's filter into an expression on a relation, and back into SQL.
 *
 * The user's text never becomes part of a query.  It is parsed alone, under the rules for the
 * predicate of a partial index, and queries get the expression.
 */
#include "compat.h"

#include "access/sysattr.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_clause.h"
#include "parser/parse_collate.h"
#include "parser/parse_relation.h"
#include "parser/parse_type.h"
#include "parser/parser.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "rows/explicit_operators.h"
#include "rows/filter.h"
#include "support/pinned_settings.h"

#define FILTER_HINT \
	"A %s is one boolean expression on the row's columns, as in the WHERE clause of a partial index."
#define ELEMENTS_HINT \
	"An expression reads the table's row. Test the elements of an array with a jsonpath, as in doc @? '$.items[*] ? (@.quantity <= 0)'."

/* A user's text, and what messages call it. */
typedef struct Condition
{
	const char *text;
	const char *noun;
} Condition;

/* A select list may have one, but the parser of expressions takes for granted that it is none. */
static bool
is_lone_star(const Node *node)
{
	return IsA(node, ColumnRef) && IsA(linitial(((const ColumnRef *) node)->fields), A_Star);
}

/* The grammar reads an expression as a SELECT without the keyword; nothing else may be there. */
static Node *
parse_lone_expression(const char *text, const char *noun)
{
	RawStmt *raw = linitial_node(RawStmt, raw_parser(text, RAW_PARSE_PLPGSQL_EXPR));
	SelectStmt *select = castNode(SelectStmt, raw->stmt);
	SelectStmt *bare = makeNode(SelectStmt);

	bare->targetList = select->targetList;
	if (list_length(select->targetList) != 1 || !equal(select, bare) ||
		linitial_node(ResTarget, select->targetList)->name != NULL ||
		is_lone_star(linitial_node(ResTarget, select->targetList)->val))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("%s is not a single expression", noun));
	return linitial_node(ResTarget, select->targetList)->val;
}

static Expr *
parse_unplanned(Relation rel, const char *text, const char *noun)
{
	ParseState *state = make_parsestate(NULL);
	Bitmapset *columns = NULL;
	Node *filter;

	state->p_sourcetext = text;
	addNSItemToQuery(state,
					 addRangeTableEntryForRelation(state, rel, AccessShareLock, NULL, false, true),
					 false, true, true);
	filter = transformWhereClause(state, parse_lone_expression(text, noun),
								  EXPR_KIND_INDEX_PREDICATE, noun);
	assign_expr_collations(state, filter);
	free_parsestate(state);

	pull_varattnos(filter, 1, &columns);
	if (!bms_is_empty(columns) &&
		bms_next_member(columns, -1) + FirstLowInvalidHeapAttributeNumber <= 0)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("%s cannot use a system column or the whole row", noun));
	return (Expr *) filter;
}

/* Checks less than filter_parse, and in return runs no function that the filter calls. */
Expr *
filter_parse_unplanned(Relation rel, const char *text)
{
	return parse_unplanned(rel, text, "filter");
}

static void
require_immutable(Expr *filter, const char *noun)
{
	if (contain_mutable_functions((Node *) expression_planner(filter)))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
			errmsg("functions in a %s must be marked IMMUTABLE", noun),
			errhint(
				"A row must pass or fail whenever it is asked. Write a constant in place of a call such as now()."));
}

/* Points an error's position into the filter rather than into the calling statement. */
static void
locate_error(void *arg)
{
	const Condition *condition = arg;
	int position = geterrposition();

	if (position > 0)
	{
		errposition(0);
		internalerrposition(position);
		internalerrquery(condition->text);
	}
	else
		errcontext("%s \"%s\"", condition->noun, condition->text);
}

static Expr *
parse_condition(Relation rel, Condition condition)
{
	MemoryContext caller = CurrentMemoryContext;
	Expr *volatile filter = NULL;

	PG_TRY();
	{
		ErrorContextCallback context = {error_context_stack, locate_error, &condition};

		error_context_stack = &context;
		filter = parse_unplanned(rel, condition.text, condition.noun);
		require_immutable(filter, condition.noun);
	}
	PG_CATCH();
	{
		ErrorData *error;

		MemoryContextSwitchTo(caller);
		error = CopyErrorData();
		FlushErrorState();
		if (error->hint == NULL && error->sqlerrcode != ERRCODE_QUERY_CANCELED)
			error->hint =
				error->sqlerrcode == ERRCODE_SYNTAX_ERROR && strstr(condition.text, "[*]") != NULL
					? ELEMENTS_HINT
					: psprintf(FILTER_HINT, condition.noun);
		ReThrowError(error);
	}
	PG_END_TRY();
	return filter;
}

/* The result's Vars have varno 1. */
Expr *
filter_parse(Relation rel, const char *text)
{
	return parse_condition(rel, (Condition){text, "filter"});
}

/* The same for the predicate of a check. */
Expr *
predicate_parse(Relation rel, const char *text)
{
	return parse_condition(rel, (Condition){text, "predicate"});
}

static bool
is_extract_of_odd_unit(const FuncExpr *call)
{
	const char *unit;

	if (call->funcformat != COERCE_SQL_SYNTAX ||
		strcmp(get_func_name(call->funcid), "extract") != 0)
		return false;
	unit = TextDatumGetCString(linitial_node(Const, call->args)->constvalue);
	return unit[strspn(unit, "abcdefghijklmnopqrstuvwxyz")] != '\0';
}

static Node *
call_extract_by_name(Node *node, void *unused)
{
	Node *copy = expression_tree_mutator(node, call_extract_by_name, NULL);

	if (copy != NULL && IsA(copy, FuncExpr) && is_extract_of_odd_unit((FuncExpr *) copy))
		((FuncExpr *) copy)->funcformat = COERCE_EXPLICIT_CALL;
	return copy;
}

/*
 * The unit of EXTRACT may be any string, which older minor releases print without quotes, as if it
 * were SQL.  In the copy that this returns, such a unit is an ordinary argument.
 */
Expr *
quote_extract_units(const Expr *expression)
{
	return (Expr *) call_extract_by_name((Node *) expression, NULL);
}

/* SQL with unqualified column names, which means the same under the current search_path. */
char *
expression_to_sql(Relation rel, const Expr *expression)
{
	int level = pin_output_settings();
	char *sql = deparse_expression(
		(Node *) make_operators_explicit(quote_extract_units(expression)),
		deparse_context_for(RelationGetRelationName(rel), RelationGetRelid(rel)), false, false);

	AtEOXact_GUC(true, level);
	return sql;
}

/* The numbers of stand-ins count up from one of these, and all have as many digits. */
#define FIRST_STAND_IN 100000000
#define OTHER_FIRST_STAND_IN 200000000

typedef struct StandIns
{
	int first;
	List *constants;
} StandIns;

/* Puts a parameter in the place of each constant that prints with a backslash. */
static Node *
replace_escaped_constants(Node *node, StandIns *stand_ins)
{
	const Const *constant = (const Const *) node;
	Param *parameter;
	Oid output;
	bool is_varlena;

	if (node == NULL)
		return NULL;
	if (!IsA(node, Const) || constant->constisnull)
		return expression_tree_mutator(node, replace_escaped_constants, (void *) stand_ins);
	getTypeOutputInfo(constant->consttype, &output, &is_varlena);
	if (strchr(OidOutputFunctionCall(output, constant->constvalue), '\\') == NULL)
		return node;

	parameter = makeNode(Param);
	parameter->paramkind = PARAM_EXTERN;
	parameter->paramid = stand_ins->first + list_length(stand_ins->constants);
	parameter->paramtype = constant->consttype;
	parameter->paramtypmod = constant->consttypmod;
	parameter->paramcollid = constant->constcollid;
	stand_ins->constants = lappend(stand_ins->constants, node);
	return (Node *) parameter;
}

static char *
sql_with_stand_ins(Relation rel, const Expr *expression, StandIns *stand_ins)
{
	Node *quoted = (Node *) quote_extract_units(expression);

	return expression_to_sql(rel, (Expr *) replace_escaped_constants(quoted, stand_ins));
}

/*
 * Like expression_to_sql, for SQL that a user will run.  The server never prints E'...', and a
 * plain string with a backslash would end elsewhere under another standard_conforming_strings.
 *
 * So such constants are printed apart, and put in the places of parameters that stood in for them.
 * To find those places whatever the names and the other strings hold, the expression is printed
 * twice with other numbers.  The two texts differ only in the first digit of each number.
 */
char *
expression_to_portable_sql(Relation rel, const Expr *expression)
{
	int level = pin_output_settings();
	StandIns stand_ins = {FIRST_STAND_IN};
	char *text = sql_with_stand_ins(rel, expression, &stand_ins);
	char *other;
	char *uncopied = text;
	StringInfoData sql;

	if (stand_ins.constants == NIL)
	{
		AtEOXact_GUC(true, level);
		return text;
	}
	other = sql_with_stand_ins(rel, expression, &(StandIns){OTHER_FIRST_STAND_IN});
	Assert(strlen(text) == strlen(other));
	set_nested_option("standard_conforming_strings", "off");
	initStringInfo(&sql);
	for (int i = 0; text[i] != '\0'; i++)
	{
		int number;

		if (text[i] == other[i])
			continue;
		Assert(text[i - 1] == '$');
		appendBinaryStringInfo(&sql, uncopied, (int) (&text[i - 1] - uncopied));
		number = (int) strtol(&text[i], &uncopied, 10) - FIRST_STAND_IN;
		appendStringInfo(&sql, "%c%s", ESCAPE_STRING_SYNTAX,
						 expression_to_sql(rel, list_nth(stand_ins.constants, number)));
	}
	appendStringInfoString(&sql, uncopied);
	AtEOXact_GUC(true, level);
	return sql.data;
}

/* The relation's qualified name. */
char *
relation_sql(Relation rel)
{
	return quote_qualified_identifier(get_namespace_name(RelationGetNamespace(rel)),
									  RelationGetRelationName(rel));
}

static bool
collect_types(Node *node, List **types)
{
	if (node == NULL)
		return false;
	if (IsA(node, TypeName))
		*types = lappend_oid(*types, LookupTypeNameOid(NULL, (TypeName *) node, true));
	return raw_expression_tree_walker(node, collect_types, (void *) types);
}

/* The types that a filter names, with InvalidOid for one that does not exist. */
List *
filter_named_types(const char *text)
{
	List *types = NIL;

	collect_types(parse_lone_expression(text, "filter"), &types);
	return types;
}

static bool
collect_references(Node *node, List **references)
{
	if (node == NULL)
		return false;
	if (IsA(node, ColumnRef))
		*references = lappend(*references, node);
	return raw_expression_tree_walker(node, collect_references, (void *) references);
}

/* The ColumnRefs in a stored filter, each of which has one name. */
static List *
column_references(const char *sql)
{
	int level = pin_expression_settings();
	List *references = NIL;

	collect_references(parse_lone_expression(sql, "filter"), &references);
	AtEOXact_GUC(true, level);
	return references;
}

/* The columns that a stored filter names, as String nodes. */
List *
filter_column_names(const char *sql)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, column_references(sql))
		names = lappend(names, linitial(lfirst_node(ColumnRef, cell)->fields));
	return names;
}

/* Follows the renaming of a column in a stored filter. */
char *
filter_rename_column(const char *sql, const char *from, const char *to)
{
	int level = pin_expression_settings();
	List *offsets = NIL;
	StringInfoData renamed;
	ListCell *cell;
	int copied = 0;

	foreach(cell, column_references(sql))
		if (strcmp(strVal(linitial(lfirst_node(ColumnRef, cell)->fields)), from) == 0)
			offsets = lappend_int(offsets, lfirst_node(ColumnRef, cell)->location);
	list_sort(offsets, list_int_cmp);
	initStringInfo(&renamed);
	foreach(cell, offsets)
	{
		int offset = lfirst_int(cell);
		bool needlessly_quoted = sql[offset] == '"' && quote_identifier(from)[0] != '"';

		appendBinaryStringInfo(&renamed, sql + copied, offset - copied);
		appendStringInfoString(&renamed, quote_identifier(to));
		copied = offset + (int) strlen(quote_identifier(from)) + 2 * needlessly_quoted;
	}
	appendStringInfoString(&renamed, sql + copied);
	AtEOXact_GUC(true, level);
	return renamed.data;
}
