/*
 * flat_rows_sql.c
 *	  Writes the SQL that chooses the rows of the source for a flat relation.
 *
 * A relation and its children each read the source by themselves.  So all of them must choose the
 * same rows and give each the same links, whatever plan the server runs them with.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "extension.h"
#include "flatten/flat_rows_sql.h"
#include "flatten/scalar_sql.h"
#include "rows/filter.h"
#include "schema/shape_sql.h"
#include "support/flat_copy.h"
#include "support/storage.h"

/*
 * Rows with the same documents have the same children, and are told apart by a number.  The text of
 * other columns depends on settings such as TimeZone, which may differ between the statements for a
 * parent and for its child.  So those columns only order such rows, and by their bytes.
 */
static char *
row_hash_sql(const Scope *scope)
{
	List *documents = NIL;
	List *others = NIL;
	char *text;

	for (int i = 0; i < scope->ncolumns; i++)
	{
		List **list = scope->columns[i].is_document ? &documents : &others;

		*list = lappend(*list, pstrdup(column_sql(scope->columns[i].name, NULL)));
	}
	text = psprintf("ROW(%s)::text", join_names(documents));
	return psprintf(
		"md5(%s\n               || row_number() OVER (PARTITION BY md5(%s)%s)::text)::uuid", text,
		text, others != NIL ? psprintf(" ORDER BY ROW(%s) USING *<", join_names(others)) : "");
}

/* Returns NIL unless the primary key tells apart all rows that a query gives. */
static List *
primary_key_links(const Source *source)
{
	Form_pg_class form = source->rel->rd_rel;
	Bitmapset *attnums = relation_primary_key(RelationGetRelid(source->rel));
	List *links = NIL;

	if (form->relhassubclass && form->relkind != RELKIND_PARTITIONED_TABLE)
		return NIL;
	for (int i = 0; i < source->scope->ncolumns; i++)
	{
		const ScopeColumn *column = &source->scope->columns[i];

		if (!bms_is_member(column->attnum, attnums))
			continue;
		if (column->is_document)
			return NIL;
		links = lappend(links, flat_copy((&(Link){column->name, column->type, column,
												  .is_varlena = get_typlen(column->type) == -1})));
	}
	return links;
}

static Link *
made_up_link(NameSet *names, const char *name, Oid type, const char *sql)
{
	return flat_copy((&(Link){name_set_choose(names, name, NULL, NULL), type, .sql = sql}));
}

/*
 * Without a primary key, views use a row's place, which costs nothing and is the same throughout
 * a query.  Tables are filled by a query each, between which a row may move.
 */
List *
choose_row_links(const FlatPlan *plan, NameSet *names)
{
	Relation rel = plan->source->rel;
	List *links = primary_key_links(plan->source);

	if (links != NIL)
		return links;
	if (plan->options.materialize || !relation_has_ctids(RelationGetRelid(rel)))
		return list_make1(
			made_up_link(names, "row_id", UUIDOID, row_hash_sql(plan->source->scope)));
	if (rel->rd_rel->relhassubclass || rel->rd_rel->relkind == RELKIND_PARTITIONED_TABLE)
		links = list_make1(made_up_link(names, "table_id", OIDOID, "tableoid"));
	return lappend(links, made_up_link(names, "row_id", TIDOID, "ctid"));
}

/* Each on a line of its own, if there are any. */
void
append_conditions(StringInfo sql, const List *conditions, const char *indent)
{
	ListCell *cell;

	foreach(cell, conditions)
		appendStringInfo(sql, "\n%s%s %s", indent,
						 foreach_current_index(cell) == 0 ? "WHERE" : "  AND",
						 (const char *) lfirst(cell));
}

/* Can a path be compared as text, which is quicker and is what users index?  7 and "7" cannot. */
static bool
has_only_strings(const Kinds *kinds)
{
	const Field *field = kinds->discriminator;

	return field_in_document(field) && field->base.kinds[VALUE_STRING] == field->base.rows &&
		   field->base.kinds[VALUE_OBJECT] == 0;
}

static const char *
discriminator_sql(const Kinds *kinds)
{
	FieldSql field = path_field_sql(kinds->discriminator->base.path, (Origin){NULL});

	return has_only_strings(kinds) ? field_sql_as_text(field, false, false) : field.sql;
}

static char *
kind_literal(const Kinds *kinds, const Kind *kind)
{
	return quote_literal_cstr(has_only_strings(kinds) ? kind->label : kind->value);
}

static char *
kind_sql(const Kinds *kinds, const Kind *kind)
{
	if (!field_in_document(kinds->discriminator))
		return kind->filter;
	return psprintf("%s = %s", discriminator_sql(kinds), kind_literal(kinds, kind));
}

/* For a path, IN reads the document once, however many kinds there are. */
static char *
other_kinds_sql(const Kinds *kinds)
{
	bool is_path = field_in_document(kinds->discriminator);
	const char *separator = "";
	StringInfoData sql;
	ListCell *cell;

	initStringInfo(&sql);
	appendStringInfoChar(&sql, '(');
	if (is_path)
		appendStringInfo(&sql, "%s IN (\n           ", discriminator_sql(kinds));
	foreach(cell, kinds->kinds)
	{
		const Kind *kind = lfirst(cell);

		if (kind->value == NULL)
			continue;
		appendStringInfo(&sql, "%s%s", separator,
						 is_path ? kind_literal(kinds, kind) : kind->filter);
		separator = is_path ? ",\n           " : "\n       OR ";
	}
	appendStringInfo(&sql, "%s) IS NOT TRUE", is_path ? ")" : "");
	return sql.data;
}

/* Makes the rows so far a common table expression with this select list. */
static void
add_step(FlatRows *rows, const char *name, const char *select_list)
{
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfo(&sql, "%s AS (\n    SELECT %s\n    FROM %s AS t", name, select_list,
					 rows->from);
	append_conditions(&sql, rows->conditions, "    ");
	appendStringInfoChar(&sql, ')');
	*rows = (FlatRows){lappend(rows->with, sql.data), name};
}

static void
add_made_up_links(FlatRows *rows, const List *links)
{
	StringInfoData select_list;
	ListCell *cell;

	if (links == NIL || ((const Link *) linitial(links))->sql == NULL)
		return;
	initStringInfo(&select_list);
	foreach(cell, links)
	{
		const Link *link = lfirst(cell);

		appendStringInfo(&select_list, "%s AS %s, ", link->sql, quote_identifier(link->name));
	}
	appendStringInfoChar(&select_list, '*');
	add_step(rows, "identified", select_list.data);
}

/* A placeholder such as "N/A" is no key, or all the rows that have it would count as one. */
static char *
key_part_sql(const FlatPlan *plan, const FieldName *name)
{
	const ScopeColumn *column = scope_find_field(plan->source->scope, name);

	if (!column->is_document)
		return field_comparable_sql(plan->source->rel, name);
	return psprintf("%s(%s)", extension_function_sql("cod3_to_text"),
					scalar_sql(field_sql_column(column, NULL, ARROWS_SPACED).sql, name->steps));
}

/* The links break ties.  A row that lacks a part of the key is a version of no other. */
static void
keep_latest(FlatRows *rows, const FlatPlan *plan, const FlatRelation *relation)
{
	const char *rank = quote_identifier(plan->rank_name);
	StringInfoData select_list;
	StringInfoData condition;
	ListCell *cell;

	initStringInfo(&select_list);
	initStringInfo(&condition);
	appendStringInfoString(&select_list, "*, row_number() OVER (\n               PARTITION BY ");
	appendStringInfo(&condition, "(%s = 1", rank);
	foreach(cell, relation->business_key)
	{
		char *part = key_part_sql(plan, lfirst(cell));

		appendStringInfo(&select_list, "%s%s",
						 foreach_current_index(cell) > 0 ? ",\n                            " : "",
						 part);
		appendStringInfo(&condition, "\n       OR %s IS NULL", part);
	}
	appendStringInfo(&select_list, "\n               ORDER BY %s DESC NULLS LAST",
					 plan->recency_sql);
	foreach(cell, relation->links)
		appendStringInfo(&select_list, ", %s DESC",
						 quote_identifier(((const Link *) lfirst(cell))->name));
	appendStringInfo(&select_list, ") AS %s", rank);
	appendStringInfoChar(&condition, ')');
	add_step(rows, "ranked", select_list.data);
	rows->conditions = list_make1(condition.data);
}

/* For a relation that is no child.  The conditions take the rows under the alias t. */
FlatRows
flat_rows_sql(const FlatPlan *plan, const FlatRelation *relation)
{
	const Source *source = plan->source;
	FlatRows rows = {.from = relation_sql(source->rel)};
	List *of_kind = NIL;

	if (source->scope->filter != NULL)
		rows.conditions =
			list_make1(expression_to_portable_sql(source->rel, source->scope->filter));
	if (plan->kinds != NULL)
		of_kind = list_make1(relation->kind != NULL ? kind_sql(plan->kinds, relation->kind)
													: other_kinds_sql(plan->kinds));
	if (!plan->key_spans_kinds)
		rows.conditions = list_concat(rows.conditions, of_kind);
	add_made_up_links(&rows, relation->links);
	if (relation->business_key != NIL)
		keep_latest(&rows, plan, relation);
	if (plan->key_spans_kinds)
		rows.conditions = list_concat(rows.conditions, of_kind);
	return rows;
}
