/*
 * watch_checks.c
 *	  Checks watches from scratch, as the caller's transaction sees their tables.
 *
 * One scan of a table feeds the checkers of all its watches, whichever monitors they are on.  The
 * caller may read all that they use, and row security hides nothing, so that scan runs as the
 * table's owner, whose code the stored filters and predicates are.  No worker takes part.
 */
#include "compat.h"

#include "access/relation.h"
#include "catalog/pg_inherits.h"
#include "nodes/makefuncs.h"
#include "storage/lmgr.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "readers/monitor_source.h"
#include "readers/shared_scan.h"
#include "readers/watch_checks.h"
#include "references/foreign_key_rule.h"
#include "rows/leaves.h"
#include "rules/verifier.h"
#include "store/stored_definition.h"
#include "support/flat_copy.h"
#include "support/storage.h"
#include "support/subtransaction.h"

/* Leaving out a watch of a table that the caller named would make that table look healthy. */
static List *
visible_watches(const Definition *definition, bool is_named)
{
	List *visible = NIL;
	ListCell *cell;

	foreach(cell, definition->watches)
	{
		if (definition_shows_watch(definition, lfirst(cell)))
			visible = lappend(visible, lfirst(cell));
		else if (is_named)
			ereport(
				ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for a watch of table \"%s\"", definition->table_name),
				errhint(
					"You need SELECT on the columns of its monitor, filter and predicate, and must bypass any row security."));
	}
	return visible;
}

/* Returns the monitors of some tables, or with NIL of all, with the watches that the user sees. */
static List *
find_monitors(const List *relids)
{
	List *monitors = NIL;
	ListCell *cell;

	foreach(cell, definitions_with_watches())
	{
		Definition *definition = lfirst(cell);

		if (relids != NIL && !list_member_oid(relids, definition->relid))
			continue;
		definition->watches = visible_watches(definition, relids != NIL);
		if (definition->watches != NIL)
			monitors = lappend(monitors, definition);
	}
	return monitors;
}

/* A table that was truncated or rewritten after a snapshot was taken looks empty to it. */
static void
lock_tables(const List *monitors)
{
	ListCell *monitor;
	ListCell *cell;

	foreach(monitor, monitors)
	{
		const Definition *definition = lfirst(monitor);
		List *tables = list_make1_oid(definition->relid);

		foreach(cell, definition->watches)
		{
			const Watch *watch = lfirst(cell);

			if (OidIsValid(watch->parent) && watch_parent_is_readable(watch))
				tables = list_append_unique_oid(tables, watch->parent);
		}
		foreach(cell, tables)
		{
			LockRelationOid(lfirst_oid(cell), AccessShareLock);
			find_all_inheritors(lfirst_oid(cell), AccessShareLock, NULL);
		}
	}
}

/* An answer without rows would otherwise look like a pass. */
static void
mention_unwatched(const List *relids, const List *monitors)
{
	List *unwatched = list_copy(relids);
	ListCell *cell;

	if (relids == NIL && monitors == NIL)
		ereport(WARNING, errmsg("there is no watch that you may check"),
				errhint("Add some with cod3_guard() or cod3_watch()."));
	list_sort(unwatched, list_oid_cmp);
	list_deduplicate_oid(unwatched);
	foreach(cell, monitors)
		unwatched = list_delete_oid(unwatched, ((const Definition *) lfirst(cell))->relid);
	foreach(cell, unwatched)
		ereport(WARNING, errmsg("relation \"%s\" has no watch", get_rel_name(lfirst_oid(cell))),
				errhint("Add one with cod3_watch()."));
}

static const char *
find_problem(const Source *source, const Watch *watch, Rule *rule)
{
	const char *problem = watch_find_problem(watch, rule, source->scope, source->rel);
	ForeignKey *key = rule_as_foreign_key(rule);
	KeyEnd ends[NUM_SIDES];

	if (rule_is_cumulative(rule))
		return "it rests on all that its monitor has seen, unlike schema(strict)";
	if (relation_has_foreign_rows(source->scope->relid))
		return "a partition of its table is foreign";
	if (problem != NULL || key == NULL)
		return problem;
	if (!watch_parent_is_readable(watch))
		return PARENT_IS_UNREADABLE;
	key->parent = watch->parent;
	return key_ends_resolve(ends, key, source->scope->relid, watch->nulls);
}

static WatchCheck *
begin_check(Source *source, const Watch *watch, bool with_care)
{
	WatchCheck *check = palloc(sizeof(WatchCheck));
	Rule *rule = rule_parse(NULL, watch->rule);
	Identity identity;

	*check = (WatchCheck){source->scope->relid, watch, find_problem(source, watch, rule)};
	if (check->problem == NULL)
		check->problem = watch_prepare(watch, rule, source->rel, &check->filter);
	if (check->problem != NULL)
		return check;

	/* Merely preparing an expression may run the functions in it. */
	identity = identity_assume(source->rel->rd_rel->relowner);
	check->checker = checker_create_filtered(
		source->budget, source->scope, rule,
		&(CheckOptions){.nulls = watch->nulls, .max_error = watch->max_error, .may_spill = true},
		check->filter, with_care ? &check->careful : NULL);
	identity_restore(&identity);
	return check;
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	ListCell *cell;

	foreach(cell, (List *) arg)
	{
		const WatchCheck *check = lfirst(cell);

		sink_accept(check->careful != NULL ? careful_checker_sink(check->careful)
										   : checker_sink(check->checker),
					row, copies);
	}
}

/* After the scan, which has found the range of a window.  A foreign key reads its parent here. */
static void
finish_check(const Source *source, WatchCheck *check)
{
	RuleChecker *checker = check->checker;
	const RuleKind *kind = checker->rule->kind;
	Node *rows = make_and_qual((Node *) source->scope->filter, (Node *) source_condition(source));

	if (check->careful != NULL)
		careful_checker_end_batch(check->careful);
	if (checker->failed_rows != 0)
	{
		check->problem = checker_verdict(checker, NULL).reason;
		if (kind->discard != NULL)
			kind->discard(checker);
		return;
	}
	check->verdict = kind->verdict(checker, NULL);
	if (kind->offending_rows_sql != NULL)
		check->query =
			kind->offending_rows_sql(checker->rule, source->rel, &checker->options,
									 (Expr *) make_and_qual(rows, (Node *) check->filter));
}

/* The checks of one monitor. */
typedef struct MonitorChecks
{
	Source *source; /* NULL if the monitor no longer fits its table */
	List *checks;
	List *running; /* those that had no problem before the scan */
} MonitorChecks;

static MonitorChecks *
begin_monitor(const Definition *definition, const Budget *budget, bool with_care)
{
	MonitorChecks *monitor = palloc0(sizeof(MonitorChecks));
	const char *problem = definition_find_problem(definition);
	Definition *found;
	ListCell *cell;

	if (problem != NULL)
	{
		foreach(cell, definition->watches)
			monitor->checks =
				lappend(monitor->checks,
						flat_copy(&((WatchCheck){definition->relid, lfirst(cell), problem})));
		return monitor;
	}
	monitor->source = source_open_monitored_rows(definition->relid, definition->name, &found);
	monitor->source->as_owner = true;
	source_renew_budget(monitor->source, budget);
	scope_share_paths(monitor->source->scope, monitor->source->budget);
	foreach(cell, definition->watches)
	{
		WatchCheck *check = begin_check(monitor->source, lfirst(cell), with_care);

		monitor->checks = lappend(monitor->checks, check);
		if (check->checker != NULL)
			monitor->running = lappend(monitor->running, check);
	}
	return monitor;
}

static void
run_checks(const List *monitors)
{
	List *shares = NIL;
	ListCell *item;
	ListCell *cell;

	foreach(item, monitors)
	{
		const MonitorChecks *monitor = lfirst(item);
		ScanShare share = {monitor->source, {accept_row, monitor->running}};

		if (monitor->running != NIL)
			shares = lappend(shares, flat_copy(&share));
	}
	scan_for_all(shares);
	foreach(item, monitors)
		foreach(cell, ((const MonitorChecks *) lfirst(item))->running)
			finish_check(((const MonitorChecks *) lfirst(item))->source, lfirst(cell));
}

static void
describe_table(void *name)
{
	errcontext("checking the watches of table \"%s\"", (const char *) name);
}

typedef struct TableChecks
{
	const List *definitions;
	Snapshot snapshot;
	WatchCheckVisitor visit;
	void *arg;
	MemoryContext context;
	bool with_care; /* see careful_checker.c */
	bool has_scanned;
} TableChecks;

static void
try_table(void *arg)
{
	TableChecks *table = arg;
	ErrorContextCallback context = {error_context_stack, describe_table,
									((Definition *) linitial(table->definitions))->table_name};
	MemoryContext caller = MemoryContextSwitchTo(table->context);
	Budget *budget = budget_for_call();
	List *monitors = NIL;
	ListCell *item;
	ListCell *cell;

	error_context_stack = &context;
	foreach(cell, table->definitions)
		monitors = lappend(monitors, begin_monitor(lfirst(cell), budget, table->with_care));
	PushActiveSnapshot(table->snapshot);
	run_checks(monitors);
	table->has_scanned = true;
	error_context_stack = context.previous;

	foreach(item, monitors)
		foreach(cell, ((const MonitorChecks *) lfirst(item))->checks)
			table->visit(table->arg, lfirst(cell));
	PopActiveSnapshot();
	for (int i = list_length(monitors) - 1; i >= 0; i--)
	{
		Source *source = ((MonitorChecks *) list_nth(monitors, i))->source;

		if (source != NULL)
			source_close(source);
	}
	budget_release(budget);
	MemoryContextSwitchTo(caller);
}

/* A row that raises an error costs a second scan, in which only its own watch loses its verdict. */
static void
check_table(TableChecks *table)
{
	ErrorData *error = subtransaction_try_for_user(try_table, table);

	MemoryContextReset(table->context);
	if (error == NULL)
		return;
	if (table->has_scanned || !is_fault_of_row(error))
		ReThrowError(error);
	table->with_care = true;
	try_table(table);
	MemoryContextReset(table->context);
}

/* Takes the first table's off the list. */
static List *
take_table(List **definitions)
{
	Oid relid = ((const Definition *) linitial(*definitions))->relid;
	List *taken = NIL;
	ListCell *cell;

	foreach(cell, *definitions)
	{
		if (((const Definition *) lfirst(cell))->relid != relid)
			continue;
		taken = lappend(taken, lfirst(cell));
		*definitions = foreach_delete_current(*definitions, cell);
	}
	return taken;
}

/* Visits the watches of some tables, or with NIL all that the user sees, under one snapshot. */
void
check_watches(const List *relids, WatchCheckVisitor visit, void *arg)
{
	MemoryContext context =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 watch checks", ALLOCSET_DEFAULT_SIZES);
	List *monitors;
	Snapshot snapshot;
	ListCell *cell;

	foreach(cell, relids)
		relation_close(open_readable_relation(lfirst_oid(cell)), NoLock);

	/* What held up a lock may have renamed or dropped something, so they are read again. */
	lock_tables(find_monitors(relids));
	monitors = find_monitors(relids);
	mention_unwatched(relids, monitors);
	snapshot = RegisterSnapshot(GetTransactionSnapshot());
	while (monitors != NIL)
		check_table(&(TableChecks){take_table(&monitors), snapshot, visit, arg, context});
	UnregisterSnapshot(snapshot);
	MemoryContextDelete(context);
}
