/*
 * expression_guard.c
 *	  Notices when the functions or enum labels behind an expression are redefined.
 *
 * Rows that passed a filter might then no longer do so.  This listens to the same invalidations
 * as the plan cache, and like it does not look inside functions that cannot be inlined.  Most
 * invalidations change nothing, and logical decoding resets all caches many times a second, so
 * one only has the guard compare the versions of the catalog rows.
 */
#include "compat.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/transam.h"
#include "catalog/pg_enum.h"
#include "catalog/pg_proc.h"
#include "common/hashfn.h"
#include "lib/ilist.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "nodes/plannodes.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/inval.h"
#include "utils/syscache.h"

#include "stages/expression_guard.h"
#include "store/stored_filter.h"

struct ExpressionGuard
{
	dlist_node link;
	MemoryContextCallback unlink;
	List *functions; /* OIDs */
	bool has_user_constant;
	Oid role;		 /* that was found fit to run them, if they have any code of a user */
	uint64 versions; /* a hash */
	bool doubted;	 /* has there been an invalidation since the last look? */
	bool tripped;
};

static dlist_head guards = DLIST_STATIC_INIT(guards);

static void
on_invalidation(Datum arg, int cache, uint32 hash)
{
	dlist_iter iterator;

	dlist_foreach(iterator, &guards)
	{
		dlist_container(ExpressionGuard, link, iterator.cur)->doubted = true;
	}
}

/* The planner names the functions in a plan, none built in, only by hashes of their OIDs. */
static List *
functions_behind(const List *dependencies)
{
	Relation catalog = table_open(ProcedureRelationId, AccessShareLock);
	List *functions = NIL;
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;

	ScanKeyInit(&key, Anum_pg_proc_oid, BTGreaterEqualStrategyNumber, F_OIDGE,
				ObjectIdGetDatum(FirstUnpinnedObjectId));
	scan = systable_beginscan(catalog, ProcedureOidIndexId, true, NULL, 1, &key);
	while (dependencies != NIL && (row = systable_getnext(scan)) != NULL)
	{
		Oid function = ((Form_pg_proc) GETSTRUCT(row))->oid;
		uint32 hash = GetSysCacheHashValue1(PROCOID, ObjectIdGetDatum(function));
		ListCell *cell;

		foreach(cell, dependencies)
			if (lfirst_node(PlanInvalItem, cell)->cacheId == PROCOID &&
				lfirst_node(PlanInvalItem, cell)->hashValue == hash)
				functions = list_append_unique_oid(functions, function);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return functions;
}

static uint64
version_of(HeapTuple row)
{
	return hash_bytes_uint32_extended(HeapTupleHeaderGetRawXmin(row->t_data), 0);
}

static uint64
version_of_enums(void)
{
	Relation catalog = table_open(EnumRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	uint64 versions = 0;
	HeapTuple row;

	while ((row = systable_getnext(scan)) != NULL)
		versions += version_of(row);
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return versions;
}

static uint64
present_versions(const ExpressionGuard *guard)
{
	uint64 versions = guard->has_user_constant ? version_of_enums() : 0;
	ListCell *cell;

	foreach(cell, guard->functions)
	{
		HeapTuple row = SearchSysCache1(PROCOID, ObjectIdGetDatum(lfirst_oid(cell)));

		if (row == NULL)
			continue;
		versions += version_of(row);
		ReleaseSysCache(row);
	}
	return versions;
}

static bool
has_user_constant(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Const))
		return ((Const *) node)->consttype >= FirstNormalObjectId;
	return expression_tree_walker(node, has_user_constant, context);
}

static void
unlink_guard(void *guard)
{
	dlist_delete(&((ExpressionGuard *) guard)->link);
}

/* The current user is to run the expressions.  The guard lasts as long as the memory context. */
ExpressionGuard *
expression_guard_create(List *expressions)
{
	static bool registered = false;
	ExpressionGuard *guard = palloc0(sizeof(ExpressionGuard));
	List *relations;
	List *dependencies;

	if (!registered)
	{
		CacheRegisterSyscacheCallback(PROCOID, on_invalidation, 0);
		CacheRegisterSyscacheCallback(ENUMOID, on_invalidation, 0);
		registered = true;
	}
	expression_planner_with_deps((Expr *) expressions, &relations, &dependencies);
	guard->functions = functions_behind(dependencies);
	guard->has_user_constant = has_user_constant((Node *) expressions, NULL);
	guard->role = expression_uses_user_objects((Expr *) expressions) ? GetUserId() : InvalidOid;
	guard->unlink = (MemoryContextCallback){unlink_guard, guard};
	dlist_push_head(&guards, &guard->link);
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &guard->unlink);
	guard->versions = present_versions(guard);
	return guard;
}

/* "role" is to run the expressions next.  This needs a transaction.  A tripped guard stays so. */
bool
expression_guard_tripped(ExpressionGuard *guard, Oid role)
{
	if (guard->doubted)
	{
		guard->doubted = false;
		guard->tripped |= present_versions(guard) != guard->versions;
	}
	return guard->tripped || (OidIsValid(guard->role) && guard->role != role);
}
