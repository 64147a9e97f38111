/*
 * suggest.c
 *	  Finds the rules that some tables are likely to go on following.
 *
 * One search for references serves all tables.  It checks privileges, takes one snapshot, and
 * learns each table's shape, formats and keys.  Then, for each table in turn (table_rules.c):
 *
 * 1. history.c reads its rows as codes, and arrival.c puts them in the order in which they came.
 * 2. A file for each sort of rule proposes those that the later rows bore out, by the estimate in
 *    outlook.c.  That is done for the whole table, and again for each kind of its documents.
 * 3. trial.c checks in the table itself the few rules for which the codes cannot vouch.
 * 4. statements.c writes the constraints that would enforce them.
 */
#include "compat.h"

#include "catalog/namespace.h"
#include "utils/lsyscache.h"

#include "references/open_collections.h"
#include "references/reference_search.h"
#include "reports/reference_report.h"
#include "suggest/suggest.h"
#include "suggest/suggest_weights.h"
#include "suggest/table_rules.h"
#include "support/subtransaction.h"

typedef struct TableTask
{
	const ReferenceSearch *search;
	Collection *collection;
	Budget *budget;		   /* released even after an error */
	MemoryContext context; /* for the result */
	List *suggestions;
} TableTask;

static void
mention_unreadable_tables(void)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, tables_in_schemas(fetch_search_path(false), false))
	{
		char *name = get_rel_name(lfirst_oid(cell));

		if (name != NULL)
			names = lappend(names, psprintf("\"%s\"", name));
	}
	if (names != NIL)
		ereport(NOTICE, errmsg_plural("skipping table %s, which you may not read",
									  "skipping tables %s, which you may not read",
									  list_length(names), join_names(names)));
}

static void
mention_unreadable_columns(const Source *source)
{
	Scope *whole = scope_create(source->rel, &(ScopeOptions){0});
	int missing = whole->ncolumns - source->scope->ncolumns;

	if (missing > 0)
		ereport(NOTICE, errmsg_plural("passing over %d column of \"%s\" that you may not read",
									  "passing over %d columns of \"%s\" that you may not read",
									  missing, missing, RelationGetRelationName(source->rel)));
}

/* Returns false, with a notice, if a rule might hold only in the rows that the caller sees. */
static bool
sees_all_rows(const Collection *collection)
{
	const char *name = RelationGetRelationName(collection->source->rel);

	if (collection->source->row_security)
		ereport(NOTICE, errmsg("skipping table \"%s\", whose row security may hide rows", name),
				errhint("Call this as a role that bypasses row security on the table."));
	return !collection->source->row_security;
}

/* Kinds differ in which fields they have, so this spares most ordinary tables a scan. */
static bool
may_have_kinds(const Shape *shape)
{
	ListCell *cell;

	foreach(cell, shape->fields)
	{
		int64 rows = ((const Field *) lfirst(cell))->base.rows;

		if (rows >= MIN_HISTORY_ROWS && rows < shape->nrows)
			return true;
	}
	return false;
}

static void
run_task(void *arg)
{
	TableTask *task = arg;
	SurveyedTable table = {task->collection};
	ListCell *cell;

	MemoryContextSwitchTo(task->collection->budget->context);
	mention_unreadable_columns(task->collection->source);
	foreach(cell, task->search->references)
		if (referring_collection(lfirst(cell)) == task->collection)
			table.references = lappend(table.references, lfirst(cell));
	if (may_have_kinds(task->collection->shape))
		table.kinds = find_kinds(task->collection->shape, NULL, NULL);
	MemoryContextSwitchTo(task->context);
	task->suggestions = suggest_for_table(&table, task->budget);
}

/* As in the search for references, only a table that the caller named can fail the call. */
static List *
suggest_or_skip(const ReferenceSearch *search, Collection *collection, bool is_named)
{
	TableTask task = {search, collection, budget_within(search->budget), CurrentMemoryContext};
	Relation rel = collection->source->rel;
	ErrorData *error = subtransaction_try_for_user(run_task, &task);

	budget_release(task.budget);
	if (error == NULL)
		return task.suggestions;
	if (is_named || !is_fault_of_data(error->sqlerrcode))
	{
		error->context =
			psprintf("suggesting rules for relation \"%s\"", RelationGetRelationName(rel));
		ReThrowError(error);
	}
	ereport(WARNING, errcode(error->sqlerrcode),
			errmsg("skipping table \"%s\": %s", RelationGetRelationName(rel), error->message),
			error->hint != NULL ? errhint("%s", error->hint) : 0);
	return NIL;
}

/*
 * Takes OIDs, or NIL for the readable tables on the search path.  Returns Suggestions that last as
 * long as the current memory context, table by table in order of name.  The tables stay locked.
 */
List *
suggest_rules(List *rels)
{
	ReferenceOptions options = DEFAULT_REFERENCE_OPTIONS;
	ReferenceSearch *search;
	List *suggestions = NIL;
	ListCell *cell;

	if (rels == NIL)
		mention_unreadable_tables();
	options.from_rels = rels;
	options.searches_own_schemas = true;
	options.keeps_implied = true;
	search = find_references(&options);
	foreach(cell, search->collections)
	{
		Collection *collection = lfirst(cell);

		if (collection->refers && sees_all_rows(collection))
			suggestions =
				list_concat(suggestions, suggest_or_skip(search, collection, rels != NIL));
	}
	reference_search_end(search);
	return suggestions;
}
