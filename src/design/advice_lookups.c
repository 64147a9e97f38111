/*
 * advice_lookups.c
 *	  Advises the lookup tables of a plan that all rows would fit into.
 */
#include "compat.h"

#include "commands/defrem.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "design/advice_lookups.h"
#include "design/advice_weights.h"
#include "design/coded_fields.h"
#include "design/declared_keys.h"
#include "design/key_check.h"
#include "rows/filter.h"

/* Does the key refer to a table of its own, or will it once the advice is followed? */
static bool
is_reference(const Adviser *adviser, const CodedTable *table, const List *key)
{
	Bitmapset *attnums = NULL;
	ListCell *cell;

	foreach(cell, key)
		attnums = bms_add_member(attnums,
								 encoder_field(table->encoder, lfirst_int(cell))->column->attnum);
	return will_have_foreign_key(adviser, attnums);
}

/* Returns the lookup table's names for the fields, quoted, or NIL if two would be the same. */
static List *
lookup_columns(const CodedTable *table, const List *fields)
{
	List *names = NIL;
	List *taken = NIL;
	ListCell *item;

	foreach(item, fields)
	{
		const TableField *field = encoder_field(table->encoder, lfirst_int(item));
		char *name = pstrdup(field->column->is_document ? field->name : field->column->name);

		name[pg_mbcliplen(name, (int) strlen(name), NAMEDATALEN - 1)] = '\0';
		if (list_member(taken, makeString(name)))
			return NIL;
		taken = lappend(taken, makeString(name));
		names = lappend(names, unconstify(char *, quote_identifier(name)));
	}
	return names;
}

/* "filter" leaves out the rows with a placeholder in the key, or is NULL. */
static void
add_lookup_table(Adviser *adviser, const CodedTable *table, const Lookup *lookup,
				 const char *filter)
{
	Oid schema = RelationGetNamespace(adviser->rel);
	List *all = list_concat_copy(lookup->key, lookup->dependents);
	List *columns = lookup_columns(table, all);
	List *key = coded_field_names(table, lookup->key);
	char *name = makeObjectName(RelationGetRelationName(adviser->rel), name_stem(key),
								name_label(adviser->rel, key, "lookup"));
	char *target = quote_qualified_identifier(get_namespace_name_or_temp(schema), name);
	char *has_key = psprintf("pg_catalog.num_nulls(%s) = 0", coded_fields_sql(table, lookup->key));

	if (columns == NIL || OidIsValid(get_relname_relid(name, schema)) ||
		SearchSysCacheExists2(TYPENAMENSP, CStringGetDatum(name), ObjectIdGetDatum(schema)) ||
		!name_set_claim(adviser->names, name))
		return;
	add_advice(
		adviser, "normalize", lookup->merit,
		psprintf(
			"Rows with the same %s repeat the same %s. A lookup table would store each once, where it cannot disagree with itself. The statement only creates that table.",
			coded_fields_text(table, lookup->key), coded_fields_text(table, lookup->dependents)),
		psprintf(
			"CREATE TABLE %s (%s) AS SELECT DISTINCT %s FROM %s WHERE %s; ALTER TABLE %s ADD PRIMARY KEY (%s)",
			target, join_names(columns), coded_fields_sql(table, all), adviser->table,
			filter != NULL ? psprintf("%s AND %s", has_key, filter) : has_key, target,
			join_names(list_truncate(list_copy(columns), list_length(lookup->key)))));
}

/* To the statement, a NULL or a placeholder among the dependents is a value like any other. */
static void
consider_lookup(Adviser *adviser, const CodedTable *table, const CodedReading *reading,
				Lookup lookup)
{
	char *filter = coded_reading_filter(reading, lookup.key);
	Expr *condition = filter != NULL ? filter_parse(adviser->rel, filter) : NULL;
	List *key = coded_field_names(table, lookup.key);
	List *names = coded_field_names(table, lookup.dependents);
	List *verified = NIL;

	pager_give_way(table->pager, SIZE_MAX);
	for (int i = 0; i < list_length(names); i++)
		if (could_be_lookup(adviser->source->budget, adviser->rel, key, list_nth(names, i),
							condition))
			verified = lappend_int(verified, list_nth_int(lookup.dependents, i));
	lookup.dependents = verified;
	if (verified != NIL)
		add_lookup_table(adviser, table, &lookup, filter);
}

void
advise_lookup_tables(Adviser *adviser, CodedTable *table, const CodedReading *reading)
{
	LookupOptions options = {coded_sortable_fields(table, adviser->rel),
							 .max_error = DEFAULT_LOOKUP_ERROR, .max_share = MAX_LOOKUP_SHARE};
	ListCell *cell;

	foreach(cell, plan_lookups(table, key_judge_create(table, reading), &options))
	{
		const Lookup *lookup = lfirst(cell);

		if (!is_reference(adviser, table, lookup->key))
			consider_lookup(adviser, table, reading, *lookup);
	}
}
