/*
 * select_list.h
 *	  Lists the columns of a relation that the current user may read.
 */
#ifndef COD3_SELECT_LIST_H
#define COD3_SELECT_LIST_H

#include "nodes/primnodes.h"
#include "utils/rel.h"

extern List *readable_column_names(Relation rel);

/* The alias of the columns' table may be NULL. */
extern char *column_list_sql(const List *names, const char *alias);
extern char *readable_columns_sql(Relation rel, const char *alias);
extern char *readable_rows_sql(Relation rel, const Expr *filter);

#endif
