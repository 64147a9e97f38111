/*
 * answer_scan.c
 *	  A scan that makes the rows of an exact answer as they are asked for.
 *
 * The server stores all rows of a function in FROM before it reads the first, however the function
 * returns them.  For a large answer that fills temporary files with many times its own size, and
 * takes longer than the search.  So the functions that list dependencies and keys have a support
 * function, through which the planner comes to use this scan in place of a Function Scan.
 *
 * The scan calls the function just as the server's would.  If that has an exact answer, it hands
 * over a copy and stores no rows; otherwise the scan reads those that were stored.  Where a query
 * needs more of a scan than this one can do, the Function Scan stays and gives the same rows.
 */
#include "compat.h"

#include "commands/explain.h"
#ifdef HAVE_EXPLAIN_FORMAT_H
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#endif
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/extensible.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/tlist.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/ruleutils.h"
#include "utils/tuplestore.h"

#include "api/answer_scan.h"

SQL_FUNCTION(cod3_answer_support);

#define SCAN_NAME "cod3 answer"

typedef struct AnswerScan
{
	CustomScanState base;
	SetExprState *function;
	bool may_go_back;
	int *columns; /* for each of the scan's, its place among the function's */

	/* Once the function has been called, it has either handed over an answer or stored rows. */
	Tuplestorestate *stored;
	TupleTableSlot *stored_row;
	AnswerRows *rows;
} AnswerScan;

static set_rel_pathlist_hook_type next_pathlist_hook;

/* The innermost scan whose function is running. */
static AnswerScan *calling_scan;

/*
 * If the call comes from such a scan, gives it the rows of a sorted list and returns true.  The
 * copy outlasts the budget, but must have room in it.
 */
bool
answer_scan_take(const ReturnSetInfo *call, Budget *budget, const Answer *answer,
				 const SetList *entries, bool keys)
{
	SetList copy = *entries;
	Size size = entries->count * entries->words * sizeof(FieldWord);
	MemoryContext caller;

	if (calling_scan == NULL || calling_scan->base.ss.ps.ps_ExprContext != call->econtext ||
		size == 0 || size > budget_left(budget))
		return false;
	caller = MemoryContextSwitchTo(call->econtext->ecxt_per_query_memory);
	copy.sets = memcpy(MemoryContextAllocHuge(CurrentMemoryContext, size), entries->sets, size);
	calling_scan->rows = answer_rows_create(answer, &copy, keys);
	MemoryContextSwitchTo(caller);
	return true;
}

static pg_noinline void
call_function(AnswerScan *scan)
{
	AnswerScan *outer = calling_scan;
	MemoryContext arguments =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 arguments", ALLOCSET_SMALL_SIZES);

	calling_scan = scan;
	PG_TRY();
	{
		scan->stored =
			ExecMakeTableFunctionResult(scan->function, scan->base.ss.ps.ps_ExprContext, arguments,
										scan->stored_row->tts_tupleDescriptor, scan->may_go_back);
	}
	PG_FINALLY();
	{
		calling_scan = outer;
	}
	PG_END_TRY();
	MemoryContextDelete(arguments);
}

static const Datum *
next_values(AnswerScan *scan)
{
	bool forward = ScanDirectionIsForward(scan->base.ss.ps.state->es_direction);

	if (scan->stored == NULL)
		call_function(scan);
	if (scan->rows != NULL)
		return answer_rows_step(scan->rows, forward);
	if (!tuplestore_gettupleslot(scan->stored, forward, false, scan->stored_row))
		return NULL;
	slot_getallattrs(scan->stored_row);
	return scan->stored_row->tts_values;
}

static TupleTableSlot *
next_row(ScanState *state)
{
	AnswerScan *scan = (AnswerScan *) state;
	TupleTableSlot *slot = ExecClearTuple(state->ss_ScanTupleSlot);
	const Datum *values = next_values(scan);

	if (values == NULL)
		return slot;
	for (int i = 0; i < slot->tts_tupleDescriptor->natts; i++)
	{
		slot->tts_values[i] = values[scan->columns[i]];
		slot->tts_isnull[i] = scan->rows == NULL && scan->stored_row->tts_isnull[scan->columns[i]];
	}
	return ExecStoreVirtualTuple(slot);
}

/* While an updated row is checked again, a scan of no relation gets its rows only through this. */
static bool
next_row_for_recheck(ScanState *state, TupleTableSlot *slot)
{
	return !TTS_EMPTY(next_row(state));
}

static TupleTableSlot *
execute_scan(CustomScanState *state)
{
	return ExecScan(&state->ss, next_row, next_row_for_recheck);
}

static void
begin_scan(CustomScanState *state, EState *estate, int eflags)
{
	AnswerScan *scan = (AnswerScan *) state;
	const CustomScan *plan = (const CustomScan *) state->ss.ps.plan;
	ListCell *cell;

	scan->function = ExecInitTableFunctionResult(linitial(plan->custom_exprs),
												 state->ss.ps.ps_ExprContext, &state->ss.ps);
	scan->may_go_back = (eflags & EXEC_FLAG_BACKWARD) != 0;
	scan->stored_row =
		ExecInitExtraTupleSlot(estate, ExecTypeFromTL(plan->custom_private), &TTSOpsMinimalTuple);
	scan->columns = palloc(list_length(plan->custom_scan_tlist) * sizeof(int));
	foreach(cell, plan->custom_scan_tlist)
		scan->columns[foreach_current_index(cell)] =
			castNode(Var, lfirst_node(TargetEntry, cell)->expr)->varattno - 1;
}

/* The arguments cannot have changed, so the function is not called again. */
static void
restart_scan(CustomScanState *state)
{
	AnswerScan *scan = (AnswerScan *) state;

	ExecScanReScan(&state->ss);
	if (scan->rows != NULL)
		answer_rows_rewind(scan->rows);
	else if (scan->stored != NULL)
		tuplestore_rescan(scan->stored);
}

static void
end_scan(CustomScanState *state)
{
	AnswerScan *scan = (AnswerScan *) state;

	ExecClearTuple(scan->stored_row);
	if (scan->stored != NULL)
		tuplestore_end(scan->stored);
}

/* EXPLAIN names no function for a scan of this kind. */
static void
explain_scan(CustomScanState *state, List *ancestors, ExplainState *explain)
{
	Plan *plan = state->ss.ps.plan;
	Node *call = linitial(castNode(CustomScan, plan)->custom_exprs);
	List *context = set_deparse_context_plan(explain->deparse_cxt, plan, ancestors);

	ExplainPropertyText("Function Call", deparse_expression(call, context, false, false), explain);
}

static Node *
create_scan(CustomScan *plan)
{
	static const CustomExecMethods methods = {
		.CustomName = SCAN_NAME,
		.BeginCustomScan = begin_scan,
		.ExecCustomScan = execute_scan,
		.EndCustomScan = end_scan,
		.ReScanCustomScan = restart_scan,
		.ExplainCustomScan = explain_scan,
	};
	CustomScanState *state = (CustomScanState *) newNode(sizeof(AnswerScan), T_CustomScanState);

	state->methods = &methods;
	return (Node *) state;
}

static const CustomScanMethods scan_methods = {SCAN_NAME, create_scan};

static List *
needed_columns(const RelOptInfo *rel)
{
	List *uses = list_concat_copy(rel->reltarget->exprs,
								  extract_actual_clauses(rel->baserestrictinfo, false));

	return pull_var_clause((Node *) uses, PVC_RECURSE_PLACEHOLDERS);
}

/* The scan's rows have only the columns that are needed, which mostly saves a projection. */
static Plan *
plan_scan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *tlist, List *clauses,
		  List *children)
{
	CustomScan *plan = makeNode(CustomScan);

	plan->scan.plan.targetlist = tlist;
	plan->scan.plan.qual = extract_actual_clauses(clauses, false);
	plan->flags = path->flags;
	plan->custom_exprs = list_make1(linitial(path->custom_private));
	plan->custom_private = build_physical_tlist(root, rel);
	plan->custom_scan_tlist = add_to_flat_tlist(NIL, lsecond(path->custom_private));
	plan->methods = &scan_methods;
	return &plan->scan.plan;
}

static bool
is_supported_call(const Node *call)
{
	Oid support = IsA(call, FuncExpr) ? get_func_support(((FuncExpr *) call)->funcid) : InvalidOid;
	FmgrInfo function;

	if (!OidIsValid(support))
		return false;
	fmgr_info(support, &function);
	return function.fn_addr == cod3_answer_support;
}

static bool
needs_whole_row(const RelOptInfo *rel)
{
	ListCell *cell;

	foreach(cell, needed_columns(rel))
		if (lfirst_node(Var, cell)->varattno == InvalidAttrNumber)
			return true;
	return false;
}

/* The call that a relation consists of, if the scan can serve it; or else NULL. */
static Node *
call_to_scan(const RelOptInfo *rel, const RangeTblEntry *entry)
{
	Node *call;

	if (entry->rtekind != RTE_FUNCTION || list_length(entry->functions) != 1 ||
		entry->funcordinality || rel->reloptkind != RELOPT_BASEREL)
		return NULL;
	call = linitial_node(RangeTblFunction, entry->functions)->funcexpr;
	if (!is_supported_call(call))
		return NULL;

	/* Any of these could give the arguments other values on a restart. */
	if (!bms_is_empty(rel->lateral_relids) || !bms_is_empty(pull_paramids((Expr *) call)) ||
		contain_subplans(call))
		return NULL;
	return needs_whole_row(rel) ? NULL : call;
}

/* The estimates stay those of the Function Scan. */
static void
replace_function_scan(PlannerInfo *root, RelOptInfo *rel, Index index, RangeTblEntry *entry)
{
	static const CustomPathMethods methods = {SCAN_NAME, plan_scan};
	Node *call = call_to_scan(rel, entry);
	const Path *usual =
		call != NULL && list_length(rel->pathlist) == 1 ? linitial(rel->pathlist) : NULL;

	if (usual != NULL && usual->pathtype == T_FunctionScan)
	{
		CustomPath *path = makeNode(CustomPath);

		path->path = *usual;
		path->path.type = T_CustomPath;
		path->path.pathtype = T_CustomScan;
		path->flags = CUSTOMPATH_SUPPORT_BACKWARD_SCAN | CUSTOMPATH_SUPPORT_PROJECTION;
		path->custom_private = list_make2(call, needed_columns(rel));
		path->methods = &methods;
		rel->pathlist = list_make1(path);
	}
	if (next_pathlist_hook != NULL)
		next_pathlist_hook(root, rel, index, entry);
}

/*
 * The planner asks this to simplify a call before it makes any path.  It grants no request, but so
 * the hook is in place in time, even without preloading, and only in sessions that need it.
 */
Datum
cod3_answer_support(PG_FUNCTION_ARGS)
{
	static bool installed;

	if (!installed)
	{
		RegisterCustomScanMethods(&scan_methods);
		next_pathlist_hook = set_rel_pathlist_hook;
		set_rel_pathlist_hook = replace_function_scan;
		installed = true;
	}
	PG_RETURN_POINTER(NULL);
}
