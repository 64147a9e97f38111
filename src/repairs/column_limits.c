/*
 * column_limits.c
 *	  Tells what can be written into a column with no risk that the UPDATE fails.
 *
 * A check is its owner's code, and a key depends on other rows, so neither is tried.  That a column
 * has one is reason enough to leave it alone.  An UPDATE reaches a table's children and a view's
 * table, so their columns count too.  But a check or a foreign key that reads one column alone, in
 * every row, has already accepted the values that the column has.
 *
 * A worker must not wait for a lock on a child, so tables are known only from the catalogs.  A view
 * is opened, but no monitor has one.
 */
#include "compat.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/sysattr.h"
#include "access/table.h"
#include "catalog/dependency.h"
#include "catalog/pg_attrdef.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteHandler.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "repairs/column_limits.h"
#include "support/catalog_scan.h"

/* PostgreSQL 18 records NOT NULL as a constraint, of this type. */
#define NOT_NULL_CONSTRAINT 'n'

/* A column, or what is under one key of its documents. */
typedef struct ColumnPart
{
	const FormData_pg_attribute *column;
	const char *key; /* NULL for all of it */
	bool is_in_child;
} ColumnPart;

/* Does a function of a document give the same whatever value the key has? */
static bool
ignores_key(Oid function, const List *arguments, const char *key)
{
	const Const *other = llast(arguments);

	if (key == NULL || !IsA(strip_implicit_coercions(linitial(arguments)), Var))
		return false;
	if (function == F_JSONB_TYPEOF || function == F_JSON_TYPEOF)
		return true;
	if (!IsA(other, Const) || other->constisnull)
		return false;
	return function == F_JSONB_EXISTS ||
		   ((function == F_JSONB_OBJECT_FIELD || function == F_JSONB_OBJECT_FIELD_TEXT ||
			 function == F_JSON_OBJECT_FIELD || function == F_JSON_OBJECT_FIELD_TEXT) &&
			strcmp(TextDatumGetCString(other->constvalue), key) != 0);
}

static bool
reads_part(Node *node, void *arg)
{
	const ColumnPart *part = arg;

	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return ((Var *) node)->varattno == part->column->attnum;
	if (IsA(node, OpExpr) &&
		ignores_key(((OpExpr *) node)->opfuncid, ((OpExpr *) node)->args, part->key))
		return false;
	if (IsA(node, FuncExpr) && ((FuncExpr *) node)->args != NIL &&
		ignores_key(((FuncExpr *) node)->funcid, ((FuncExpr *) node)->args, part->key))
		return false;
	return expression_tree_walker(node, reads_part, arg);
}

static bool
stored_expression_reads(int cache, HeapTuple tuple, AttrNumber attnum, ColumnPart *part)
{
	bool is_null;
	Datum tree = SysCacheGetAttr(cache, tuple, attnum, &is_null);

	return !is_null && reads_part(stringToNode(TextDatumGetCString(tree)), part);
}

static bool
index_constrains(Oid relid, ColumnPart *part)
{
	HeapTuple tuple = SearchSysCacheCopy1(INDEXRELID, ObjectIdGetDatum(relid));
	Form_pg_index index = HeapTupleIsValid(tuple) ? (Form_pg_index) GETSTRUCT(tuple) : NULL;

	if (index == NULL || !(index->indisunique || index->indisexclusion))
		return false;
	for (int i = 0; i < index->indnkeyatts; i++)
		if (index->indkey.values[i] == part->column->attnum)
			return true;
	return stored_expression_reads(INDEXRELID, tuple, Anum_pg_index_indexprs, part) ||
		   stored_expression_reads(INDEXRELID, tuple, Anum_pg_index_indpred, part);
}

static bool
has_one_column(HeapTuple constraint)
{
	bool is_null;
	Datum columns = SysCacheGetAttr(CONSTROID, constraint, Anum_pg_constraint_conkey, &is_null);

	return !is_null && ARR_DIMS(DatumGetArrayTypeP(columns))[0] == 1;
}

/* The referenced side of a foreign key has a unique index too, which may refuse any value. */
static Refusal
constraint_refusal(Oid oid, ColumnPart *part)
{
	HeapTuple tuple = SearchSysCacheCopy1(CONSTROID, ObjectIdGetDatum(oid));
	Form_pg_constraint constraint;

	if (!HeapTupleIsValid(tuple))
		return REFUSES_NOTHING;
	constraint = (Form_pg_constraint) GETSTRUCT(tuple);
	if (constraint->contype == NOT_NULL_CONSTRAINT ||
		(constraint->contype == CONSTRAINT_CHECK &&
		 !stored_expression_reads(CONSTROID, tuple, Anum_pg_constraint_conbin, part)))
		return REFUSES_NOTHING;
	if ((constraint->contype == CONSTRAINT_CHECK || constraint->contype == CONSTRAINT_FOREIGN) &&
		part->key == NULL && has_one_column(tuple) &&
		!(part->is_in_child && constraint->conislocal))
		return REFUSES_NEW_VALUES;
	return REFUSES_ANY_VALUE;
}

/* The expression may fail, or its column may have limits of its own. */
static bool
generated_column_constrains(Oid expression, ColumnPart *part)
{
	Relation catalog = table_open(AttrDefaultRelationId, AccessShareLock);
	SysScanDesc scan;
	HeapTuple tuple;
	bool constrains = false;

	scan = scan_by_oid(catalog, AttrDefaultOidIndexId, Anum_pg_attrdef_oid, expression, NULL);
	if (HeapTupleIsValid(tuple = systable_getnext(scan)))
	{
		bool is_null;
		Datum tree =
			heap_getattr(tuple, Anum_pg_attrdef_adbin, RelationGetDescr(catalog), &is_null);

		constrains = reads_part(stringToNode(TextDatumGetCString(tree)), part);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return constrains;
}

static Refusal
dependent_refusal(const FormData_pg_depend *dependency, ColumnPart *part)
{
	if (dependency->classid == ConstraintRelationId)
		return constraint_refusal(dependency->objid, part);
	if ((dependency->classid == RelationRelationId && index_constrains(dependency->objid, part)) ||
		(dependency->classid == AttrDefaultRelationId &&
		 generated_column_constrains(dependency->objid, part)))
		return REFUSES_ANY_VALUE;
	return REFUSES_NOTHING;
}

/* The columns of a partition key are recorded as parts of their table. */
static Refusal
partition_key_refusal(const FormData_pg_depend *dependency, ColumnPart *part)
{
	return dependency->deptype == DEPENDENCY_INTERNAL ? REFUSES_ANY_VALUE : REFUSES_NOTHING;
}

static void
add_refusal(ColumnLimits *limits, Refusal refusal)
{
	limits->refusal = Max(limits->refusal, refusal);
}

/* Judges the entries of pg_depend that have the column in the three attributes from "first" on. */
static void
add_dependencies(ColumnLimits *limits, Oid index, AttrNumber first, ColumnPart *part,
				 Refusal (*judge)(const FormData_pg_depend *, ColumnPart *))
{
	Relation catalog = table_open(DependRelationId, AccessShareLock);
	ScanKeyData keys[3];
	SysScanDesc scan;
	HeapTuple tuple;

	ScanKeyInit(&keys[0], first, BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(RelationRelationId));
	ScanKeyInit(&keys[1], (AttrNumber) (first + 1), BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(part->column->attrelid));
	ScanKeyInit(&keys[2], (AttrNumber) (first + 2), BTEqualStrategyNumber, F_INT4EQ,
				Int32GetDatum(part->column->attnum));
	scan = systable_beginscan(catalog, index, true, NULL, lengthof(keys), keys);
	while (limits->refusal < REFUSES_ANY_VALUE && HeapTupleIsValid(tuple = systable_getnext(scan)))
		add_refusal(limits, judge((Form_pg_depend) GETSTRUCT(tuple), part));
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
}

static void
add_own_limits(ColumnLimits *limits, ColumnPart *part)
{
	const FormData_pg_attribute *column = part->column;
	int32 typmod = column->atttypmod;
	Oid type = getBaseTypeAndTypmod(column->atttypid, &typmod);

	limits->is_not_null |= column->attnotnull;
	if (column->attgenerated != '\0')
		add_refusal(limits, REFUSES_ANY_VALUE);
	if (type != column->atttypid && DomainHasConstraints(column->atttypid))
		add_refusal(limits, REFUSES_NEW_VALUES);
	add_dependencies(limits, DependReferenceIndexId, Anum_pg_depend_refclassid, part,
					 dependent_refusal);
	add_dependencies(limits, DependDependerIndexId, Anum_pg_depend_classid, part,
					 partition_key_refusal);
	if ((type == VARCHAROID || type == BPCHAROID) && typmod > (int32) VARHDRSZ)
		limits->max_characters = Min(limits->max_characters, typmod - (int32) VARHDRSZ);
}

static void add_limits(ColumnLimits *limits, Oid relid, AttrNumber attnum, const char *key);

/* A view that takes no UPDATE at all gets no statements, so nothing can fail. */
static void
add_limits_beneath_view(ColumnLimits *limits, Oid relid, AttrNumber attnum, const char *key)
{
	Relation view = relation_open(relid, AccessShareLock);
	const TargetEntry *entry = get_tle_by_resno(get_view_query(view)->targetList, attnum);
	Oid table = entry->resorigtbl;
	AttrNumber column = entry->resorigcol;
	Bitmapset *own = bms_make_singleton(attnum - FirstLowInvalidHeapAttributeNumber);

	if (RelationHasCheckOption(view))
		add_refusal(limits, REFUSES_ANY_VALUE);
	relation_close(view, NoLock);
	if ((relation_is_updatable(relid, NIL, true, NULL) & 1 << CMD_UPDATE) == 0)
		return;
	if ((relation_is_updatable(relid, NIL, true, own) & 1 << CMD_UPDATE) == 0)
		add_refusal(limits, REFUSES_ANY_VALUE);
	else if (OidIsValid(table) && column > 0)
		add_limits(limits, table, column, key);
}

/* A child that has been dropped meanwhile is passed over. */
static void
add_limits(ColumnLimits *limits, Oid relid, AttrNumber attnum, const char *key)
{
	const char *name = get_attname(relid, attnum, true);
	ListCell *cell;

	check_stack_depth();
	if (name == NULL)
		return;
	foreach(cell, find_all_inheritors(relid, NoLock, NULL))
	{
		HeapTuple column = SearchSysCacheAttName(lfirst_oid(cell), name);

		CHECK_FOR_INTERRUPTS();
		if (!HeapTupleIsValid(column))
			continue;
		add_own_limits(limits, &(ColumnPart){(Form_pg_attribute) GETSTRUCT(column), key,
											 lfirst_oid(cell) != relid});
		ReleaseSysCache(column);
	}
	if (get_rel_relkind(relid) == RELKIND_VIEW)
		add_limits_beneath_view(limits, relid, attnum, key);
}

/*
 * If "key" is not NULL, only a value somewhere under that key of the column's documents is to be
 * written.  This needs a transaction, and leaks memory.
 */
ColumnLimits
column_limits(Oid relid, AttrNumber attnum, const char *key)
{
	ColumnLimits limits = {.max_characters = INT_MAX};

	add_limits(&limits, relid, attnum, key);
	return limits;
}
