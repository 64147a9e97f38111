/*
 * flat_sql.c
 *	  Writes the statements that create flat relations.
 *
 * They are for users to read and to run, and follow the rule of safe_sql.c.  Each column is an
 * expression of its own, so a query of a view computes only those that it asks for.  A child reads
 * the source and not its parent, which does not keep the array.
 *
 * Each column spells out its whole path, so a statement can be far larger than its plan.  The
 * caller's memory context must count against the source's budget, which is checked on the way.
 */
#include "compat.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "extension.h"
#include "fields/field_sql.h"
#include "flatten/flat_rows_sql.h"
#include "flatten/flat_sql.h"
#include "flatten/remainder.h"
#include "flatten/scalar_sql.h"

/* Lists of short literals are filled up to this many bytes a line. */
#define LINE_WIDTH 100

/* A select list is copied into its query, its statement and a row of the result. */
#define LATER_COPIES 4

typedef struct SelectList
{
	StringInfoData sql;
	List *fetches; /* the documents that a subquery fetches once for all columns */
} SelectList;

char *
flat_name_sql(const FlatPlan *plan, const FlatRelation *relation)
{
	return quote_qualified_identifier(plan->options.target, relation->name);
}

/* A name of NULL leaves the expression its own. */
static void
select_column(SelectList *list, const char *expression, const char *name)
{
	appendStringInfo(&list->sql, "%s%s", list->sql.len > 0 ? ",\n       " : "", expression);
	if (name != NULL)
		appendStringInfo(&list->sql, " AS %s", quote_identifier(name));
}

static int
depth_of(const FlatRelation *relation)
{
	return relation->parent != NULL ? depth_of(relation->parent) + 1 : 0;
}

/* The column of the source, or else the member that the FROM list has opened. */
static const char *
document_sql(const FlatPlan *plan, const FlatRelation *relation, const ScopeColumn *column)
{
	if (relation->parent == NULL)
		return field_sql_column(column, NULL, ARROWS_SPACED).sql;
	return column_sql(plan->member_name, psprintf("e%d", depth_of(relation)));
}

static char *
text_array_sql(const List *texts)
{
	StringInfoData sql;
	int line_end = 0;
	ListCell *cell;

	if (texts == NIL)
		return "'{}'::text[]";
	if (list_length(texts) == 1)
		return psprintf("ARRAY[%s]", quote_literal_cstr(linitial(texts)));
	initStringInfo(&sql);
	appendStringInfoString(&sql, "ARRAY[");
	foreach(cell, texts)
	{
		const char *literal = quote_literal_cstr(lfirst(cell));

		if (foreach_current_index(cell) > 0)
			appendStringInfoChar(&sql, ',');
		if (sql.len + (int) strlen(literal) + 2 > line_end)
		{
			line_end = sql.len + LINE_WIDTH;
			appendStringInfoString(&sql, "\n          ");
		}
		appendStringInfo(&sql, " %s", literal);
	}
	appendStringInfoChar(&sql, ']');
	return sql.data;
}

/* A column that has another for its misfits takes every scalar. */
static char *
remainder_sql(const FlatPlan *plan, const FlatDocument *document, const char *sql)
{
	List *taken = NIL;
	ListCell *cell;

	foreach(cell, document->columns)
	{
		const FlatColumn *column = lfirst(cell);

		budget_check(plan->source->budget, 0);
		taken = lappend(
			taken, taken_scalars_text(column->keys, column->has_misfits ? NULL : &column->format));
	}
	foreach(cell, document->children)
	{
		const FlatRelation *child = lfirst(cell);

		budget_check(plan->source->budget, 0);
		taken = lappend(taken, taken_members_text(child->keys, flat_is_map(child)));
	}
	return psprintf("%s(%s, %s)", extension_function_sql("cod3_remainder"), sql,
					text_array_sql(taken));
}

/* Otherwise each column would decompress the document again, or parse it if it is json. */
static const char *
fetch_once(SelectList *list, const FlatPlan *plan, const FlatRelation *relation,
		   const FlatDocument *document)
{
	const ScopeColumn *column = document->root->column;
	const char *sql = document_sql(plan, relation, column);
	const char *name = quote_identifier(plan->document_names[column->position]);

	if (relation->parent != NULL || document->columns == NIL ||
		(column->type != JSONOID && !plan->is_often_toasted[column->position]))
		return sql;
	list->fetches =
		lappend(list->fetches, psprintf("%s%s AS %s", sql,
										column->type == JSONOID ? "" : " #> '{}'::text[]", name));
	return name;
}

static void
select_document(SelectList *list, const FlatPlan *plan, const FlatRelation *relation,
				const FlatDocument *document, const char *sql)
{
	ListCell *cell;
	ListCell *inner;

	foreach(cell, document->columns)
	{
		const FlatColumn *column = lfirst(cell);
		const char *typed = typed_scalar_sql(sql, column->keys, &column->format).sql;

		budget_check(plan->source->budget, 0);
		select_column(list, typed, column->name);
		if (column->has_misfits)
			select_column(list,
						  psprintf("CASE WHEN %s IS NULL\n            THEN %s END", typed,
								   scalar_sql(sql, column->keys)),
						  column->misfits_name);
		foreach(inner, relation->key_columns)
		{
			const KeyColumn *key = lfirst(inner);

			if (key->text == column)
				select_column(list, key_column_sql(sql, key).sql, key->name);
		}
	}
	select_column(list, remainder_sql(plan, document, sql), document->remainder_name);
}

static SelectList
select_list_of(const FlatPlan *plan, const FlatRelation *relation)
{
	const Scope *scope = plan->source->scope;
	SelectList list = {0};
	ListCell *cell;

	initStringInfo(&list.sql);
	foreach(cell, relation->links)
		select_column(&list, quote_identifier(((const Link *) lfirst(cell))->name), NULL);
	for (int i = 0; relation->parent == NULL && i < scope->ncolumns; i++)
		if (!scope->columns[i].is_document && !is_linked_by(relation, &scope->columns[i]))
			select_column(&list, quote_identifier(scope->columns[i].name), NULL);
	foreach(cell, relation->documents)
		select_document(&list, plan, relation, lfirst(cell),
						fetch_once(&list, plan, relation, lfirst(cell)));
	return list;
}

/* Adds the key by which a path leaves a map, if it does. */
static List *
add_key_in_map(List *keys, const List *map, const List *path)
{
	char *key;

	if (list_length(path) <= list_length(map) || !path_begins_with(path, map))
		return keys;
	key = list_nth(path, list_length(map));
	return names_include(keys, key) ? keys : lappend(keys, key);
}

/* The keys of a child's map that its parent takes something from, and which are not the child's. */
List *
keys_of_parent(const FlatRelation *child)
{
	List *keys = NIL;
	ListCell *document;
	ListCell *cell;

	foreach(document, child->parent->documents)
	{
		const FlatDocument *holder = lfirst(document);

		if (holder->root->column != child->group->column)
			continue;
		foreach(cell, holder->columns)
			keys = add_key_in_map(keys, child->keys, ((const FlatColumn *) lfirst(cell))->keys);
		foreach(cell, holder->children)
			keys = add_key_in_map(keys, child->keys, ((const FlatRelation *) lfirst(cell))->keys);
	}
	return keys;
}

/* Opens the array or the map of a child, after those around it. */
static void
join_members(StringInfo sql, const FlatPlan *plan, const FlatRelation *relation)
{
	bool is_map = flat_is_map(relation);
	List *except_keys;

	if (relation->parent == NULL)
		return;
	join_members(sql, plan, relation->parent);
	except_keys = is_map ? keys_of_parent(relation) : NIL;
	appendStringInfo(sql, "\nCROSS JOIN %s(%s, %s",
					 extension_function_sql(is_map ? "cod3_entries" : "cod3_elements"),
					 document_sql(plan, relation->parent, relation->group->column),
					 quote_literal_cstr(json_path_format(relation->keys)));
	if (except_keys != NIL)
		appendStringInfo(sql, ", except_keys => %s", text_array_sql(except_keys));
	appendStringInfo(sql, ") AS e%d (%s, %s)", depth_of(relation),
					 quote_identifier(((const Link *) llast(relation->links))->name),
					 quote_identifier(plan->member_name));
}

static void
begin_query(StringInfo sql, const FlatRows *rows, const char *select_list)
{
	ListCell *cell;

	initStringInfo(sql);
	foreach(cell, rows->with)
		appendStringInfo(sql, "%s%s%s", foreach_current_index(cell) == 0 ? "WITH " : "",
						 (const char *) lfirst(cell), lnext(rows->with, cell) ? ",\n" : "\n");
	appendStringInfo(sql, "SELECT %s\nFROM %s AS t", select_list, rows->from);
}

/* The query that gives a relation's rows. */
static char *
query_sql(const FlatPlan *plan, const FlatRelation *relation, List *more_conditions)
{
	FlatRows rows = flat_rows_sql(plan, flat_topmost(relation));
	SelectList list = select_list_of(plan, relation);
	StringInfoData sql;

	budget_check(plan->source->budget, (Size) list.sql.len * LATER_COPIES);
	begin_query(&sql, &rows, list.sql.data);
	if (list.fetches != NIL)
		appendStringInfo(&sql, "\nCROSS JOIN LATERAL (SELECT %s OFFSET 0) AS fetched_once",
						 join_names(list.fetches));
	join_members(&sql, plan, relation);
	append_conditions(&sql, list_concat(rows.conditions, more_conditions), "");
	return sql.data;
}

/* The query that gives the rows of the source which a topmost relation is made from. */
char *
flat_source_rows_sql(const FlatPlan *plan, const FlatRelation *relation)
{
	const Scope *scope = plan->source->scope;
	FlatRows rows = flat_rows_sql(plan, relation);
	List *columns = NIL;
	StringInfoData sql;

	for (int i = 0; i < scope->ncolumns; i++)
		columns = lappend(columns, unconstify(char *, quote_identifier(scope->columns[i].name)));
	begin_query(&sql, &rows, join_names(columns));
	append_conditions(&sql, rows.conditions, "");
	return sql.data;
}

/* Leaves out the rows that reach the source after the statement for the topmost table has run. */
static char *
has_parent_sql(const FlatPlan *plan, const FlatRelation *topmost)
{
	List *equalities = NIL;
	ListCell *cell;

	foreach(cell, topmost->links)
	{
		const Link *link = lfirst(cell);
		bool has_domain = link->column != NULL && link->column->has_domain;

		equalities =
			lappend(equalities,
					equality_sql(make_operand(column_sql(link->name, "p"), link->type, has_domain),
								 make_operand(column_sql(link->name, "t"), link->type, has_domain),
								 InvalidOid));
	}
	return psprintf("EXISTS (SELECT FROM %s AS p WHERE %s)", flat_name_sql(plan, topmost),
					join_conditions(equalities));
}

static char *
links_sql(const List *links)
{
	List *names = NIL;
	ListCell *cell;

	foreach(cell, links)
		names = lappend(names, unconstify(char *, quote_identifier(((Link *) lfirst(cell))->name)));
	return join_names(names);
}

/* A child refers to the nearest table above it that has a primary key. */
static void
append_keys(StringInfo sql, const FlatPlan *plan, const FlatRelation *relation)
{
	const FlatRelation *above = relation->parent;

	appendStringInfo(sql, ";\nALTER TABLE %s", flat_name_sql(plan, relation));
	if (!relation->has_long_links)
		appendStringInfo(sql, " ADD PRIMARY KEY (%s)%s", links_sql(relation->links),
						 above != NULL ? "," : "");
	if (above == NULL)
		return;
	while (above->has_long_links)
		above = above->parent;
	appendStringInfo(sql, "\n    ADD FOREIGN KEY (%s) REFERENCES %s ON DELETE CASCADE",
					 links_sql(above->links), flat_name_sql(plan, above));
}

/* One command for a view, and for a table also those that add its constraints. */
char *
flat_statement_sql(const FlatPlan *plan, const FlatRelation *relation)
{
	const char *name = flat_name_sql(plan, relation);
	List *conditions = NIL;
	StringInfoData sql;
	ListCell *cell;

	if (!plan->options.materialize)
		return psprintf("CREATE VIEW %s WITH (security_invoker) AS\n%s", name,
						query_sql(plan, relation, NIL));
	if (relation->parent != NULL)
		conditions = list_make1(has_parent_sql(plan, flat_topmost(relation)));
	initStringInfo(&sql);
	appendStringInfo(&sql, "CREATE TABLE %s AS\n%s", name, query_sql(plan, relation, conditions));
	append_keys(&sql, plan, relation);
	foreach(cell, relation->constraints)
		appendStringInfo(&sql, ";\n%s", (const char *) lfirst(cell));
	return sql.data;
}
