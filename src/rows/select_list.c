/*
 * select_list.c
 *	  Lists the columns of a relation that the current user may read, and selects them.
 */
#include "compat.h"

#include "fields/field_sql.h"
#include "rows/filter.h"
#include "rows/scope.h"
#include "rows/select_list.h"

/* The columns that the current user may read, as String nodes. */
List *
readable_column_names(Relation rel)
{
	List *names = NIL;

	for (int i = 0; i < RelationGetNumberOfAttributes(rel); i++)
	{
		Form_pg_attribute column = TupleDescAttr(RelationGetDescr(rel), i);

		if (!column->attisdropped &&
			columns_are_readable(RelationGetRelid(rel), bms_make_singleton(column->attnum)))
			names = lappend(names, makeString(pstrdup(NameStr(column->attname))));
	}
	return names;
}

char *
column_list_sql(const List *names, const char *alias)
{
	List *columns = NIL;
	ListCell *cell;

	foreach(cell, names)
		columns = lappend(columns, pstrdup(column_sql(strVal(lfirst(cell)), alias)));
	return join_names(columns);
}

/* A select list of those columns, which is a star for a reader of the whole relation. */
char *
readable_columns_sql(Relation rel, const char *alias)
{
	if (!columns_are_readable(RelationGetRelid(rel), NULL))
		return column_list_sql(readable_column_names(rel), alias);
	return alias != NULL ? psprintf("%s.*", alias) : pstrdup("*");
}

/*
 * What follows FROM, for a row for each element.  Besides the table's columns it has those of
 * element_column_sql.  The table's alias may be NULL.
 */
char *
rows_from_sql(Relation rel, const char *alias, const FieldName *each)
{
	char *from = alias != NULL ? psprintf("%s %s", relation_sql(rel), alias) : relation_sql(rel);
	FieldSql document;

	if (each == NULL)
		return from;
	document = field_sql_column(
		scope_each_column(scope_create(
			rel, &(ScopeOptions){.may_be_empty = true, .each = field_name_format(each)})),
		alias, ARROWS_TIGHT);
	for (int i = 0; i < list_length(each->steps); i++)
	{
		const List *array = list_truncate(list_copy(each->steps), i);

		if (list_nth(each->steps, i) == NULL)
			from = psprintf("%s CROSS JOIN LATERAL %s AS %s", from,
							field_sql_elements(field_sql_follow(document, each->column, array)).sql,
							element_column_sql(each->column, each->steps, i + 1));
	}
	return from;
}

/* Adds the columns of those elements to a select list, unless it is a star that has them. */
char *
with_element_columns(char *columns, const FieldName *each)
{
	if (each == NULL || strcmp(columns, "*") == 0)
		return columns;
	for (int i = 0; i < list_length(each->steps); i++)
		if (list_nth(each->steps, i) == NULL)
			columns =
				psprintf("%s, %s", columns, element_column_sql(each->column, each->steps, i + 1));
	return columns;
}

/* A SELECT of all those columns, from the rows that pass a filter.  Without one it has no WHERE. */
char *
readable_elements_sql(Relation rel, const FieldName *each, const Expr *filter)
{
	char *select =
		psprintf("SELECT %s FROM %s", with_element_columns(readable_columns_sql(rel, NULL), each),
				 rows_from_sql(rel, NULL, each));

	return filter != NULL ? psprintf("%s WHERE %s", select, expression_to_portable_sql(rel, filter))
						  : select;
}
