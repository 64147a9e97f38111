/*
 * stored_filter.c
 *	  The filter of a monitor or a watch, which keeps its meaning and runs only approved code.
 *
 * The predicate of a watched check is stored as one too.
 *
 * Like an index's predicate, a filter is kept as a tree, in which renaming changes nothing, and is
 * dumped as SQL.  Unlike a predicate it does not keep anything from being dropped or retyped.  So
 * the tree is never executed.  It is printed, while all that it refers to exists, and the SQL is
 * parsed again.  Otherwise the last SQL is parsed, and its names may then stand for other objects.
 *
 * A filter runs as the table's owner, who approved of the objects in its tree by writing it.  Any
 * other object, and after a change of owner every object, must belong to a role that can act as
 * the table's owner anyway.  A dump has no tree, and only names the role that approved of the SQL.
 * So that name is withdrawn for as long as the SQL may stand for other objects than the tree.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "access/xlog.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_ts_config.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/acl.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "rows/explicit_operators.h"
#include "rows/filter.h"
#include "rows/scope.h"
#include "store/stored_filter.h"
#include "support/identity.h"
#include "support/pinned_settings.h"
#include "support/subtransaction.h"

/* A tree in memory. */
typedef struct FilterTree
{
	Expr *expression;
	List *objects; /* that it refers to and that are not built in, each as a catalog and an OID */
	Oid approver;
} FilterTree;

static void
add_object(List **objects, Oid catalog, Oid object)
{
	if (object >= FirstNormalObjectId)
		*objects = list_append_unique(*objects, list_make2_oid(catalog, object));
}

static bool
add_function(Oid function, void *objects)
{
	add_object(objects, ProcedureRelationId, function);
	return false;
}

static bool
collect_objects(Node *node, List **objects)
{
	if (node == NULL)
		return false;
	CHECK_FOR_INTERRUPTS();
	if (!IsA(node, List))
		add_object(objects, TypeRelationId, exprType(node));
	check_functions_in_node(node, add_function, (void *) objects);
	if (IsA(node, OpExpr) || IsA(node, DistinctExpr) || IsA(node, NullIfExpr))
		add_object(objects, OperatorRelationId, ((OpExpr *) node)->opno);
	else if (IsA(node, ScalarArrayOpExpr))
		add_object(objects, OperatorRelationId, ((ScalarArrayOpExpr *) node)->opno);
	else if (IsA(node, CollateExpr))
		add_object(objects, CollationRelationId, ((CollateExpr *) node)->collOid);
	else if (IsA(node, Const) && ((Const *) node)->consttype == REGCONFIGOID &&
			 !((Const *) node)->constisnull)
		add_object(objects, TSConfigRelationId, DatumGetObjectId(((Const *) node)->constvalue));
	return expression_tree_walker(node, collect_objects, (void *) objects);
}

static List *
objects_in(const Expr *expression)
{
	List *objects = NIL;

	collect_objects((Node *) make_operators_explicit(expression), &objects);
	return objects;
}

/* The expression may also be a list of them, or NULL. */
bool
expression_uses_user_objects(const Expr *expression)
{
	return objects_in(expression) != NIL;
}

/* Could values of the type have a row inside, whose attributes ALTER TYPE can change? */
static bool
may_hold_rows(Oid type)
{
	Oid base = getBaseType(type);

	if (type < FirstNormalObjectId)
		return false;
	if (OidIsValid(get_element_type(base)))
		return may_hold_rows(get_element_type(base));
	if (type_is_multirange(base))
		return may_hold_rows(get_multirange_range(base));
	if (type_is_range(base))
		return may_hold_rows(get_range_subtype(base));
	return type_is_rowtype(base);
}

/* Printing a stored row by a later descriptor could crash, so such constants are kept as text. */
static Node *
replace_row_constants(Node *node, void *unused)
{
	const Const *constant = (const Const *) node;
	CoerceViaIO *cast;
	Oid output;
	bool is_varlena;

	if (node == NULL)
		return NULL;
	if (!IsA(node, Const) || constant->constisnull || !may_hold_rows(constant->consttype))
		return expression_tree_mutator(node, replace_row_constants, NULL);
	getTypeOutputInfo(constant->consttype, &output, &is_varlena);
	cast = makeNode(CoerceViaIO);
	cast->arg = (Expr *) makeConst(
		UNKNOWNOID, -1, InvalidOid, -2,
		CStringGetDatum(OidOutputFunctionCall(output, constant->constvalue)), false, false);
	cast->resulttype = constant->consttype;
	cast->coerceformat = COERCE_EXPLICIT_CAST;
	return (Node *) cast;
}

/* pg_upgrade copies a tree as it is, though it changes both OIDs and the format of nodes. */
static char *
cluster_stamp(void)
{
	return psprintf("%d %llu ", PG_MAJORVERSION_NUM, (unsigned long long) GetSystemIdentifier());
}

/* The table's present owner has accepted what the expression uses. */
static char *
write_tree(Relation rel, const Expr *expression)
{
	int level = pin_filter_settings();
	Node *printable = replace_row_constants((Node *) expression, NULL);

	AtEOXact_GUC(true, level);
	return psprintf("%s%s", cluster_stamp(),
					nodeToString(list_make3(printable, objects_in(expression),
											list_make1_oid(rel->rd_rel->relowner))));
}

/* NULL if the filter has no tree from this cluster. */
static FilterTree *
read_tree(const StoredFilter *filter)
{
	char *stamp = cluster_stamp();
	List *parts;
	FilterTree *tree;

	if (filter->tree == NULL || strncmp(filter->tree, stamp, strlen(stamp)) != 0)
		return NULL;
	parts = stringToNode(filter->tree + strlen(stamp));
	tree = palloc(sizeof(FilterTree));
	*tree = (FilterTree){linitial(parts), lsecond(parts), linitial_oid(lthird(parts))};
	return tree;
}

/* Does all that the tree refers to still exist? */
static bool
is_intact(Oid relid, const FilterTree *tree)
{
	ListCell *cell;

	if (tree == NULL)
		return false;
	foreach(cell, tree->objects)
		if (!SearchSysCacheExists1(get_object_catcache_oid(linitial_oid(lfirst(cell))),
								   ObjectIdGetDatum(lsecond_oid(lfirst(cell)))))
			return false;
	foreach(cell, pull_var_clause((Node *) tree->expression, 0))
	{
		HeapTuple column = SearchSysCacheAttNum(relid, lfirst_node(Var, cell)->varattno);

		if (column == NULL)
			return false;
		ReleaseSysCache(column);
	}
	return true;
}

/* Might its SQL now lead to other code?  A column's new type can pick another function. */
static bool
is_outdated(Oid relid, const FilterTree *tree)
{
	ListCell *cell;

	if (tree->objects == NIL)
		return false;
	foreach(cell, pull_var_clause((Node *) tree->expression, 0))
		if (get_atttype(relid, lfirst_node(Var, cell)->varattno) != exprType(lfirst(cell)))
			return true;
	return !is_intact(relid, tree);
}

static char *
print_expression(Relation rel, const Expr *expression)
{
	int level = pin_filter_settings();
	char *sql = expression_to_sql(rel, expression);

	AtEOXact_GUC(true, level);
	return sql;
}

static char *
owner_name(Relation rel)
{
	return GetUserNameFromId(rel->rd_rel->relowner, false);
}

StoredFilter *
stored_filter_make(char *sql, char *tree, char *approver)
{
	StoredFilter *filter;

	if (sql == NULL)
		return NULL;
	filter = palloc0(sizeof(StoredFilter));
	filter->sql = sql;
	filter->tree = tree;
	filter->approver = approver;
	return filter;
}

StoredFilter *
stored_filter_copy(const StoredFilter *filter)
{
	StoredFilter *copy;

	if (filter == NULL)
		return NULL;
	copy = stored_filter_make(pstrdup(filter->sql),
							  filter->tree != NULL ? pstrdup(filter->tree) : NULL,
							  filter->approver != NULL ? pstrdup(filter->approver) : NULL);
	copy->is_predicate = filter->is_predicate;
	return copy;
}

const char *
stored_filter_sql(const StoredFilter *filter)
{
	return filter != NULL ? filter->sql : NULL;
}

bool
stored_filters_are_alike(const StoredFilter *a, const StoredFilter *b)
{
	return a == NULL || b == NULL ? a == b : strcmp(a->sql, b->sql) == 0;
}

/* Reads what the table's owner has written, under the session's settings. */
StoredFilter *
stored_filter_create(Relation rel, const char *text)
{
	StoredFilter *filter = palloc0(sizeof(StoredFilter));

	filter->tree = write_tree(rel, filter_parse(rel, text));
	filter->sql = print_expression(rel, read_tree(filter)->expression);
	filter->approver = owner_name(rel);
	return filter;
}

/* Edits the SQL, since a filter that was restored has no tree to print it from. */
void
stored_filter_rename_column(StoredFilter *filter, const ColumnRename *rename)
{
	if (filter != NULL)
		filter->sql = filter_rename_column(filter->sql, rename->from, rename->to);
}

static bool
names_differ(const char *a, const char *b)
{
	return a == NULL || b == NULL ? a != b : strcmp(a, b) != 0;
}

/* Updates what is dumped from the tree, and returns whether it changed.  Runs no user's code. */
bool
stored_filter_follow(Relation rel, StoredFilter *filter)
{
	const FilterTree *tree = filter != NULL ? read_tree(filter) : NULL;
	Oid relid = RelationGetRelid(rel);
	StoredFilter before;

	if (tree == NULL)
		return false;
	before = *filter;
	if (is_intact(relid, tree))
		filter->sql = print_expression(rel, tree->expression);
	filter->approver = is_outdated(relid, tree) ? NULL : GetUserNameFromId(tree->approver, true);
	return names_differ(filter->sql, before.sql) || names_differ(filter->approver, before.approver);
}

/* The names of the columns that it reads, as String nodes.  This needs no lock. */
List *
stored_filter_columns(Oid relid, const StoredFilter *filter)
{
	const FilterTree *tree = filter != NULL ? read_tree(filter) : NULL;
	List *names = NIL;
	ListCell *cell;

	if (tree == NULL || !is_intact(relid, tree))
		return filter != NULL ? filter_column_names(filter->sql) : NIL;
	foreach(cell, pull_var_clause((Node *) tree->expression, 0))
	{
		char *name = get_attname(relid, lfirst_node(Var, cell)->varattno, true);

		names = lappend(names, makeString(name != NULL ? name : ""));
	}
	return names;
}

/* May the user read the columns that it reads?  For a dropped one, that takes the whole table. */
bool
stored_filter_is_readable(Oid relid, const StoredFilter *filter)
{
	Bitmapset *attnums = NULL;
	ListCell *cell;

	foreach(cell, stored_filter_columns(relid, filter))
	{
		AttrNumber attnum = get_attnum(relid, strVal(lfirst(cell)));

		attnums = bms_add_member(attnums, attnum > 0 ? attnum : MaxHeapAttributeNumber + 1);
	}
	return bms_is_empty(attnums) || columns_are_readable(relid, attnums);
}

static Oid
owner_of(const ObjectAddress *object)
{
	int cache = get_object_catcache_oid(object->classId);
	HeapTuple row = SearchSysCache1(cache, ObjectIdGetDatum(object->objectId));
	bool is_null;
	Oid owner;

	if (row == NULL)
		elog(ERROR, "cache lookup failed for object %u", object->objectId);
	owner = DatumGetObjectId(
		SysCacheGetAttr(cache, row, get_object_attnum_owner(object->classId), &is_null));
	ReleaseSysCache(row);
	return owner;
}

static void
require_trusted(Relation rel, const List *approved, Oid catalog, Oid oid)
{
	ObjectAddress object;

	ObjectAddressSet(object, catalog, oid);
	if (oid < FirstNormalObjectId || list_member(approved, list_make2_oid(catalog, oid)) ||
		has_privs_of_role(owner_of(&object), rel->rd_rel->relowner))
		return;
	ereport(
		ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
		errmsg("the owner of table \"%s\" has not approved a filter or a check that uses %s",
			   RelationGetRelationName(rel), getObjectDescription(&object, false)),
		errdetail(
			"That belongs to role \"%s\", and would run as role \"%s\". The table's owner or the object has changed since it was written.",
			GetUserNameFromId(owner_of(&object), false), owner_name(rel)),
		errhint(
			"To approve the filters and checks of a monitor and its watches, call cod3_alter()."));
}

/* To make a value of a type runs the checks of any domain in it.  An enum has no code. */
static void
require_trusted_types(Relation rel, const List *approved, const List *types)
{
	ListCell *cell;

	foreach(cell, types)
	{
		Oid type = lfirst_oid(cell);

		if (!type_is_enum(type_is_array(type) ? get_element_type(type) : type))
			require_trusted(rel, approved, TypeRelationId, type);
	}
}

static bool
collect_cast_types(Node *node, List **types)
{
	if (node == NULL)
		return false;
	if (IsA(node, CoerceToDomain) || IsA(node, CoerceViaIO))
		*types = lappend_oid(*types, exprType(node));
	return expression_tree_walker(node, collect_cast_types, (void *) types);
}

/*
 * Each step checks what the next may run: parsing reads constants, and planning runs functions and
 * casts.  A cast need not look like one, since f(x) is a cast if f has come to be a type.
 */
static void
require_trusted_code(Relation rel, const char *sql, const List *approved)
{
	List *cast_types = NIL;
	Expr *expression;
	ListCell *cell;

	require_trusted_types(rel, approved, filter_named_types(sql));
	expression = filter_parse_unplanned(rel, sql);
	collect_cast_types((Node *) expression, &cast_types);
	require_trusted_types(rel, approved, cast_types);
	foreach(cell, objects_in(expression))
	{
		Oid catalog = linitial_oid(lfirst(cell));

		if (catalog == ProcedureRelationId || catalog == OperatorRelationId)
			require_trusted(rel, approved, catalog, lsecond_oid(lfirst(cell)));
	}
}

static bool
owner_has_approved(Relation rel, const StoredFilter *filter, const FilterTree *tree)
{
	Oid approver = InvalidOid;

	if (tree != NULL)
		approver = tree->approver;
	else if (filter->approver != NULL)
		approver = get_role_oid(filter->approver, true);
	return OidIsValid(approver) && has_privs_of_role(approver, rel->rd_rel->relowner);
}

/*
 * Parsing may run the filter's code, and so is done as the table's owner.  A filter whose tree is
 * missing or out of date gets a new one, which the caller may store.
 */
Expr *
stored_filter_parse(Relation rel, StoredFilter *filter)
{
	Identity identity;
	const FilterTree *tree;
	const char *sql;
	Expr *expression;
	bool intact;

	if (filter == NULL)
		return NULL;
	identity = identity_assume(rel->rd_rel->relowner);
	pin_filter_settings();
	tree = read_tree(filter);
	intact = tree != NULL && is_intact(RelationGetRelid(rel), tree);
	sql = intact ? print_expression(rel, tree->expression) : filter->sql;

	if (!owner_has_approved(rel, filter, tree))
		require_trusted_code(rel, sql, NIL);
	else if (tree != NULL)
		require_trusted_code(rel, sql, tree->objects);
	expression = filter->is_predicate ? predicate_parse(rel, sql) : filter_parse(rel, sql);
	if (!intact || is_outdated(RelationGetRelid(rel), tree))
		filter->tree =
			MemoryContextStrdup(GetMemoryChunkContext(filter), write_tree(rel, expression));
	identity_restore(&identity);
	return expression;
}

typedef struct Trial
{
	Relation rel;
	StoredFilter *filter;
} Trial;

static void
parse_on_trial(void *arg)
{
	const Trial *trial = arg;

	stored_filter_parse(trial->rel, trial->filter);
}

/*
 * The table's owner accepts the filter, with whatever its names stand for now.  One that cannot be
 * parsed stays as it was, so that nothing is accepted that takes one of those names later.
 */
void
stored_filter_approve(Relation rel, StoredFilter *filter)
{
	StoredFilter before;

	if (filter == NULL)
		return;
	stored_filter_follow(rel, filter);
	before = *filter;
	filter->tree = NULL;
	filter->approver = owner_name(rel);
	if (subtransaction_try_for_user(parse_on_trial, &(Trial){rel, filter}) != NULL)
		*filter = before;
}
