/*
 * flat_references.c
 *	  Gives flat tables the unique keys and the foreign keys that hold among them.
 *
 * proposed_references.c proposes them, and constraint_trials.c tries them all on the rows.
 */
#include "compat.h"

#include "utils/builtins.h"

#include "design/key_check.h"
#include "flatten/constraint_trials.h"
#include "flatten/flat_names.h"
#include "flatten/flat_references.h"
#include "flatten/flat_sql.h"
#include "support/flat_copy.h"

static char *
names_sql(const TableColumns *columns)
{
	List *names = NIL;

	for (int i = 0; i < columns->size; i++)
		names = lappend(names, unconstify(char *, quote_identifier(columns->parts[i].name)));
	return join_names(names);
}

static bool
is_primary_key(const TableColumns *key)
{
	for (int i = 0; i < key->size; i++)
		if (key->parts[i].path != NULL || !is_linked_by(key->table, key->parts[i].source))
			return false;
	return key->size == list_length(key->table->links);
}

/* Adds a unique constraint, unless there is one. */
static void
add_unique_key(const FlatPlan *plan, const TableColumns *key)
{
	FlatRelation *table = key->table;
	String *names = makeString(names_sql(key));

	if (is_primary_key(key) || list_member(table->unique_keys, names))
		return;
	table->unique_keys = lappend(table->unique_keys, names);
	table->constraints = lappend(
		table->constraints,
		psprintf("ALTER TABLE %s ADD CONSTRAINT %s UNIQUE (%s)", flat_name_sql(plan, table),
				 quote_identifier(name_set_choose(plan->relation_names, table->name,
												  readable_name(strVal(names), "unique"), "key")),
				 strVal(names)));
}

/* Gives the table a column for the key behind a prefix, and returns its name. */
static const char *
add_key_column(const FlatPlan *plan, const ProposedReference *reference)
{
	FlatRelation *table = reference->from->table;
	const FlatColumn *text = reference->from->parts[0].path;
	KeyColumn column = {name_key_column(plan, table, text), text, reference->prefix,
						reference->to->parts[0].path->format.type};

	table->key_columns = lappend(table->key_columns, flat_copy(&column));
	return column.name;
}

/* Some columns get only their first foreign key.  It goes with the statement of the later table. */
static void
add_foreign_key(const FlatPlan *plan, const ProposedReference *reference)
{
	const TableColumns *from = reference->from;
	const TableColumns *to = reference->to;
	FlatRelation *table = from->table;
	FlatRelation *later = from->place > to->place ? table : to->table;
	String *names = makeString(names_sql(from));
	const char *columns;

	if (list_member(table->foreign_keys, names) ||
		(reference->prefix != NULL && list_length(table->key_columns) >= table->spare_columns))
		return;
	table->foreign_keys = lappend(table->foreign_keys, names);
	columns = reference->prefix != NULL ? quote_identifier(add_key_column(plan, reference))
										: strVal(names);
	add_unique_key(plan, to);
	later->constraints = lappend(later->constraints,
								 psprintf("ALTER TABLE %s ADD FOREIGN KEY (%s) REFERENCES %s (%s)",
										  flat_name_sql(plan, table), columns,
										  flat_name_sql(plan, to->table), names_sql(to)));
}

/* A table of the latest rows has each business key once.  Returns NULL if it lacks the columns. */
static TableColumns *
business_key_columns(const FlatPlan *plan, FlatRelation *table, int place)
{
	TableColumns key = {table, place};
	ListCell *cell;

	foreach(cell, table->business_key)
	{
		const PathNode *path = path_find(plan->shape->table->tree, lfirst(cell));

		/* The discriminator is the same throughout a kind. */
		if (path != NULL && table->kind != NULL && path == plan->kinds->discriminator->base.path)
			continue;
		if (path == NULL || key.size == INDEX_MAX_KEYS || !table_columns_add(plan, &key, path))
			return NULL;
	}
	return key.size > 0 ? flat_copy(&key) : NULL;
}

/* The source's own key is known to fit an index, but may leave a child no room for more. */
static void
check_links(const FlatPlan *plan, FlatRelation *child)
{
	Size bytes = 0;
	ListCell *cell;

	foreach(cell, child->links)
		bytes += ((const Link *) lfirst(cell))->longest + 2 * MAXIMUM_ALIGNOF;
	for (const FlatRelation *table = child; table->parent != NULL; table = table->parent)
		bytes += table->group->longest_key;
	child->has_long_links = bytes > MAX_KEY_BYTES || list_length(child->links) > INDEX_MAX_KEYS;
	if (child->has_long_links && !child->parent->has_long_links)
		ereport(
			NOTICE,
			errmsg("table %s and those below it get no primary key", flat_name_sql(plan, child)),
			bytes > MAX_KEY_BYTES
				? errdetail("The keys that lead to its rows may be too long for an index.")
				: errdetail("It lies deeper than an index has columns."));
}

void
add_references(const FlatPlan *plan)
{
	List *own_keys = propose_keys(plan);
	List *references = propose_references(plan, own_keys);
	List *keys = NIL;
	ListCell *cell;

	foreach(cell, plan->relations)
	{
		TableColumns *key = business_key_columns(plan, lfirst(cell), foreach_current_index(cell));

		if (key != NULL)
			keys = lappend(keys, key);
	}
	keys = list_concat(keys, own_keys);
	try_constraints(plan, &keys, &references);

	foreach(cell, plan->relations)
		if (((FlatRelation *) lfirst(cell))->parent != NULL)
			check_links(plan, lfirst(cell));
	foreach(cell, keys)
		add_unique_key(plan, lfirst(cell));
	foreach(cell, references)
		add_foreign_key(plan, lfirst(cell));
}
