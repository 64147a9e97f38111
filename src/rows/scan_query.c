/*
 * scan_query.c
 *	  Plans the query behind a scan.
 *
 * The query is put together from nodes and is never SQL text, so no name in it is looked up again
 * and no constant is read again.  It means what its expressions did, whatever the settings are.
 */
#include "compat.h"

#include "access/relation.h"
#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/analyze.h"
#include "parser/parse_clause.h"
#include "parser/parse_relation.h"
#include "rewrite/rewriteHandler.h"
#include "tcop/tcopprot.h"
#include "tcop/utility.h"
#include "utils/lsyscache.h"

#include "rows/sample_method.h"
#include "rows/scan_query.h"

/* "SELECT FROM rel", for which the executor will demand SELECT on the columns in "used". */
static Query *
select_from(Relation rel, List *used)
{
	ParseState *state = make_parsestate(NULL);
	ListCell *cell;

	/* Naming the relation would need USAGE on its schema, which this checks. */
	LookupExplicitNamespace(get_namespace_name(RelationGetNamespace(rel)), false);
	addNSItemToQuery(state,
					 addRangeTableEntryForRelation(state, rel, AccessShareLock, NULL, true, true),
					 true, false, false);
	foreach(cell, pull_var_clause((Node *) used, 0))
		markVarForSelectPriv(state, lfirst(cell));
	return transformStmt(state, (Node *) makeNode(SelectStmt));
}

/*
 * The executor would pass over any number of rows that fail the condition without a word.  So a
 * scan that must be polled first tests "coalesce($1, column IS NULL)" on each row, and polls when
 * the parameter is fetched.  The column only keeps the planner from testing that once and for all.
 */
static Node *
add_poll(Node *condition)
{
	List *columns = pull_var_clause(condition, 0);
	CoalesceExpr *poll = makeNode(CoalesceExpr);
	NullTest *test = makeNode(NullTest);
	Param *parameter = makeNode(Param);

	if (columns == NIL)
		return condition;
	parameter->paramkind = PARAM_EXTERN;
	parameter->paramid = 1;
	parameter->paramtype = poll->coalescetype = BOOLOID;
	parameter->paramtypmod = -1;
	test->arg = copyObjectImpl(linitial(columns));
	test->nulltesttype = IS_NULL;
	poll->args = list_make2(parameter, test);
	return make_and_qual((Node *) poll, condition);
}

static Node *
make_count(int64 count)
{
	return (Node *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64), Int64GetDatum(count), false,
							  FLOAT8PASSBYVAL);
}

static void
add_order(Query *query, const ScanOrder *order)
{
	TargetEntry *key = list_nth(query->targetList, order->position);
	SortBy *by = makeNode(SortBy);

	by->node = (Node *) key->expr;
	by->sortby_dir = order->descending ? SORTBY_DESC : SORTBY_ASC;
	query->sortClause = addTargetToSortList(make_parsestate(NULL), key, NIL, query->targetList, by);
	if (order->limit == 0)
		return;
	query->limitOffset = make_count(order->offset);
	query->limitCount = make_count(order->limit);
	query->limitOption = LIMIT_OPTION_COUNT;
}

/* The rewriter and the planner scribble on a query, so it has copies of the expressions. */
static Query *
build_query(const Scope *scope, const ScanRequest *request, bool polled)
{
	Relation rel = relation_open(scope->relid, AccessShareLock);
	List *values = copyObjectImpl(scope_expressions(scope, rel));
	Node *condition =
		copyObjectImpl(make_and_qual((Node *) scope->filter, (Node *) request->condition));
	Query *query = select_from(rel, list_make2(values, condition));

	for (int i = 0; i < list_length(values); i++)
		query->targetList =
			lappend(query->targetList, makeTargetEntry(list_nth(values, i), (AttrNumber) (i + 1),
													   psprintf("value%d", i + 1), false));
	query->jointree->quals = polled ? add_poll(condition) : condition;
	if (request->share != EVERY_ROW)
		linitial_node(RangeTblEntry, query->rtable)->tablesample =
			sample_method_clause(request->share, request->whole_pages);
	if (request->order != NULL)
		add_order(query, request->order);
	relation_close(rel, NoLock);
	return query;
}

/*
 * Expands views and adds the policies of row security.  The rewriter calls no function of a user,
 * so what lets an owner past forced row security here cannot reach the queries in a filter.
 */
static Query *
rewrite_query(Query *query, bool all_rows)
{
	Oid user;
	int context;

	GetUserIdAndSecContext(&user, &context);
	SetUserIdAndSecContext(user, context | (all_rows ? SECURITY_NOFORCE_RLS : 0));
	query = linitial(QueryRewrite(query));
	SetUserIdAndSecContext(user, context);
	return query;
}

/*
 * "poll" is NULL, or has one parameter, which must be true.  This needs an active snapshot.  The
 * plan is never a parallel one, whose rows would come in no fixed order.  Its filter, views and
 * policies are safe for workers if they are marked so, and give the same rows in any process.
 */
PlannedStmt *
scan_query_plan(const Scope *scope, const ScanRequest *request, ParamListInfo poll,
				bool *is_parallel_safe)
{
	Query *query = rewrite_query(build_query(scope, request, poll != NULL), scope->all_rows);
	PlannedStmt *plan;

	*is_parallel_safe = request->parts != NULL && max_parallel_hazard(query) == PROPARALLEL_SAFE &&
						!contain_volatile_functions((Node *) query);
	plan = pg_plan_query(query, SCAN_QUERY_TEXT, 0, poll);
	if (!CommandIsReadOnly(plan))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot analyze relation \"%s\", because reading it locks rows",
					   get_rel_name(scope->relid)),
				errhint("Pass a view without FOR UPDATE or FOR SHARE."));
	return plan;
}
