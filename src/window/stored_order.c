/*
 * stored_order.c
 *	  Finds out whether a table's rows lie in the order of a window's key, and so need no sorting.
 *
 * That is usual where rows are only appended.  Reading the keys to make sure costs a fraction of
 * sorting whole rows, and stops at the first that is out of order.
 */
#include "compat.h"

#include "optimizer/optimizer.h"
#include "utils/datum.h"

#include "rows/scan.h"
#include "window/spec.h"
#include "window/stored_order.h"

typedef struct OrderCheck
{
	const WindowSpec *spec;
	KeyOrder order;
	MemoryContext context; /* holds the last key */
	Datum last;
	bool has_last;
	bool in_order;
} OrderCheck;

static void
check_key(void *arg, Row *row, int64 copies)
{
	OrderCheck *check = arg;
	Datum key = window_key(check->spec, row->values[0]);

	if (check->has_last && key_order_compare(&check->order, check->last, key) > 0)
		check->in_order = false;
	if (!check->order.typbyval)
	{
		MemoryContext caller = MemoryContextSwitchTo(check->context);

		MemoryContextReset(check->context);
		key = datumCopy(key, false, check->order.typlen);
		MemoryContextSwitchTo(caller);
	}
	check->last = key;
	check->has_last = true;
}

static PlannedStmt *
plan_of(const Scope *scope, const ScanRequest *request)
{
	bool is_parallel_safe;

	return scan_query_plan(scope, request, NULL, &is_parallel_safe);
}

/* Under one snapshot, all such scans of a table give the same rows in the same order. */
static bool
is_repeatable(const Scope *scope, const ScanRequest *request)
{
	const PlannedStmt *statement = plan_of(scope, request);
	const Plan *plan = statement->planTree;

	return IsA(plan, SeqScan) && statement->subplans == NIL &&
		   !contain_volatile_functions((Node *) list_make2(plan->qual, plan->targetlist));
}

/*
 * Would a scan by the window's key have to sort, and yet give its rows in order without?  The
 * answer holds for the active snapshot.  The request's condition must leave out NULL keys.
 */
bool
can_skip_sorting(const Scope *scope, const ScanRequest *request)
{
	Scope keys = scope_of_expressions(scope, list_make1(scope->window->key));
	ScanRequest unsorted = {request->budget, .condition = request->condition};
	OrderCheck check = {.spec = scope->window, .in_order = true};
	RowScan *scan;

	if (!IsA(plan_of(scope, request)->planTree, Sort) || !is_repeatable(scope, &unsorted) ||
		!is_repeatable(&keys, &unsorted))
		return false;

	key_order_init(&check.order, check.spec, CurrentMemoryContext);
	check.context = AllocSetContextCreate(CurrentMemoryContext, "cod3 key", ALLOCSET_SMALL_SIZES);
	scan = scan_open(&keys, &unsorted, (RowSink){check_key, &check});
	while (check.in_order && scan_more(scan, SINK_ROWS_PER_POLL))
		continue;
	scan_close(scan);
	MemoryContextDelete(check.context);
	return check.in_order;
}
