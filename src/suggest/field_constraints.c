/*
 * field_constraints.c
 *	  Tells what a table's declared checks already promise.
 *
 * The planner's prover does the reasoning.  It needs constants folded, and to fold a check is to
 * run the functions in it.  So a check that calls a function of its owner's is passed over.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "access/sysattr.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "rows/filter.h"
#include "suggest/field_constraints.h"
#include "support/catalog_scan.h"
#include "support/flat_copy.h"

/* The domain that a type is over, or InvalidOid if it is no domain. */
static Oid
domain_base(Oid type, bool *is_not_null)
{
	HeapTuple tuple = SearchSysCache1(TYPEOID, ObjectIdGetDatum(type));
	Form_pg_type form;
	Oid base;

	if (tuple == NULL)
		elog(ERROR, "cache lookup failed for type %u", type);
	form = (Form_pg_type) GETSTRUCT(tuple);
	base = form->typbasetype;
	*is_not_null |= form->typnotnull;
	ReleaseSysCache(tuple);
	return base;
}

bool
column_is_not_null(Relation rel, AttrNumber attnum)
{
	Form_pg_attribute column = TupleDescAttr(RelationGetDescr(rel), attnum - 1);
	bool is_not_null = column->attnotnull;

	for (Oid type = column->atttypid; OidIsValid(type);)
		type = domain_base(type, &is_not_null);
	return is_not_null;
}

/* Puts a column in the place of VALUE. */
static Node *
replace_domain_value(Node *node, void *column)
{
	if (node == NULL || !IsA(node, CoerceToDomainValue))
		return expression_tree_mutator(node, replace_domain_value, column);
	return (Node *) makeRelabelType(column, exprType(node), exprTypmod(node), exprCollation(node),
									COERCE_IMPLICIT_CAST);
}

static List *
checks_of_domain(Oid domain, Var *column)
{
	Relation catalog = table_open(ConstraintRelationId, AccessShareLock);
	List *checks = NIL;
	SysScanDesc scan;
	HeapTuple tuple;

	scan = scan_by_oid(catalog, ConstraintTypidIndexId, Anum_pg_constraint_contypid, domain, NULL);
	while ((tuple = systable_getnext(scan)) != NULL)
	{
		bool is_null;
		Datum tree =
			heap_getattr(tuple, Anum_pg_constraint_conbin, RelationGetDescr(catalog), &is_null);

		if (!is_null && ((Form_pg_constraint) GETSTRUCT(tuple))->convalidated)
			checks = lappend(checks,
							 replace_domain_value(stringToNode(TextDatumGetCString(tree)), column));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return checks;
}

/* The validated checks of a table and of its columns' domains, as expressions on its rows. */
static List *
checks_of_table(Relation rel)
{
	TupleDesc columns = RelationGetDescr(rel);
	List *checks = NIL;
	bool is_not_null = false;

	for (int i = 0; columns->constr != NULL && i < columns->constr->num_check; i++)
		if (columns->constr->check[i].ccvalid)
			checks = lappend(checks, stringToNode(columns->constr->check[i].ccbin));
	for (int i = 0; i < columns->natts; i++)
	{
		Form_pg_attribute column = TupleDescAttr(columns, i);

		for (Oid type = column->atttypid; type >= FirstUnpinnedObjectId;
			 type = domain_base(type, &is_not_null))
			checks = list_concat(
				checks,
				checks_of_domain(type, makeVar(1, column->attnum, column->atttypid,
											   column->atttypmod, column->attcollation, 0)));
	}
	return checks;
}

/* Only a superuser can have made a function in C, as those of cod3 are. */
static bool
is_users_function(Oid function, void *arg)
{
	HeapTuple tuple;
	bool is_in_c;

	if (function < FirstUnpinnedObjectId)
		return false;
	tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	if (tuple == NULL)
		elog(ERROR, "cache lookup failed for function %u", function);
	is_in_c = ((Form_pg_proc) GETSTRUCT(tuple))->prolang == ClanguageId;
	ReleaseSysCache(tuple);
	return !is_in_c;
}

static bool
runs_users_code(Node *node, void *arg)
{
	return node != NULL &&
		   (IsA(node, CoerceToDomain) || check_functions_in_node(node, is_users_function, NULL) ||
			expression_tree_walker(node, runs_users_code, NULL));
}

static List *
conjuncts(Expr *expression)
{
	return make_ands_implicit(
		canonicalize_qual((Expr *) eval_const_expressions(NULL, (Node *) expression), true));
}

DeclaredChecks *
declared_checks_read(Relation rel)
{
	DeclaredChecks declared = {rel};
	ListCell *cell;

	foreach(cell, checks_of_table(rel))
	{
		Node *check = lfirst(cell);
		Bitmapset *columns = NULL;
		int column;

		pull_varattnos(check, 1, &columns);
		if (bms_get_singleton_member(columns, &column) &&
			column + FirstLowInvalidHeapAttributeNumber > 0)
			declared.lone_columns =
				bms_add_member(declared.lone_columns, column + FirstLowInvalidHeapAttributeNumber);
		if (!runs_users_code(check, NULL) && !contain_mutable_functions(check))
			declared.conjuncts = list_concat(declared.conjuncts, conjuncts((Expr *) check));
	}
	return flat_copy(&declared);
}

/* Does no row that passes the checks make the predicate false? */
bool
declared_checks_imply(const DeclaredChecks *declared, const char *predicate)
{
	return declared->conjuncts != NIL &&
		   predicate_implied_by(conjuncts(filter_parse_unplanned(declared->rel, predicate)),
								declared->conjuncts, true);
}
