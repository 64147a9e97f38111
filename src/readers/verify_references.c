/*
 * verify_references.c
 *	  Compares the published references of one table with those that a call would find.
 *
 * The worker publishes the references together with the snapshot of its joint round, and all tables
 * that have refs are read in that one.  They are locked first, so that none is rewritten in
 * between.  Scores rest on samples, and so only the pairs and their exact counts are compared.
 */
#include "compat.h"

#include "catalog/pg_inherits.h"
#include "utils/builtins.h"
#include "utils/snapmgr.h"

#include "readers/answer_reader.h"
#include "readers/freshness.h"
#include "readers/kept_reader.h"
#include "readers/verify_references.h"
#include "references/reference_search.h"
#include "reports/reference_report.h"
#include "store/exported_snapshot.h"
#include "store/stored_definition.h"

static char *
cell_at(const List *cells, int row, ReferenceColumn column)
{
	return list_nth(cells, row * reference_report.width + (int) column);
}

static char *
describe_end(const List *cells, int row, ReferenceColumn rel, ReferenceColumn fields)
{
	Oid relid = atooid(cell_at(cells, row, rel));

	return psprintf("%s %s",
					DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(relid))),
					cell_at(cells, row, fields));
}

/* Returns a String for each pair that begins or ends at a table. */
static List *
describe_pairs(const List *cells, Oid relid)
{
	List *pairs = NIL;

	for (int row = 0; row < list_length(cells) / reference_report.width; row++)
	{
		const char *filter = cell_at(cells, row, REFERENCE_FILTER);
		const char *orphans = cell_at(cells, row, REFERENCE_ORPHANS);

		if (atooid(cell_at(cells, row, REFERENCE_FROM_REL)) == relid ||
			atooid(cell_at(cells, row, REFERENCE_TO_REL)) == relid)
			pairs = lappend(pairs,
							makeString(psprintf(
								"%s%s%s -> %s with %s orphans",
								describe_end(cells, row, REFERENCE_FROM_REL, REFERENCE_FROM_FIELDS),
								filter != NULL ? " where " : "", filter != NULL ? filter : "",
								describe_end(cells, row, REFERENCE_TO_REL, REFERENCE_TO_FIELDS),
								orphans != NULL ? orphans : "uncounted")));
	}
	return pairs;
}

static List *
list_differences(const List *published, const List *expected)
{
	List *problems = NIL;
	ListCell *cell;

	foreach(cell, list_difference(expected, published))
		problems = lappend(problems, psprintf("reference %s is missing", strVal(lfirst(cell))));
	foreach(cell, list_difference(published, expected))
		problems = lappend(problems, psprintf("reference %s is wrong", strVal(lfirst(cell))));
	return problems;
}

static List *
skip_references(const char *reason)
{
	ereport(NOTICE, errmsg("skipping the references"), errdetail_internal("%s", reason));
	return NIL;
}

static List *
compare_with_call(const ReferenceSet *set, const List *cells, Snapshot snapshot, Oid relid)
{
	ReferenceOptions options = DEFAULT_REFERENCE_OPTIONS;
	ReferenceSearch *search;
	List *problems;
	ListCell *cell;

	options.rels_are_found = true;
	options.snapshot = snapshot;
	foreach(cell, set->definitions)
		options.rels = lappend_oid(options.rels, ((const Definition *) lfirst(cell))->relid);
	search = find_references(&options);
	if (list_length(search->collections) < list_length(options.rels))
		problems = skip_references("One of the tables that have refs was skipped.");
	else
		problems = list_differences(
			describe_pairs(cells, relid),
			describe_pairs(report_cells(&reference_report, search->references, NULL), relid));
	reference_search_end(search);
	return problems;
}

/* For a monitor that has refs.  Returns a C string for each problem. */
List *
verify_references(const Definition *definition)
{
	Catalog catalog = catalog_open(NULL);
	List *definitions = definitions_without_errors(definitions_with_refs());
	Budget *budget = budget_for_call();
	ExportedSnapshot exported;
	ReferenceSet set;
	List *problems;
	List *cells;
	ListCell *cell;
	bool found;

	catalog_close(&catalog);
	set = reference_set_as_seen(definitions);
	if (set.definitions == NIL)
		return skip_references("You may not read the whole of every table that has refs.");
	foreach(cell, definitions)
		find_all_inheritors(((const Definition *) lfirst(cell))->relid, AccessShareLock, NULL);

	ask_for_exported_snapshots(definition);
	sync_monitor(definition->relid, definition->name);
	catalog = catalog_open(NULL);
	found = exported_snapshot_read(&references_as_monitor, &exported) &&
			reference_set_load(&set, budget, &cells);
	catalog_close(&catalog);
	problems = found ? compare_with_call(&set, cells, exported.snapshot, definition->relid)
					 : skip_references("They are not published while another table that has refs "
									   "is locked or being built.");
	budget_release(budget);
	return problems;
}
