/*
 * migration.c
 *	  The steps that bring a relation's rows into a normal form, in order and with their reasons.
 */
#include "compat.h"

#include "utils/builtins.h"

#include "design/lookup_weights.h"
#include "design/migration.h"
#include "design/migration_sql.h"
#include "rows/filter.h"

/* A reason names at most so many of a table's columns. */
#define MAX_NAMED_COLUMNS 8

static MigrationStep *
make_step(const char *name, const char *role, const char *reason, const char *statement)
{
	MigrationStep *step = palloc(sizeof(MigrationStep));

	*step = (MigrationStep){name, role, reason, statement};
	return step;
}

/* "a, b and c", for a sentence. */
static char *
columns_text(const List *columns)
{
	int count = list_length(columns);
	int nnamed = count > MAX_NAMED_COLUMNS ? MAX_NAMED_COLUMNS - 1 : count;
	StringInfo text = makeStringInfo();

	for (int i = 0; i < nnamed; i++)
	{
		if (i > 0)
			appendStringInfoString(text, i == count - 1 ? " and " : ", ");
		appendStringInfoString(
			text, quote_identifier(((const ScopeColumn *) list_nth(columns, i))->name));
	}
	if (nnamed < count)
		appendStringInfo(text, " and %d more columns", count - nnamed);
	return text->data;
}

static const char *
why_no_lookups(const NormalForm *form)
{
	if (form->nrows == 0)
		return "has no rows to judge by";
	return form->is_too_dirty ? "has rules, but none that holds within max_error"
							  : "has no rule that calls for a lookup table";
}

static MigrationStep *
schema_step(const Migration *migration, const char *create_schema)
{
	return make_step(
		quote_identifier(migration->schema), "schema",
		psprintf(
			"Copies %s, so that all the new tables show the same moment. The last step drops the copy.",
			relation_sql(migration->form->rel)),
		psprintf("%s;\n%s", create_schema, copy_table_sql(migration)));
}

static MigrationStep *
lookup_step(const Migration *migration, const NormalTable *table)
{
	const Lookup *lookup = table->lookup;
	StringInfo reason = makeStringInfo();

	appendStringInfo(reason, "Rows with the same %s have the same %s", columns_text(table->key),
					 columns_text(table->dependents));
	if (lookup->exceptions > 0)
		appendStringInfo(reason, ", but for %lld", (long long) lookup->exceptions);
	appendStringInfo(reason, ". Here %lld rows stand for %lld of %s.", (long long) lookup->nvalues,
					 (long long) lookup->nrows, quote_identifier(table->parent->name));
	if (table->near_misses != NIL)
		appendStringInfo(reason, " With a max_error of %g, %s could move here too.", DIRTY_ERROR,
						 columns_text(table->near_misses));
	return make_step(target_name_sql(migration, table->name), "lookup", reason->data,
					 lookup_table_sql(migration, table));
}

static MigrationStep *
main_step(const Migration *migration)
{
	const NormalForm *form = migration->form;
	const NormalTable *table = form->main;
	bool is_numbered = table_is_numbered(form, table);
	StringInfo reason = makeStringInfo();

	if (form->lookups == NIL)
		appendStringInfo(reason, "The relation %s, so all columns stay.", why_no_lookups(form));
	else
		appendStringInfo(reason, "Keeps %d of the %d columns.",
						 list_length(table->dependents) +
							 (is_numbered ? 0 : list_length(table->key)),
						 list_length(form->columns));
	if (is_numbered)
		appendStringInfo(reason, " No column is sure to identify the rows, so %s numbers them.",
						 columns_text(table->key));
	else
		appendStringInfo(reason, " Each row is identified by %s.", columns_text(table->key));
	return make_step(target_name_sql(migration, table->name), "main", reason->data,
					 main_table_sql(migration));
}

static MigrationStep *
exceptions_step(const Migration *migration)
{
	return make_step(
		target_name_sql(migration, migration->exceptions), "exceptions",
		psprintf(
			"Keeps each row that the tables above would not give back exactly. %s names the columns in question.",
			quote_identifier(migration->differences)),
		exceptions_table_sql(migration));
}

static MigrationStep *
primary_key_step(const Migration *migration, const NormalTable *table)
{
	return make_step(target_name_sql(migration, table->name), "constraint",
					 psprintf("No two rows have the same %s.", columns_text(table->key)),
					 primary_key_sql(migration, table));
}

static MigrationStep *
foreign_key_step(const Migration *migration, const NormalTable *table)
{
	return make_step(target_name_sql(migration, table->parent->name), "constraint",
					 psprintf("Rows refer to %s by %s.", quote_identifier(table->name),
							  columns_text(table->key)),
					 parent_key_sql(migration, table));
}

static MigrationStep *
view_step(const Migration *migration)
{
	return make_step(target_name_sql(migration, migration->view), "view",
					 psprintf("Gives back every row of %s exactly, from the new tables alone.",
							  relation_sql(migration->form->rel)),
					 original_view_sql(migration));
}

/* Returns MigrationSteps, in the order in which they must run. */
List *
plan_migration(Source *source, const char *target, double max_error)
{
	char *create_schema = create_schema_sql(target);
	NormalForm *form = find_normal_form(source, max_error);
	Migration migration = migration_begin(form, target);
	List *steps = list_make1(schema_step(&migration, create_schema));
	ListCell *cell;

	if (form->lookups == NIL)
		ereport(
			NOTICE,
			errmsg("relation \"%s\" %s", RelationGetRelationName(form->rel), why_no_lookups(form)),
			errdetail("The statements would only copy it."),
			form->is_too_dirty
				? errhint("Try max_error => %g, or mend the rows with cod3_repairs().", DIRTY_ERROR)
				: 0);
	foreach(cell, form->lookups)
		steps = lappend(steps, lookup_step(&migration, lfirst(cell)));
	steps = lappend(steps, main_step(&migration));
	steps = lappend(steps, exceptions_step(&migration));

	/* The server names the indexes, so they follow the tables, whose names they could take. */
	steps = lappend(steps, primary_key_step(&migration, form->main));
	foreach(cell, form->lookups)
	{
		steps = lappend(steps, primary_key_step(&migration, lfirst(cell)));
		steps = lappend(steps, foreign_key_step(&migration, lfirst(cell)));
	}
	return lappend(steps, view_step(&migration));
}
