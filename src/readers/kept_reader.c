/*
 * kept_reader.c
 *	  Gets a caller the schema, identifiers or references that monitors with refs have published.
 *
 * What is published speaks of every row and column.  So it is only for a caller who may read them
 * all, and who sees just what the worker does.  Anyone else computes the answer from what they can
 * see, as does everyone while a monitor has failed or is held up.  The counts of a pair need the
 * values of both its tables, which only the worker has, so one table that is not kept has all of
 * them read.
 */
#include "compat.h"

#include "access/relation.h"
#include "access/xlog.h"

#include "kept/table_signature.h"
#include "pool/asked_sets.h"
#include "pool/pool.h"
#include "readers/freshness.h"
#include "readers/kept_reader.h"
#include "references/open_collections.h"
#include "references/reference_weights.h"
#include "reports/report.h"
#include "store/stored_definition.h"

/* The monitor with refs that speaks for a table, or NULL. */
static Definition *
find_keeper(Oid relid)
{
	ListCell *cell;

	foreach(cell, definitions_at_present(relid))
		if (((Definition *) lfirst(cell))->refs)
			return lfirst(cell);
	return NULL;
}

static bool
reads_whole_table(const Source *source)
{
	const Scope *scope = source->scope;
	int ncolumns = 0;

	for (int i = 0; i < RelationGetNumberOfAttributes(source->rel); i++)
		ncolumns += !TupleDescAttr(RelationGetDescr(source->rel), i)->attisdropped;
	for (int i = 0; i < scope->ncolumns; i++)
		if (!list_member_ptr(scope->columns[i].kept, NIL) || scope->columns[i].dropped != NIL)
			return false;
	return scope->ncolumns == ncolumns && scope->filter == NULL && scope->window == NULL &&
		   source->condition == NULL && source->sample_rows == 0 && !source->row_security;
}

static bool
load_report(const Source *source, const Definition *definition, TableReport report, List **cells)
{
	Catalog catalog = catalog_open(NULL);
	bool found =
		table_report_load(definition, table_signature(source->rel), report, source->budget, cells);

	catalog_close(&catalog);
	return found;
}

/* The call's other options must have their defaults.  The cells lie in the source's budget. */
bool
read_kept_report(const Source *source, TableReport report, List **cells)
{
	Oid relid = source->scope->relid;
	Definition *definition = reads_whole_table(source) ? find_keeper(relid) : NULL;

	if (definition == NULL || freshness_try_reports(relid, definition, false) != FRESH)
		return false;

	/* A worker notices a new name or constraint only in a joint round. */
	return load_report(source, definition, report, cells) ||
		   (freshness_try_reports(relid, definition, true) == FRESH &&
			load_report(source, definition, report, cells));
}

/* May the caller read all of a table's rows and columns? */
bool
sees_whole_table(Oid relid)
{
	return columns_are_readable(relid, NULL) && !row_security_applies(relid);
}

/*
 * Locks the monitors' tables, and gives the set as the caller sees their catalog entries.  It has
 * no definitions if a table has gone, or if the caller does not see all of it.
 */
ReferenceSet
reference_set_as_seen(List *definitions)
{
	uint64 *signatures = palloc(list_length(definitions) * sizeof(uint64));
	ListCell *cell;

	foreach(cell, definitions)
	{
		Oid relid = ((const Definition *) lfirst(cell))->relid;
		Relation rel = sees_whole_table(relid) ? try_relation_open(relid, AccessShareLock) : NULL;

		if (rel == NULL)
			return (ReferenceSet){0};
		signatures[foreach_current_index(cell)] = table_signature(rel);
		relation_close(rel, NoLock);

		/* That may have changed while this waited for the lock. */
		if (!sees_whole_table(relid))
			return (ReferenceSet){0};
	}
	return reference_set_of(definitions, signatures);
}

static bool
has_default_options(const ReferenceOptions *options)
{
	return options->compare_values && options->from_rels == NIL &&
		   options->min_score == DEFAULT_MIN_SCORE && options->min_support == DEFAULT_MIN_SUPPORT;
}

static bool
monitors_speak_for_caller(const List *relids)
{
	ListCell *cell;

	foreach(cell, relids)
		if (!monitor_speaks_for_caller(lfirst_oid(cell)))
			return false;
	return pool_is_available();
}

bool
read_kept_references(const ReferenceOptions *options, Budget *budget, List **cells)
{
	Catalog catalog = catalog_open(NULL);
	List *definitions = has_default_options(options) ? definitions_with_refs() : NIL;
	ReferenceSet set;
	List *relids;
	bool found;

	catalog_close(&catalog);
	if (definitions == NIL)
		return false;
	relids = tables_of_search(options);
	set = reference_set_as_seen(definitions_of_tables(definitions, relids));
	if (set.definitions == NIL)
		return false;
	if (!RecoveryInProgress())
	{
		if (!monitors_speak_for_caller(relids))
			return false;
		asked_sets_add(relids);
		if (freshness_try_all(set.definitions) != FRESH)
			return false;
	}

	catalog = catalog_open(NULL);
	found = reference_set_load(&set, budget, cells);
	catalog_close(&catalog);
	return found;
}
