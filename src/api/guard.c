/*
 * guard.c
 *	  cod3_guard.
 *
 * A call may be about hundreds of busy tables, and keeps its locks until it commits.  So it takes
 * each kind of lock as late as it can:
 *
 * 1. Under no more than a reader's locks, it has the rules suggested, and makes a watch of each.
 *	  All scans are in this step.
 * 2. It keeps others from changing the tables' monitors, looks at those again, and stores the
 *	  watches.  Writers go on.
 * 3. It keeps out the writers of the tables that lack a trigger, and creates those.
 *
 * No worker sees any of it before the commit, and each then starts from the table's rows.  So it
 * does not matter what was written in between.
 */
#include "compat.h"

#include "access/relation.h"
#include "commands/defrem.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "api/arguments.h"
#include "api/former.h"
#include "api/guard_coverage.h"
#include "api/guard_tables.h"
#include "api/monitor_changes.h"
#include "api/monitors.h"
#include "api/results.h"
#include "api/suggest.h"
#include "api/watches.h"
#include "pool/shared_status.h"
#include "store/catalog.h"
#include "store/renames.h"
#include "store/replication.h"
#include "store/stored_definition.h"
#include "suggest/suggest.h"
#include "support/lock_together.h"

SQL_FUNCTION(cod3_guard);

#define GUARD_MONITOR "guard"

enum
{
	ARG_RELS,
	ARG_CAPTURE,
	ARG_RELEARN
};

/* A suggestion that is to be watched. */
typedef struct Addition
{
	Suggestion suggestion;
	Watch *watch;
	GuardRecord *record;
} Addition;

typedef struct GuardedTable
{
	Relation rel;
	Definition *monitor; /* the one that it has, or else a new one */
	List *additions;
} GuardedTable;

typedef struct GuardCall
{
	bool logical;
	List *relearn; /* names of watches */
	List *tables;
	MemoryContext scratch; /* for the work on one table */
} GuardCall;

/* The name itself, or else that with the first number that makes it differ from all the others. */
static char *
unused_name(const char *name, const List *taken)
{
	char *unused = pstrdup(name);

	for (int number = 2; names_include(taken, unused); number++)
		unused = makeObjectName(name, NULL, psprintf("%d", number));
	return unused;
}

static Definition *
monitor_for(const GuardCall *call, Relation rel, const Coverage *coverage)
{
	Definition *definition = coverage->guard;

	if (definition != NULL)
		return definition;
	definition = definition_create(RelationGetRelid(rel),
								   unused_name(GUARD_MONITOR, coverage->monitor_names));
	definition->is_guard = true;
	definition->logical = call->logical;
	definition->fds = false;
	return definition;
}

/* A DBA limits who may have monitors by revoking cod3_attach, and this is no way around that. */
static void
require_privilege_to_attach(void)
{
	if (!may_execute_present_declaration("cod3_attach"))
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied to create monitors"),
				errhint("Ask for the EXECUTE privilege on function cod3_attach."));
}

static void
require_room_for_monitors(int more)
{
	int count = list_length(definitions_at_present(InvalidOid)) + pool_monitors_elsewhere() + more;

	if (count > MAX_MONITORS)
		ereport(
			ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED), errmsg("cannot guard so many tables"),
			errdetail(
				"A server can run %d monitors, and would need at least %d: one for each table, and one for each watched foreign key.",
				MAX_MONITORS, count),
			errhint("Name fewer tables in \"rels\"."));
}

/* Opens the tables, and refuses what can be refused before any is read. */
static void
open_tables(GuardCall *call, const List *relids)
{
	List *known = NIL;
	int nunguarded = 0;
	ListCell *cell;
	ListCell *record;

	foreach(cell, relids)
	{
		GuardedTable table = {relation_open(lfirst_oid(cell), NoLock)};
		Coverage coverage = coverage_read(table.rel, call->relearn);

		table.monitor = monitor_for(call, table.rel, &coverage);
		call->tables = lappend(call->tables, flat_copy(&table));
		nunguarded += coverage.guard == NULL;
		foreach(record, coverage.relearned)
			known = lappend(known, ((GuardRecord *) lfirst(record))->name);
	}
	foreach(cell, call->relearn)
		if (!names_include(known, lfirst(cell)))
			ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
					errmsg("cod3_guard() has made no watch \"%s\" on these tables",
						   (const char *) lfirst(cell)),
					errhint("The view cod3_watches lists the watches."));
	require_room_for_monitors(nunguarded);
}

static bool
scope_has_fields(const Scope *scope, const Rule *rule)
{
	ListCell *cell;

	foreach(cell, rule_fields(rule))
		if (scope_find_field(scope, lfirst(cell)) == NULL)
			return false;
	return true;
}

typedef struct ParentCheck
{
	const GuardedTable *table;
	const Watch *watch;
} ParentCheck;

static void
check_parent(void *arg)
{
	const ParentCheck *check = arg;

	require_watchable_parent(check->watch, check->table->monitor, check->table->rel);
}

/* The user is told of a rule that is left out, unless a watch covers it or once did. */
static bool
is_to_be_watched(const GuardedTable *table, const Coverage *coverage, const Watch *watch,
				 const GuardRecord *record)
{
	const GuardRecord *broken = coverage_find_incident(coverage, record);
	char *subject =
		psprintf("rule \"%s\" of table \"%s\"", watch->name, RelationGetRelationName(table->rel));

	if (coverage_includes(coverage, record))
		return false;
	if (broken != NULL)
	{
		ereport(NOTICE, errmsg("skipping %s: watch \"%s\" has an open incident in its fields",
							   subject, broken->name));
		return false;
	}
	return !OidIsValid(watch->parent) ||
		   passes_or_warns(check_parent, &(ParentCheck){table, watch}, subject);
}

/* This works in scratch memory, and keeps what it makes in "context". */
static void
make_watches(const GuardCall *call, GuardedTable *table, const List *suggestions,
			 MemoryContext context)
{
	Coverage coverage = coverage_read(table->rel, call->relearn);
	const Scope *scope = definition_scope(table->monitor, table->rel);
	ListCell *cell;

	foreach(cell, suggestions)
	{
		const Suggestion *suggestion = lfirst(cell);
		Addition addition = {*suggestion};
		MemoryContext scratch;
		Rule *rule;
		Watch watch;

		if (suggestion->relid != RelationGetRelid(table->rel))
			continue;
		CHECK_FOR_INTERRUPTS();
		rule = rule_parse(table->rel, suggestion->rule);
		watch = watch_create(table->rel, suggestion->name, rule, suggestion->filter);
		watch.max_error = suggestion->max_error;
		if (!scope_has_fields(scope, rule) ||
			!is_to_be_watched(table, &coverage, &watch,
							  guard_record_create(&watch, rule, suggestion->kind)))
			continue;
		if (rule_has_baseline(rule))
			watch.baseline = read_baseline(&watch, rule, table->monitor);

		scratch = MemoryContextSwitchTo(context);
		addition.watch = watch_copy(&watch);
		addition.record = guard_record_create(&watch, rule, suggestion->kind);
		table->additions = lappend(table->additions, flat_copy(&addition));
		MemoryContextSwitchTo(scratch);
	}
}

/* Step 1. */
static void
plan_table(const GuardCall *call, GuardedTable *table, const List *suggestions)
{
	const Definition *monitor = table->monitor;
	MemoryContext caller = MemoryContextSwitchTo(call->scratch);

	if (call->logical && !monitor->logical)
		ereport(NOTICE, errmsg("table \"%s\" keeps its trigger capture", monitor->table_name),
				errhint("Change that with cod3_alter(), on monitor \"%s\".", monitor->name));
	if (monitor_has_all_rows(monitor))
		make_watches(call, table, suggestions, caller);
	else
		ereport(NOTICE,
				errmsg("skipping table \"%s\": its monitor \"%s\" has only some of its rows",
					   monitor->table_name, monitor->name));
	MemoryContextSwitchTo(caller);
	MemoryContextReset(call->scratch);
}

/*
 * The tables that get new watches, and their parents that may be given a trigger, if they lack one.
 */
static List *
tables_needing_triggers(const GuardCall *call)
{
	List *relids = NIL;
	ListCell *item;
	ListCell *cell;

	foreach(item, call->tables)
	{
		const GuardedTable *table = lfirst(item);

		foreach(cell, table->monitor->logical ? NIL : table->additions)
		{
			Oid parent = ((const Addition *) lfirst(cell))->watch->parent;

			relids = list_append_unique_oid(relids, RelationGetRelid(table->rel));
			if (OidIsValid(parent) && may_add_trigger(parent))
				relids = list_append_unique_oid(relids, parent);
		}
	}
	foreach(cell, relids)
		if (has_capture_trigger(lfirst_oid(cell)))
			relids = foreach_delete_current(relids, cell);
	return relids;
}

/* Removes a watch that is to be learned anew.  This needs an open catalog. */
static void
forget_watch(const GuardedTable *table, const GuardRecord *record)
{
	bool has_successor = false;
	ListCell *cell;

	foreach(cell, watches_of(&table->monitor->id))
		if (memcmp(&((const Watch *) lfirst(cell))->id, &record->watch, sizeof(pg_uuid_t)) == 0)
			definition_delete_watch(lfirst(cell));
	guard_record_delete(record);
	foreach(cell, table->additions)
		has_successor |= have_same_subject(record, ((const Addition *) lfirst(cell))->record);
	if (!has_successor)
		ereport(WARNING,
				errmsg("watch \"%s\" of table \"%s\" is removed, and no rule takes its place",
					   record->name, table->monitor->table_name));
}

static void
store_addition(const GuardedTable *table, Coverage *coverage, Addition *addition)
{
	char *name = MemoryContextStrdup(GetMemoryChunkContext(addition),
									 unused_name(addition->watch->name, coverage->watch_names));

	addition->suggestion.name = addition->watch->name = addition->record->name = name;
	coverage->watch_names = lappend(coverage->watch_names, name);
	watch_store(&table->monitor->id, addition->watch);
	guard_record_store(&table->monitor->id, addition->record);
}

/* Another session may have changed the table's watches and monitors since step 1. */
static void
revise_plan(const GuardCall *call, GuardedTable *table, const Coverage *coverage)
{
	ListCell *cell;

	table->monitor = monitor_for(call, table->rel, coverage);
	foreach(cell, table->additions)
		if (coverage_includes(coverage, ((const Addition *) lfirst(cell))->record))
			table->additions = foreach_delete_current(table->additions, cell);
}

/* Step 2.  A new key monitor comes before the old one goes, so that the parent's trigger stays. */
static void
store_table(const GuardCall *call, GuardedTable *table)
{
	Oid relid = RelationGetRelid(table->rel);
	Coverage coverage;
	Catalog catalog;
	ListCell *cell;

	relation_close(open_table_for_change(relid, ShareUpdateExclusiveLock), NoLock);
	follow_renames_of_table(relid, NULL);
	coverage = coverage_read(table->rel, call->relearn);
	revise_plan(call, table, &coverage);
	if (coverage.guard == NULL && table->additions != NIL)
		install_monitor(table->monitor, table->rel);
	foreach(cell, table->additions)
	{
		const Watch *watch = ((const Addition *) lfirst(cell))->watch;

		if (OidIsValid(watch->parent))
			install_key_monitor(watch, table->monitor);
	}

	catalog = catalog_open(NULL);
	foreach(cell, coverage.relearned)
		forget_watch(table, lfirst(cell));
	foreach(cell, table->additions)
		store_addition(table, &coverage, lfirst(cell));
	catalog_close(&catalog);
}

static List *
parents_of(const GuardedTable *table)
{
	List *parents = NIL;
	ListCell *cell;

	foreach(cell, table->additions)
		if (OidIsValid(((const Addition *) lfirst(cell))->watch->parent))
			parents = lappend_oid(parents, ((const Addition *) lfirst(cell))->watch->parent);
	return parents;
}

static void
store_tables(const GuardCall *call)
{
	List *changing = NIL;
	List *parents = NIL;
	List *relids = tables_needing_triggers(call);
	ListCell *cell;

	foreach(cell, call->tables)
	{
		GuardedTable *table = lfirst(cell);

		if (table->additions == NIL && call->relearn == NIL)
			continue;
		changing = lappend(changing, table);
		parents = list_concat(parents, parents_of(table));
		relids = lappend_oid(relids, RelationGetRelid(table->rel));
	}

	/* Whoever attaches a monitor locks the table first, and must not get it before step 3. */
	lock_together(relids, ShareUpdateExclusiveLock);
	lock_definitions_in_order(list_concat(parents, relids));
	foreach(cell, changing)
		store_table(call, lfirst(cell));
	require_room_for_monitors(0);
}

/* Step 3. */
static void
create_triggers(const GuardCall *call)
{
	List *relids = tables_needing_triggers(call);
	ListCell *cell;

	lock_together(relids, ShareRowExclusiveLock);
	foreach(cell, relids)
		add_capture_trigger(lfirst_oid(cell));
}

/* Definitions must be open to whoever makes a dump, and these were learned from the rows. */
static void
mention_quoted_values(const GuardedTable *table)
{
	if (table->additions != NIL && table->rel->rd_rel->relrowsecurity)
		ereport(
			WARNING,
			errmsg("the rules of table \"%s\" may quote values that its row security hides",
				   table->monitor->table_name),
			errdetail("Every member of role \"pg_read_all_data\" can read the stored rules."),
			errhint(
				"If that is too much, call cod3_unguard(), and watch only some rules of cod3_suggest()."));
}

static void
report(const GuardCall *call, Results *results)
{
	int nwatches = 0;
	ListCell *item;
	ListCell *cell;

	foreach(item, call->tables)
	{
		const GuardedTable *table = lfirst(item);

		foreach(cell, table->additions)
			results_put_suggestion(results, &((const Addition *) lfirst(cell))->suggestion);
		nwatches += list_length(table->additions);
		mention_quoted_values(table);
	}
	if (nwatches > 0)
		ereport(
			NOTICE,
			errmsg_plural("watching %d new rule", "watching %d new rules", nwatches, nwatches),
			errhint(
				"Their verdicts reach cod3_watches and cod3_incidents soon after the commit, and cod3_sync() waits for that."));
	else if (call->tables != NIL)
		ereport(NOTICE, errmsg("found no new rule to watch"));
	else
		ereport(NOTICE, errmsg("found no table to guard"),
				errhint("Put their schema on the search_path, or name them in \"rels\"."));
}

static int
compare_tables(const ListCell *a, const ListCell *b)
{
	const Definition *left = ((const GuardedTable *) lfirst(a))->monitor;
	const Definition *right = ((const GuardedTable *) lfirst(b))->monitor;
	int order = strcmp(left->table_name, right->table_name);

	return order != 0 ? order : strcmp(left->schema_name, right->schema_name);
}

Datum
cod3_guard(PG_FUNCTION_ARGS)
{
	Results *results = results_begin(fcinfo, SUGGESTION_WIDTH);
	List *named = relations_argument(fcinfo, ARG_RELS);
	GuardCall call = {
		.logical = choice_argument(fcinfo, ARG_CAPTURE, monitor_setting_named("capture")->words, 0),
		.relearn = names_argument(fcinfo, ARG_RELEARN),
		.scratch =
			AllocSetContextCreate(CurrentMemoryContext, "cod3 guard", ALLOCSET_DEFAULT_SIZES),
	};
	List *suggestions;
	ListCell *cell;

	if (call.relearn != NIL && named == NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("argument \"relearn\" needs \"rels\""),
				errhint("Name the table, since watches of several tables can have the same name."));
	require_privilege_to_attach();
	require_writable_transaction();
	replication_report_publication(ERROR);
	open_tables(&call, tables_to_guard(named, call.logical));
	list_sort(call.tables, compare_tables);

	/* Naming the tables that were only found would run their owners' code as the caller. */
	suggestions = call.tables != NIL ? suggest_rules(named) : NIL;
	foreach(cell, call.tables)
		plan_table(&call, lfirst(cell), suggestions);
	store_tables(&call);
	create_triggers(&call);
	report(&call, results);
	foreach(cell, call.tables)
		relation_close(((GuardedTable *) lfirst(cell))->rel, NoLock);
	return (Datum) 0;
}
