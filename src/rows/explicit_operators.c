/*
 * explicit_operators.c
 *	  Rewords an expression so that its SQL names the schema of every operator that needs one.
 *
 * IS DISTINCT FROM, NULLIF, CASE x WHEN and the comparison of rows have no place for that.  Read
 * under another search_path they may find another operator without a word, such as that of text
 * for citext.  Each is equal to a CASE of ordinary operators.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "access/stratnum.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "rows/explicit_operators.h"

/* Rewording may add this many nodes, and this many more for each that the expression had. */
#define MAX_ADDED_NODES 10000
#define MAX_GROWTH 10

static bool
needs_schema(Oid opno)
{
	HeapTuple row = SearchSysCache1(OPEROID, ObjectIdGetDatum(opno));
	Oid schema;

	if (row == NULL)
		elog(ERROR, "cache lookup failed for operator %u", opno);
	schema = ((Form_pg_operator) GETSTRUCT(row))->oprnamespace;
	ReleaseSysCache(row);
	return schema != PG_CATALOG_NAMESPACE;
}

static Expr *
make_comparison(Oid opno, Oid collation, Expr *left, Expr *right)
{
	return make_opclause(opno, BOOLOID, false, left, right, InvalidOid, collation);
}

static Expr *
make_null_test(Expr *value, NullTestType type)
{
	NullTest *test = makeNode(NullTest);

	test->arg = value;
	test->nulltesttype = type;
	return (Expr *) test;
}

static Expr *
make_choice(Expr *condition, Expr *if_true, Expr *otherwise)
{
	CaseExpr *choice = makeNode(CaseExpr);
	CaseWhen *when = makeNode(CaseWhen);

	when->expr = condition;
	when->result = if_true;
	choice->casetype = exprType((Node *) otherwise);
	choice->casecollid = exprCollation((Node *) otherwise);
	choice->args = list_make1(when);
	choice->defresult = otherwise;
	return (Expr *) choice;
}

static Expr *
reword_distinct(const DistinctExpr *test)
{
	Expr *left = linitial(test->args);
	Expr *right = lsecond(test->args);
	Expr *equal = make_comparison(test->opno, test->inputcollid, left, right);

	return make_choice(make_null_test(left, IS_NULL), make_null_test(right, IS_NOT_NULL),
					   make_choice(make_null_test(right, IS_NULL),
								   (Expr *) makeBoolConst(true, false), make_notclause(equal)));
}

static Expr *
reword_nullif(const NullIfExpr *call)
{
	Expr *left = linitial(call->args);

	return make_choice(make_comparison(call->opno, call->inputcollid, left, lsecond(call->args)),
					   (Expr *) makeNullConst(call->opresulttype, -1, call->opcollid), left);
}

/* The first pair that is not equal decides, or else the last. */
static Expr *
reword_row_comparison(const RowCompareExpr *rows)
{
	Expr *rest = NULL;

	for (int i = list_length(rows->opnos) - 1; i >= 0; i--)
	{
		Oid opno = list_nth_oid(rows->opnos, i);
		Oid collation = list_nth_oid(rows->inputcollids, i);
		Expr *left = list_nth(rows->largs, i);
		Expr *right = list_nth(rows->rargs, i);
		Expr *pair = make_comparison(opno, collation, left, right);
		Oid left_type;
		Oid right_type;
		Oid equality;

		op_input_types(opno, &left_type, &right_type);
		equality = get_opfamily_member(list_nth_oid(rows->opfamilies, i), left_type, right_type,
									   BTEqualStrategyNumber);
		rest = rest != NULL
				   ? make_choice(make_comparison(equality, collation, left, right), rest, pair)
				   : pair;
	}
	return rest;
}

/* The first placeholder in a WHEN stands for the CASE's value.  Any later one has another use. */
static Node *
fill_placeholder(Node *node, Node **value)
{
	Node *filled = *value;

	if (node == NULL || filled == NULL)
		return node;
	if (!IsA(node, CaseTestExpr))
		return expression_tree_mutator(node, fill_placeholder, (void *) value);
	*value = NULL;
	return filled;
}

static Expr *
reword_case(CaseExpr *choice)
{
	ListCell *cell;

	foreach(cell, choice->args)
	{
		CaseWhen *when = lfirst(cell);
		Node *value = (Node *) choice->arg;

		when->expr = (Expr *) fill_placeholder((Node *) when->expr, &value);
	}
	choice->arg = NULL;
	return (Expr *) choice;
}

/* The operators that a node uses, but that its SQL cannot qualify. */
static List *
implied_operators(Node *node)
{
	List *operators = NIL;
	ListCell *cell;

	if (IsA(node, DistinctExpr) || IsA(node, NullIfExpr))
		return list_make1_oid(((OpExpr *) node)->opno);
	if (IsA(node, RowCompareExpr))
		return ((RowCompareExpr *) node)->opnos;
	if (!IsA(node, CaseExpr) || ((CaseExpr *) node)->arg == NULL)
		return NIL;
	foreach(cell, ((CaseExpr *) node)->args)
	{
		Node *test = strip_implicit_coercions((Node *) lfirst_node(CaseWhen, cell)->expr);

		if (IsA(test, OpExpr))
			operators = lappend_oid(operators, ((OpExpr *) test)->opno);
	}
	return operators;
}

static Node *
reword(Node *node, void *unused)
{
	bool needed = false;
	ListCell *cell;

	if (node == NULL)
		return NULL;
	node = expression_tree_mutator(node, reword, NULL);
	foreach(cell, implied_operators(node))
		needed |= needs_schema(lfirst_oid(cell));
	if (!needed)
		return node;
	switch (nodeTag(node))
	{
		case T_DistinctExpr:
			return (Node *) reword_distinct((DistinctExpr *) node);
		case T_NullIfExpr:
			return (Node *) reword_nullif((NullIfExpr *) node);
		case T_RowCompareExpr:
			return (Node *) reword_row_comparison((RowCompareExpr *) node);
		default:
			return (Node *) reword_case(castNode(CaseExpr, node));
	}
}

/* Counts down, and stops when nothing is left.  An operand that is shared counts at each use. */
static bool
exceeds(Node *node, int64 *allowance)
{
	return node != NULL && (--*allowance < 0 || expression_tree_walker(node, exceeds, allowance));
}

static int64
count_nodes(const Expr *expression)
{
	int64 allowance = PG_INT64_MAX;

	exceeds((Node *) expression, &allowance);
	return PG_INT64_MAX - allowance;
}

/* Returns a copy, which is fit for deparsing.  Each nested NULLIF can double its size. */
Expr *
make_operators_explicit(const Expr *expression)
{
	Node *reworded = reword((Node *) expression, NULL);
	int64 allowance = MAX_ADDED_NODES + (1 + MAX_GROWTH) * count_nodes(expression);

	if (exceeds(reworded, &allowance))
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("filter is too complex"),
			errdetail(
				"Its SQL must repeat the operands of NULLIF, CASE, IS DISTINCT FROM and row comparisons whose operators are not built in."),
			errhint("Nest fewer of those, or move them into a function."));
	return (Expr *) reworded;
}
