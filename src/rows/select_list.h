/*
 * select_list.h
 *	  Lists the columns of a relation that the current user may read.
 */
#ifndef COD3_SELECT_LIST_H
#define COD3_SELECT_LIST_H

#include "nodes/primnodes.h"
#include "utils/rel.h"

#include "fields/field_name.h"

extern List *readable_column_names(Relation rel);

/* The alias of the columns' table may be NULL. */
extern char *column_list_sql(const List *names, const char *alias);
extern char *readable_columns_sql(Relation rel, const char *alias);

/* These give the table's rows as they are if "each" is NULL. */
extern char *rows_from_sql(Relation rel, const char *alias, const FieldName *each);
extern char *with_element_columns(char *columns, const FieldName *each);
extern char *readable_elements_sql(Relation rel, const FieldName *each, const Expr *filter);

#endif
