/*
 * watch_checks.c
 *	  Checks watches from scratch, as the caller's transaction sees their tables.
 *
 * All watches of a monitor are about the same rows, so one scan feeds all their checkers.  The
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
#include "readers/watch_checks.h"
#include "references/foreign_key_rule.h"
#include "rows/leaves.h"
#include "rules/verifier.h"
#include "store/stored_definition.h"
#include "support/storage.h"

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

static void
mention_unwatched(const List *relids, const List *monitors)
{
	List *unwatched = list_copy(relids);
	ListCell *cell;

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
begin_check(Source *source, const Watch *watch)
{
	WatchCheck *check = palloc(sizeof(WatchCheck));
	Rule *rule = rule_parse(NULL, watch->rule);
	Identity identity;

	*check = (WatchCheck){source->scope->relid, watch, find_problem(source, watch, rule)};
	if (check->problem != NULL)
		return check;
	watch_bind_rule(watch, rule, source->rel);
	check->filter = stored_filter_parse(source->rel, watch->filter);

	/* Merely preparing an expression may run the functions in it. */
	identity = identity_assume(source->rel->rd_rel->relowner);
	check->checker =
		checker_create(source->budget, source->scope, rule,
					   &(CheckOptions){.nulls = watch->nulls, .max_error = watch->max_error});
	if (check->filter != NULL)
		checker_set_filter(check->checker, check->filter);
	identity_restore(&identity);
	return check;
}

static void
accept_row(void *arg, Row *row, int64 copies)
{
	ListCell *cell;

	foreach(cell, (List *) arg)
		sink_accept(checker_sink(lfirst(cell)), row, copies);
}

/* After the scan, which has found the range of a window.  A foreign key reads its parent here. */
static void
finish_check(const Source *source, WatchCheck *check)
{
	RuleChecker *checker = check->checker;
	const RuleKind *kind = checker->rule->kind;
	Node *rows = make_and_qual((Node *) source->scope->filter, (Node *) source_condition(source));

	check->verdict = kind->verdict(checker, NULL);
	if (kind->offending_rows_sql != NULL)
		check->query =
			kind->offending_rows_sql(checker->rule, source->rel, &checker->options,
									 (Expr *) make_and_qual(rows, (Node *) check->filter));
}

static void
describe_monitor(void *arg)
{
	const Definition *definition = arg;

	errcontext("checking the watches of monitor \"%s\" of table \"%s\"", definition->name,
			   definition->table_name);
}

static void
check_monitor(Definition *definition, Snapshot snapshot, WatchCheckVisitor visit, void *arg)
{
	ErrorContextCallback context = {error_context_stack, describe_monitor, definition};
	Definition *found;
	Source *source;
	List *checks = NIL;
	List *checkers = NIL;
	ListCell *cell;

	error_context_stack = &context;
	source = source_open_monitored_rows(definition->relid, definition->name, &found);
	source->as_owner = true;
	scope_share_paths(source->scope, source->budget);
	PushActiveSnapshot(snapshot);
	foreach(cell, definition->watches)
	{
		WatchCheck *check = begin_check(source, lfirst(cell));

		checks = lappend(checks, check);
		if (check->checker != NULL)
			checkers = lappend(checkers, check->checker);
	}
	if (checkers != NIL)
		source_scan(source, (RowSink){accept_row, checkers});
	foreach(cell, checks)
		if (((WatchCheck *) lfirst(cell))->checker != NULL)
			finish_check(source, lfirst(cell));
	error_context_stack = context.previous;

	foreach(cell, checks)
		visit(arg, lfirst(cell));
	PopActiveSnapshot();
	source_close(source);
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
	foreach(cell, monitors)
	{
		MemoryContext caller = MemoryContextSwitchTo(context);

		check_monitor(lfirst(cell), snapshot, visit, arg);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(context);
	}
	UnregisterSnapshot(snapshot);
	MemoryContextDelete(context);
}
