/*
 * owner_filter.c
 *	  Runs a monitor's filter as the table's owner, inside a query that runs as the caller.
 *
 * A query must be the caller's if it has the caller's filter, row security or a foreign partition.
 * The monitor's filter is the owner's code, and must get neither the caller's privileges nor the
 * session's settings.  So what in it could reach a user's function is hidden behind a call of
 * cod3.passes_owner_filter(), which changes role for each row.  The rest can still use indexes.
 */
#include "compat.h"

#include "access/transam.h"
#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/syscache.h"

#include "rows/owner_filter.h"
#include "support/identity.h"

SQL_FUNCTION(cod3_passes_owner_filter);

typedef struct OwnerFilter
{
	Oid owner;
	List *columns; /* the Vars that it reads, which the call gets as a record */
	ExprState *state;
	ExprContext *context;
} OwnerFilter;

static bool
is_user_defined(Oid object, void *unused)
{
	return object >= FirstNormalObjectId;
}

/* A type brings the checks of a domain with it, and an operator its negator and commutator. */
static bool
may_run_user_code(Node *node, void *unused)
{
	Oid opno = InvalidOid;

	if (node == NULL)
		return false;
	switch (nodeTag(node))
	{
		case T_List:
			return expression_tree_walker(node, may_run_user_code, NULL);
		case T_OpExpr:
		case T_DistinctExpr:
			opno = ((OpExpr *) node)->opno;
			break;
		case T_ScalarArrayOpExpr:
			opno = ((ScalarArrayOpExpr *) node)->opno;
			break;
		case T_ArrayExpr:
		case T_BooleanTest:
		case T_BoolExpr:
		case T_Const:
		case T_FuncExpr:
		case T_NullTest:
		case T_RelabelType:
		case T_Var:
			break;
		default:
			return true;
	}
	return is_user_defined(opno, NULL) || is_user_defined(exprType(node), NULL) ||
		   check_functions_in_node(node, is_user_defined, NULL) ||
		   expression_tree_walker(node, may_run_user_code, NULL);
}

/* Planning folds constants, and so runs functions too. */
static OwnerFilter *
prepare_filter(Relation rel, List *clauses)
{
	OwnerFilter *filter = palloc(sizeof(OwnerFilter));
	Identity identity = identity_assume(rel->rd_rel->relowner);

	filter->owner = rel->rd_rel->relowner;
	filter->columns = list_union(NIL, pull_var_clause((Node *) clauses, 0));
	filter->state = ExecInitQual(list_make1(expression_planner(make_ands_explicit(clauses))), NULL);
	filter->context = CreateStandaloneExprContext();
	filter->context->ecxt_scantuple =
		MakeSingleTupleTableSlot(CreateTupleDescCopy(RelationGetDescr(rel)), &TTSOpsVirtual);
	ExecStoreAllNullTuple(filter->context->ecxt_scantuple);
	identity_restore(&identity);
	return filter;
}

/*
 * The filter's address is passed as a bigint, since EXPLAIN cannot print the declared type,
 * internal.  The parser would never let the one stand for the other, so SQL cannot forge a call.
 */
static Expr *
make_call(OwnerFilter *filter)
{
	Oid function =
		GetSysCacheOid3(PROCNAMEARGSNSP, Anum_pg_proc_oid, CStringGetDatum("passes_owner_filter"),
						PointerGetDatum(buildoidvector((Oid[]){INTERNALOID, RECORDOID}, 2)),
						ObjectIdGetDatum(get_namespace_oid("cod3", false)));
	Const *address = makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
							   Int64GetDatum((intptr_t) filter), false, FLOAT8PASSBYVAL);
	RowExpr *row = makeNode(RowExpr);

	row->row_typeid = RECORDOID;
	row->row_format = COERCE_EXPLICIT_CALL;
	row->args = filter->columns;
	for (int i = 0; i < list_length(row->args); i++)
		row->colnames = lappend(row->colnames, makeString(psprintf("f%d", i + 1)));
	return (Expr *) makeFuncExpr(function, BOOLOID, list_make2(address, row), InvalidOid,
								 InvalidOid, COERCE_EXPLICIT_CALL);
}

/*
 * The filter, which may be NULL, in the form in which the current user may scan with it.  That
 * cannot be deparsed, and lasts as long as the current memory context.
 */
Expr *
owner_filter_create(Relation rel, Expr *filter)
{
	List *harmless = NIL;
	List *guarded = NIL;
	ListCell *cell;

	/*
	 * A built-in function that is not immutable can run anything, as query_to_xml() does.  A filter
	 * may have one, since it is checked only after constants are folded, as a predicate is.
	 */
	foreach(cell, make_ands_implicit(filter))
	{
		if (may_run_user_code(lfirst(cell), NULL) || contain_mutable_functions(lfirst(cell)))
			guarded = lappend(guarded, lfirst(cell));
		else
			harmless = lappend(harmless, lfirst(cell));
	}
	if (guarded == NIL)
		return filter;
	return make_ands_explicit(lappend(harmless, make_call(prepare_filter(rel, guarded))));
}

Datum
cod3_passes_owner_filter(PG_FUNCTION_ARGS)
{
	const OwnerFilter *filter;
	TupleTableSlot *row;
	Identity identity;
	ListCell *cell;
	bool passes;

	if (get_fn_expr_argtype(fcinfo->flinfo, 0) != INT8OID)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("this function cannot be called from SQL"),
				errhint("The extension calls it in the queries that it makes."));
	filter = (const OwnerFilter *) (intptr_t) PG_GETARG_INT64(0);
	row = filter->context->ecxt_scantuple;
	foreach(cell, filter->columns)
	{
		int index = lfirst_node(Var, cell)->varattno - 1;

		row->tts_values[index] = GetAttributeByNum(PG_GETARG_HEAPTUPLEHEADER(1),
												   (AttrNumber) (foreach_current_index(cell) + 1),
												   &row->tts_isnull[index]);
	}

	identity = identity_assume(filter->owner);
	passes = ExecQualAndReset(filter->state, filter->context);
	identity_restore(&identity);
	PG_RETURN_BOOL(passes);
}
