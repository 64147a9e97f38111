/*
 * flat_references.c
 *	  Gives flat tables the unique keys and the foreign keys that hold among them.
 *
 * A proposal may have orphans, or match only by values that the tables will hold in other ways.  So
 * each constraint is first tried on the queries that will fill the tables.
 *
 * The trials compare by set operations.  The server has no statistics on paths, takes each query
 * for a few rows, and would join them in a nested loop.
 */
#include "compat.h"

#include "utils/builtins.h"
#include "utils/memutils.h"

#include "design/key_check.h"
#include "flatten/flat_names.h"
#include "flatten/flat_references.h"
#include "flatten/flat_sql.h"
#include "flatten/proposed_references.h"
#include "support/flat_copy.h"

/* Each trial scans the source two or three times. */
#define MAX_TRIALS 200

static char *
names_sql(const TableColumns *columns)
{
	List *names = NIL;

	for (int i = 0; i < columns->size; i++)
		names = lappend(names, unconstify(char *, columns->columns[i].sql));
	return join_names(names);
}

/* Some columns, and any links, in the rows that have them all.  OFFSET computes each only once. */
static char *
complete_rows_sql(const FlatPlan *plan, const TableColumns *columns, const char *more)
{
	return psprintf(
		"SELECT * FROM (SELECT %s%s FROM (%s) AS q OFFSET 0) AS r WHERE ROW(r.*) IS NOT NULL",
		names_sql(columns), more, flat_query_sql(plan, columns->table));
}

/* The text of a wide table's query is large, so that of each trial is freed. */
static MemoryContext
begin_trial(void)
{
	return MemoryContextSwitchTo(
		AllocSetContextCreate(CurrentMemoryContext, "cod3 trial", ALLOCSET_DEFAULT_SIZES));
}

static void
end_trial(MemoryContext caller)
{
	MemoryContextDelete(MemoryContextSwitchTo(caller));
}

static bool
has_duplicates(const FlatPlan *plan, const TableColumns *key)
{
	MemoryContext caller = begin_trial();
	bool found = query_has_rows(psprintf("%s GROUP BY %s HAVING count(*) > 1",
										 complete_rows_sql(plan, key, ""), names_sql(key)));

	end_trial(caller);
	return found;
}

/* Does a referring row differ from every row of the key, in its columns and in any more? */
static bool
has_unmatched(const FlatPlan *plan, const TableColumns *from, const TableColumns *to,
			  const char *more)
{
	MemoryContext caller = begin_trial();
	bool found = query_has_rows(psprintf("%s EXCEPT %s", complete_rows_sql(plan, from, more),
										 complete_rows_sql(plan, to, more)));

	end_trial(caller);
	return found;
}

static bool
is_primary_key(const TableColumns *key)
{
	int nlinks = 0;
	ListCell *cell;

	foreach(cell, key->table->links)
		for (int i = 0; i < key->size; i++)
			nlinks +=
				strcmp(key->columns[i].sql, quote_identifier(((Link *) lfirst(cell))->name)) == 0;
	return nlinks == key->size && nlinks == list_length(key->table->links);
}

/* Adds a unique constraint, unless there is one.  Returns false if the rows do not allow it. */
static bool
make_unique(const FlatPlan *plan, const TableColumns *key)
{
	FlatRelation *table = key->table;
	String *names = makeString(names_sql(key));

	if (is_primary_key(key) || list_member(table->unique_keys, names))
		return true;
	if (has_duplicates(plan, key))
		return false;
	table->unique_keys = lappend(table->unique_keys, names);
	table->constraints = lappend(
		table->constraints,
		psprintf("ALTER TABLE %s ADD CONSTRAINT %s UNIQUE (%s)", flat_name_sql(plan, table),
				 quote_identifier(name_set_choose(plan->relation_names, table->name,
												  readable_name(strVal(names), "unique"), "key")),
				 strVal(names)));
	return true;
}

/* A column that copies the key of its own row, or of a row above it, refers to nothing new. */
static bool
repeats_own_key(const FlatPlan *plan, const TableColumns *from, const TableColumns *to)
{
	for (const FlatRelation *table = from->table; table != NULL; table = table->parent)
		if (table == to->table)
			return !has_unmatched(plan, from, to, psprintf(", %s", links_sql(table->links)));
	return false;
}

/* The constraint goes with the statement of the later table. */
static bool
try_foreign_key(const FlatPlan *plan, const TableColumns *from, const TableColumns *to)
{
	FlatRelation *later = from->place > to->place ? from->table : to->table;

	if (repeats_own_key(plan, from, to) || has_unmatched(plan, from, to, "") ||
		!make_unique(plan, to))
		return false;
	later->constraints = lappend(later->constraints,
								 psprintf("ALTER TABLE %s ADD FOREIGN KEY (%s) REFERENCES %s (%s)",
										  flat_name_sql(plan, from->table), names_sql(from),
										  flat_name_sql(plan, to->table), names_sql(to)));
	return true;
}

/* The table gets a column for the key alone, and keeps it if the foreign key holds. */
static bool
try_behind_prefix(const FlatPlan *plan, const ProposedReference *reference)
{
	TableColumns from = *reference->from;
	FlatRelation *table = from.table;
	KeyColumn column = {name_key_column(plan, table, from.last), from.last, reference->prefix,
						reference->to->last->format.type};

	if (list_length(table->key_columns) >= table->spare_columns)
		return false;
	table->key_columns = lappend(table->key_columns, flat_copy(&column));
	from.columns[0].sql = quote_identifier(column.name);
	if (try_foreign_key(plan, &from, reference->to))
		return true;
	table->key_columns = list_delete_last(table->key_columns);
	return false;
}

/* A table of the latest rows has each business key once. */
static void
add_business_key(const FlatPlan *plan, FlatRelation *table)
{
	TableColumns key = {table};
	ListCell *cell;

	foreach(cell, table->business_key)
	{
		const PathNode *path = path_find(plan->shape->table->tree, lfirst(cell));

		/* The discriminator is the same throughout a kind. */
		if (path != NULL && table->kind != NULL && path == plan->kinds->discriminator->base.path)
			continue;
		if (path == NULL || key.size == INDEX_MAX_KEYS || !table_columns_add(&key, path))
			return;
	}
	if (key.size > 0)
		make_unique(plan, &key);
}

void
add_references(const FlatPlan *plan)
{
	List *keys = propose_keys(plan);
	int ntrials = 0;
	ListCell *cell;

	foreach(cell, plan->relations)
		add_business_key(plan, lfirst(cell));
	foreach(cell, keys)
		make_unique(plan, lfirst(cell));
	foreach(cell, propose_references(plan, keys))
	{
		const ProposedReference *reference = lfirst(cell);
		FlatRelation *table = reference->from->table;
		String *names = makeString(names_sql(reference->from));

		if (list_member(table->foreign_keys, names))
			continue;
		if (++ntrials > MAX_TRIALS)
		{
			ereport(NOTICE,
					errmsg("trying only the best %d foreign keys between the tables", MAX_TRIALS),
					errhint("cod3_references() on the new tables finds the others."));
			break;
		}
		if (reference->prefix != NULL ? try_behind_prefix(plan, reference)
									  : try_foreign_key(plan, reference->from, reference->to))
			table->foreign_keys = lappend(table->foreign_keys, names);
	}
}
