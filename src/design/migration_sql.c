/*
 * migration_sql.c
 *	  The statements that bring a relation's rows into a normal form.
 *
 * The statements rely on nothing that the plan saw in the rows, so they are lossless whatever those
 * are by then:
 *
 * - The relation is read once, into a copy.  Everything else is made from that.
 * - Each table gets one row for each value of its key, so its primary key holds.  It gets every
 *   value that its parent has, so the foreign key holds.
 * - A row of the copy that the joined tables do not give back, byte for byte, is kept whole among
 *   the exceptions.  So is each row that shares the main table's key with another.
 * - The view shows the exceptions, and the joined rows whose key no exception has.
 *
 * Every table is made by CREATE TABLE AS from plain columns, which keeps their types, modifiers and
 * collations, and runs no cast and no check of a domain.
 */
#include "compat.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "design/key_check.h"
#include "design/migration_sql.h"
#include "fields/safe_sql.h"
#include "rows/filter.h"
#include "support/storage.h"

/* Lists are broken into lines of about so many bytes. */
#define LINE_WIDTH 80

char *
target_name_sql(const Migration *migration, const char *name)
{
	return quote_qualified_identifier(migration->schema, name);
}

/* Returns the SQL for each column.  The table may be NULL. */
static List *
columns_sql(const List *columns, const char *table)
{
	List *items = NIL;
	ListCell *cell;

	foreach(cell, columns)
		items = lappend(items, pstrdup(column_sql(((const ScopeColumn *) lfirst(cell))->name,
												  table != NULL ? quote_identifier(table) : NULL)));
	return items;
}

/* Joins some SQL with commas, on as many lines as it takes.  Those after the first are indented. */
static char *
wrap_list(const List *items, int indent)
{
	StringInfo sql = makeStringInfo();
	int line_start = 0;
	ListCell *cell;

	foreach(cell, items)
	{
		if (sql->len > 0 && sql->len - line_start + strlen(lfirst(cell)) > LINE_WIDTH)
		{
			appendStringInfo(sql, ",\n%*s", indent, "");
			line_start = sql->len;
		}
		else if (sql->len > 0)
			appendStringInfoString(sql, ", ");
		appendStringInfoString(sql, lfirst(cell));
	}
	return sql->data;
}

static char *
key_sql(const NormalTable *table)
{
	return join_names(columns_sql(table->key, NULL));
}

/* The condition that two tables agree on a key. */
static char *
match_sql(const List *key, const char *left, const char *right)
{
	List *conditions = NIL;
	ListCell *cell;

	foreach(cell, key)
		conditions =
			lappend(conditions, equality_sql(column_operand(lfirst(cell), quote_identifier(left)),
											 column_operand(lfirst(cell), quote_identifier(right)),
											 InvalidOid));
	return join_conditions(conditions);
}

/* The conditions for a row of the copy to have a place in a table. */
static List *
admission_sql(const Migration *migration, const NormalTable *table)
{
	List *conditions = NIL;
	ListCell *cell;

	foreach(cell,
			columns_sql(list_delete_ptr(list_copy(table->key), migration->form->row_number), NULL))
		conditions = lappend(conditions, psprintf("%s IS NOT NULL", (char *) lfirst(cell)));
	if (migration->long_key != NULL)
		conditions = lappend(conditions, psprintf("NOT %s", quote_identifier(migration->long_key)));
	return conditions;
}

/* The lines that join each lookup table to its parent. */
static char *
joins_sql(const Migration *migration, int indent)
{
	StringInfo sql = makeStringInfo();
	ListCell *cell;

	foreach(cell, migration->form->lookups)
	{
		const NormalTable *table = lfirst(cell);

		appendStringInfo(sql, "\n%*sLEFT JOIN %s ON %s", indent, "",
						 target_name_sql(migration, table->name),
						 match_sql(table->key, table->name, table->parent->name));
	}
	return sql->data;
}

/* A new table has no statistics, and the later statements join it. */
static char *
create_table_sql(const Migration *migration, const char *name, const char *query)
{
	return psprintf("CREATE TABLE %s AS\n%s;\nANALYZE %s", target_name_sql(migration, name), query,
					target_name_sql(migration, name));
}

/* Returns a test for each column of a table's key that could be too long for an index. */
static List *
long_key_tests(const NormalForm *form, const NormalTable *table)
{
	int max_bytes = MAX_KEY_BYTES / Max(list_length(table->key), 1);
	List *tests = NIL;
	ListCell *cell;

	foreach(cell, table->key)
	{
		const ScopeColumn *column = lfirst(cell);
		int32 typmod;
		int32 size;

		if (get_typlen(column->type) > 0)
			continue;
		typmod = TupleDescAttr(RelationGetDescr(form->rel), column->attnum - 1)->atttypmod;
		size = type_maximum_size(column->type, typmod);
		if (size < 0 || size > max_bytes)
			tests = lappend(tests, psprintf("pg_catalog.pg_column_size(%s) > %d",
											quote_identifier(column->name), max_bytes));
	}
	return tests;
}

static List *
all_long_key_tests(const NormalForm *form)
{
	List *tests = long_key_tests(form, form->main);
	ListCell *cell;

	foreach(cell, form->lookups)
		tests = list_concat(tests, long_key_tests(form, lfirst(cell)));
	return tests;
}

/* Names the objects that a migration needs besides the form's tables. */
Migration
migration_begin(const NormalForm *form, const char *schema)
{
	Migration migration = {form, schema};

	migration.copy = name_set_choose(form->table_names, "source", NULL, NULL);
	migration.exceptions = name_set_choose(form->table_names, "exceptions", NULL, NULL);
	migration.view = name_set_choose(form->table_names, form->main->name, NULL, "original");
	migration.differences = name_set_choose(form->column_names, "differs_in", NULL, NULL);
	if (all_long_key_tests(form) != NIL)
		migration.long_key = name_set_choose(form->column_names, "has_long_key", NULL, NULL);
	return migration;
}

char *
copy_table_sql(const Migration *migration)
{
	const NormalForm *form = migration->form;
	StringInfo query = makeStringInfo();
	ListCell *cell;

	appendStringInfo(query, "SELECT row_number() OVER () AS %s,\n       %s",
					 quote_identifier(form->row_number->name),
					 wrap_list(columns_sql(form->columns, NULL), 7));
	foreach(cell, all_long_key_tests(form))
		appendStringInfo(query, "%s%s",
						 foreach_current_index(cell) == 0 ? ",\n       (" : "\n        OR ",
						 (char *) lfirst(cell));
	if (migration->long_key != NULL)
		appendStringInfo(query, ") IS TRUE AS %s", quote_identifier(migration->long_key));
	appendStringInfo(query, "\nFROM %s", relation_sql(form->rel));
	return create_table_sql(migration, migration->copy, query->data);
}

char *
main_table_sql(const Migration *migration)
{
	const NormalForm *form = migration->form;
	const NormalTable *table = form->main;
	bool is_numbered = table_is_numbered(form, table);
	List *conditions = admission_sql(migration, table);
	List *columns = list_concat_copy(table->key, table->dependents);
	StringInfo query = makeStringInfo();

	appendStringInfo(query, "SELECT %s%s\nFROM %s",
					 is_numbered ? "" : psprintf("DISTINCT ON (%s)\n       ", key_sql(table)),
					 wrap_list(columns_sql(columns, NULL), 7),
					 target_name_sql(migration, migration->copy));
	if (conditions != NIL)
		appendStringInfo(query, "\nWHERE %s", join_conditions(conditions));
	if (!is_numbered)
		appendStringInfo(query, "\nORDER BY %s, %s", key_sql(table),
						 quote_identifier(form->row_number->name));
	return create_table_sql(migration, table->name, query->data);
}

/*
 * Each key gets the commonest combination of values, and in a tie the one with the fewest
 * NULLs.  Combinations are compared as text, because not every type has an equality.
 */
char *
lookup_table_sql(const Migration *migration, const NormalTable *table)
{
	char *values = wrap_list(columns_sql(table->dependents, NULL), 28);
	StringInfo query = makeStringInfo();

	appendStringInfo(
		query, "SELECT DISTINCT ON (%s)\n       %s\nFROM %s\nWHERE %s", key_sql(table),
		wrap_list(columns_sql(list_concat_copy(table->key, table->dependents), NULL), 7),
		target_name_sql(migration, migration->copy),
		join_conditions(admission_sql(migration, table)));
	if (table->parent != migration->form->main)
		appendStringInfo(query, "\n  AND EXISTS (SELECT FROM %s WHERE %s)",
						 target_name_sql(migration, table->parent->name),
						 match_sql(table->key, table->parent->name, migration->copy));
	appendStringInfo(query,
					 "\nORDER BY %s,\n         count(*) OVER (PARTITION BY %s,\n"
					 "                        ROW(%s)::text COLLATE \"C\") DESC,\n         ",
					 key_sql(table), key_sql(table), values);
	if (list_length(table->dependents) <= FUNC_MAX_ARGS)
		appendStringInfo(query, "pg_catalog.num_nulls(%s),\n         ",
						 wrap_list(columns_sql(table->dependents, NULL), 30));
	appendStringInfoString(query, quote_identifier(migration->form->row_number->name));
	return create_table_sql(migration, table->name, query->data);
}

/* An array of the names of the columns in which a row of the copy is not given back. */
static char *
differences_sql(const Migration *migration)
{
	const NormalForm *form = migration->form;
	const ScopeColumn *first = linitial(form->main->key);
	StringInfo sql = makeStringInfo();
	ListCell *table;
	ListCell *cell;

	appendStringInfo(sql, "pg_catalog.array_remove(ARRAY[\n               CASE WHEN %s IS NULL",
					 column_sql(first->name, quote_identifier(form->main->name)));
	if (!table_is_numbered(form, form->main))
		appendStringInfo(sql, " OR count(*) OVER (PARTITION BY %s) > 1",
						 join_names(columns_sql(form->main->key, migration->copy)));
	appendStringInfoString(sql, " THEN '(key)' END");
	foreach(table, form->lookups)
		foreach(cell, ((const NormalTable *) lfirst(table))->dependents)
		{
			const char *name = ((const ScopeColumn *) lfirst(cell))->name;

			appendStringInfo(
				sql, ",\n               CASE WHEN ROW(%s)::record *<> ROW(%s)::record THEN %s END",
				column_sql(name, quote_identifier(migration->copy)),
				column_sql(name, quote_identifier(((const NormalTable *) lfirst(table))->name)),
				quote_literal_cstr(name));
		}
	appendStringInfoString(sql, "], NULL)");
	return sql->data;
}

char *
exceptions_table_sql(const Migration *migration)
{
	const NormalForm *form = migration->form;
	const char *differences = quote_identifier(migration->differences);
	List *columns = list_concat(list_difference_ptr(form->main->key, form->columns), form->columns);
	StringInfo query = makeStringInfo();

	appendStringInfo(query, "SELECT *\nFROM (SELECT %s,\n             %s AS %s\n",
					 wrap_list(columns_sql(columns, migration->copy), 13),
					 differences_sql(migration), differences);
	appendStringInfo(
		query, "      FROM %s\n      LEFT JOIN %s ON %s%s) AS compared\n",
		target_name_sql(migration, migration->copy), target_name_sql(migration, form->main->name),
		match_sql(form->main->key, form->main->name, migration->copy), joins_sql(migration, 6));
	appendStringInfo(query, "WHERE pg_catalog.cardinality(%s) > 0", differences);
	return create_table_sql(migration, migration->exceptions, query->data);
}

/* Is it NOT NULL in every row?  A child or a foreign table need not keep to the declaration. */
static bool
is_never_null(Relation rel, const ScopeColumn *column)
{
	return has_valid_not_null(RelationGetDescr(rel), column->attnum - 1) &&
		   (rel->rd_rel->relkind == RELKIND_PARTITIONED_TABLE
				? !relation_has_foreign_rows(RelationGetRelid(rel))
				: rel->rd_rel->relkind == RELKIND_RELATION && !rel->rd_rel->relhassubclass);
}

/* New rows are numbered from beyond the copy's, some of which may be only among the exceptions. */
static char *
identity_sql(const Migration *migration)
{
	const char *column = migration->form->row_number->name;
	char *table = target_name_sql(migration, migration->form->main->name);

	return psprintf("ALTER TABLE %s ALTER %s ADD GENERATED BY DEFAULT AS IDENTITY;\n"
					"SELECT pg_catalog.setval(pg_catalog.pg_get_serial_sequence(%s, %s), "
					"count(*) + 1, false)\nFROM %s",
					table, quote_identifier(column), quote_literal_cstr(table),
					quote_literal_cstr(column), target_name_sql(migration, migration->copy));
}

/* The table's other columns stay NOT NULL if they were. */
char *
primary_key_sql(const Migration *migration, const NormalTable *table)
{
	StringInfo sql = makeStringInfo();
	ListCell *cell;

	appendStringInfo(sql, "ALTER TABLE %s ADD PRIMARY KEY (%s)",
					 target_name_sql(migration, table->name), key_sql(table));
	foreach(cell, table->dependents)
		if (is_never_null(migration->form->rel, lfirst(cell)))
			appendStringInfo(sql, ",\n    ALTER %s SET NOT NULL",
							 quote_identifier(((const ScopeColumn *) lfirst(cell))->name));
	if (table_is_numbered(migration->form, table))
		appendStringInfo(sql, ";\n%s", identity_sql(migration));
	return sql->data;
}

/* The foreign key from a lookup table's parent. */
char *
parent_key_sql(const Migration *migration, const NormalTable *table)
{
	return psprintf("ALTER TABLE %s ADD FOREIGN KEY (%s) REFERENCES %s",
					target_name_sql(migration, table->parent->name), key_sql(table),
					target_name_sql(migration, table->name));
}

static const NormalTable *
table_that_holds(const NormalForm *form, const ScopeColumn *column)
{
	ListCell *cell;

	foreach(cell, form->lookups)
		if (list_member_ptr(((const NormalTable *) lfirst(cell))->dependents, column))
			return lfirst(cell);
	return form->main;
}

/*
 * Whoever reads the view needs privileges of their own on the tables.  The copy goes in the same
 * statement, so that it stays if a table is missing.
 */
char *
original_view_sql(const Migration *migration)
{
	const NormalForm *form = migration->form;
	char *exceptions = target_name_sql(migration, migration->exceptions);
	StringInfo sql = makeStringInfo();
	List *joined = NIL;
	ListCell *cell;

	foreach(cell, form->columns)
		joined = list_concat(joined, columns_sql(list_make1(lfirst(cell)),
												 table_that_holds(form, lfirst(cell))->name));
	appendStringInfo(sql, "CREATE VIEW %s WITH (security_invoker) AS\n",
					 target_name_sql(migration, migration->view));
	appendStringInfo(sql, "SELECT %s\nFROM %s%s\n", wrap_list(joined, 7),
					 target_name_sql(migration, form->main->name), joins_sql(migration, 0));
	appendStringInfo(sql, "WHERE NOT EXISTS (SELECT FROM %s WHERE %s)\n", exceptions,
					 match_sql(form->main->key, migration->exceptions, form->main->name));
	appendStringInfo(sql, "UNION ALL\nSELECT %s\nFROM %s;\n",
					 wrap_list(columns_sql(form->columns, NULL), 7), exceptions);
	appendStringInfo(sql, "DROP TABLE %s", target_name_sql(migration, migration->copy));
	return sql->data;
}
