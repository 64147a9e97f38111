/*
 * expression_guard.c
 *	  Notices when the functions or enum labels behind an expression are redefined.
 *
 * Rows that passed a filter might then no longer do so.  This listens to the same invalidations
 * as the plan cache, and like it does not look inside functions that cannot be inlined.
 */
#include "compat.h"

#include "access/transam.h"
#include "lib/ilist.h"
#include "nodes/nodeFuncs.h"
#include "nodes/plannodes.h"
#include "optimizer/optimizer.h"
#include "utils/inval.h"
#include "utils/syscache.h"

#include "monitor/expression_guard.h"

struct ExpressionGuard
{
	dlist_node link;
	MemoryContextCallback unlink;
	List *dependencies; /* PlanInvalItems */
	bool has_user_constant;
	bool tripped;
};

static dlist_head guards = DLIST_STATIC_INIT(guards);

/* A hash of 0 means that anything may have changed. */
static void
on_invalidation(Datum arg, int cache, uint32 hash)
{
	dlist_iter iterator;

	dlist_foreach(iterator, &guards)
	{
		ExpressionGuard *guard = dlist_container(ExpressionGuard, link, iterator.cur);
		ListCell *cell;

		guard->tripped |= cache == ENUMOID && guard->has_user_constant;
		foreach(cell, guard->dependencies)
		{
			const PlanInvalItem *item = lfirst(cell);

			guard->tripped |= item->cacheId == cache && (hash == 0 || item->hashValue == hash);
		}
	}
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

/* The guard lasts as long as the current memory context. */
ExpressionGuard *
expression_guard_create(List *expressions)
{
	static bool registered = false;
	ExpressionGuard *guard = palloc0(sizeof(ExpressionGuard));
	List *relations;

	if (!registered)
	{
		CacheRegisterSyscacheCallback(PROCOID, on_invalidation, 0);
		CacheRegisterSyscacheCallback(ENUMOID, on_invalidation, 0);
		registered = true;
	}
	expression_planner_with_deps((Expr *) expressions, &relations, &guard->dependencies);
	guard->has_user_constant = has_user_constant((Node *) expressions, NULL);
	guard->unlink = (MemoryContextCallback){unlink_guard, guard};
	dlist_push_head(&guards, &guard->link);
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &guard->unlink);
	return guard;
}

bool
expression_guard_tripped(const ExpressionGuard *guard)
{
	return guard->tripped;
}
