/*
 * flat_references.c
 *	  Gives flat tables the unique keys and the foreign keys that hold among them.
 *
 * A proposal may have orphans, or match only by values that the tables will hold in other ways.  So
 * each constraint is first tried on the queries that will fill the tables.
 */
#include "compat.h"

#include "utils/builtins.h"
#include "utils/memutils.h"

#include "design/key_check.h"
#include "flatten/flat_references.h"
#include "flatten/flat_sql.h"
#include "flatten/proposed_references.h"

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

/* The FROM and WHERE clauses for the rows that have all of the columns, under the alias r. */
static char *
complete_rows_sql(const FlatPlan *plan, const TableColumns *columns)
{
	return psprintf("FROM (%s) AS r WHERE pg_catalog.num_nulls(%s) = 0",
					flat_query_sql(plan, columns->table), names_sql(columns));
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
	if (query_has_rows(psprintf("SELECT %s GROUP BY %s HAVING count(*) > 1",
								complete_rows_sql(plan, key), strVal(names))))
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

static Operand
operand_of(const TableColumns *columns, int i, const char *alias)
{
	return make_operand(psprintf("%s.%s", alias, columns->columns[i].sql), columns->columns[i].type,
						columns->has_domain[i]);
}

static bool
has_no_orphans(const FlatPlan *plan, const TableColumns *from, const TableColumns *to)
{
	List *equalities = NIL;

	for (int i = 0; i < from->size; i++)
		equalities = lappend(
			equalities, equality_sql(operand_of(to, i, "k"), operand_of(from, i, "r"), InvalidOid));
	return !query_has_rows(psprintf("SELECT %s AND NOT EXISTS (SELECT FROM (%s) AS k WHERE %s)",
									complete_rows_sql(plan, from), flat_query_sql(plan, to->table),
									join_conditions(equalities)));
}

/* The constraint goes with the statement of the later table. */
static void
try_foreign_key(const FlatPlan *plan, const TableColumns *from, const TableColumns *to)
{
	FlatRelation *later = from->place > to->place ? from->table : to->table;
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "cod3 trial", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	bool holds = has_no_orphans(plan, from, to);

	MemoryContextSwitchTo(caller);
	MemoryContextDelete(scratch);
	if (!holds || !make_unique(plan, to))
		return;
	from->table->foreign_keys = lappend(from->table->foreign_keys, makeString(names_sql(from)));
	later->constraints = lappend(later->constraints,
								 psprintf("ALTER TABLE %s ADD FOREIGN KEY (%s) REFERENCES %s (%s)",
										  flat_name_sql(plan, from->table), names_sql(from),
										  flat_name_sql(plan, to->table), names_sql(to)));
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
	int ntrials = 0;
	ListCell *cell;

	foreach(cell, plan->relations)
		add_business_key(plan, lfirst(cell));
	foreach(cell, propose_references(plan))
	{
		const ProposedReference *reference = lfirst(cell);
		const TableColumns *from = reference->from;

		if (list_member(from->table->foreign_keys, makeString(names_sql(from))))
			continue;
		if (++ntrials > MAX_TRIALS)
		{
			ereport(NOTICE,
					errmsg("trying only the best %d foreign keys between the tables", MAX_TRIALS),
					errhint("cod3_references() on the new tables finds the others."));
			break;
		}
		try_foreign_key(plan, from, reference->to);
	}
}
