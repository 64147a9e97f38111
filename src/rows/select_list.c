/*
 * select_list.c
 *	  Lists the columns of a relation that the current user may read.
 */
#include "compat.h"

#include "fields/safe_sql.h"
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

/* A SELECT of those columns, from the rows that pass a filter.  Without one it has no WHERE. */
char *
readable_rows_sql(Relation rel, const Expr *filter)
{
	char *select =
		psprintf("SELECT %s FROM %s", readable_columns_sql(rel, NULL), relation_sql(rel));

	return filter != NULL ? psprintf("%s WHERE %s", select, expression_to_portable_sql(rel, filter))
						  : select;
}
