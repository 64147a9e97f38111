/*
 * watch_indexes.c
 *	  Tells whoever watches a large table which index would let the watch hold less.
 */
#include "compat.h"

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "utils/syscache.h"

#include "api/watch_indexes.h"
#include "references/orphan_prober.h"
#include "rules/group_prober.h"
#include "rules/verifier.h"
#include "settings.h"
#include "support/identity.h"

/* A table is large if so many bytes for each row would take this part of a monitor's memory. */
#define ROW_BYTES 64
#define LARGE_SHARE 0.1

/* By the last count of its partitions, none of which need be locked. */
static bool
is_large(Oid relid)
{
	double rows = 0;
	ListCell *cell;

	foreach(cell, OidIsValid(relid) ? find_all_inheritors(relid, NoLock, NULL) : NIL)
	{
		HeapTuple row = SearchSysCacheCopy1(RELOID, ObjectIdGetDatum(lfirst_oid(cell)));

		if (row != NULL && ((Form_pg_class) GETSTRUCT(row))->relkind == RELKIND_RELATION)
			rows += Max(((Form_pg_class) GETSTRUCT(row))->reltuples, 0);
	}
	return rows * ROW_BYTES / 1024 >= LARGE_SHARE * cod3_monitor_max_memory;
}

/* It parses the watch's filter, and so is for the table's owner. */
static List *
wanted_indexes(const Watch *watch, const Rule *rule, Scope *scope, Relation rel)
{
	Budget *budget = budget_for_call();
	RuleChecker *checker = checker_create(budget, scope, rule, &(CheckOptions){watch->nulls});
	Expr *filter = stored_filter_parse(rel, watch->filter);
	const GroupProber *groups = group_prober_create(checker, filter);
	const OrphanProber *orphans =
		OidIsValid(watch->parent)
			? orphan_prober_create((ForeignKeyChecker *) checker, filter, true)
			: NULL;
	List *statements = groups != NULL	 ? key_index_wanted(group_prober_search(groups))
					   : orphans != NULL ? orphan_prober_wanted_indexes(orphans)
										 : NIL;

	budget_release(budget);
	return statements;
}

void
recommend_watch_indexes(const Watch *watch, const Rule *rule, const Definition *definition,
						Relation rel)
{
	Identity identity;
	List *statements;
	ListCell *cell;

	if (rule->kind->list_violations == NULL ||
		!(is_large(definition->relid) || is_large(watch->parent)))
		return;
	identity = identity_assume(rel->rd_rel->relowner);
	statements = wanted_indexes(watch, rule, definition_scope(definition, rel), rel);
	identity_restore(&identity);
	foreach(cell, statements)
		ereport(NOTICE, errmsg("watch \"%s\" has no index, and will count each value", watch->name),
				errhint("If it has many, it takes less memory after: %s;",
						(const char *) lfirst(cell)));
}
