/*
 * group_sql.c
 *	  Writes the query for the rows that break a dependency or a uniqueness.
 */
#include "compat.h"

#include "fields/field_sql.h"
#include "rows/filter.h"
#include "rows/select_list.h"
#include "rules/group_sql.h"

/* Returns SQL for each of a rule's fields, by which equal values can be sorted together. */
List *
comparable_values_sql(const Rule *rule, Relation rel, const CheckOptions *options)
{
	List *values = NIL;

	for (int i = 0; i < list_length(rule->fields); i++)
		values =
			lappend(values, options->expressions != NIL
								? expression_to_portable_sql(rel, list_nth(options->expressions, i))
								: field_comparable_sql(rel, list_nth(rule->fields, i)));
	return values;
}

/*
 * Returns a SELECT of all rows in the groups that conflict, with the columns that the current user
 * may read.  It sorts, since a join cannot match NULLs with a hash or an index.
 */
char *
conflicting_groups_sql(Relation rel, const GroupQuery *query)
{
	List *names = readable_column_names(rel);
	char *columns = with_element_columns(column_list_sql(names, NULL), query->options->each);
	char *mark = "conflicts";
	List *lhs = list_truncate(list_copy(query->values), query->nlhs);
	List *required = query->options->nulls == NULLS_IGNORE	   ? query->values
					 : query->options->nulls == NULLS_DISTINCT ? lhs
															   : NIL;
	StringInfoData sql;

	for (int number = 1; list_member(names, makeString(mark)); number++)
		mark = psprintf("conflicts%d", number);
	initStringInfo(&sql);
	appendStringInfo(&sql, "SELECT %s FROM (SELECT %s, %s AS %s FROM %s", columns, columns,
					 query->conflict, mark, rows_from_sql(rel, NULL, query->options->each));
	if (query->filter != NULL)
		appendStringInfo(&sql, " WHERE %s", expression_to_portable_sql(rel, query->filter));
	if (required != NIL)
		appendStringInfo(&sql, " %s pg_catalog.num_nulls(%s) = 0",
						 query->filter != NULL ? "AND" : "WHERE", join_names(required));
	appendStringInfo(&sql, " WINDOW g AS (%s%s)) AS marked WHERE %s",
					 lhs != NIL ? "PARTITION BY " : "", join_names(lhs), mark);
	return sql.data;
}
