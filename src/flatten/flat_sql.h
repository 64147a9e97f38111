/*
 * flat_sql.h
 *	  Writes the statements that create flat relations.
 */
#ifndef COD3_FLAT_SQL_H
#define COD3_FLAT_SQL_H

#include "flatten/flat_relation.h"

extern char *flat_name_sql(const FlatPlan *plan, const FlatRelation *relation);
extern char *flat_source_rows_sql(const FlatPlan *plan, const FlatRelation *relation);
extern char *flat_statement_sql(const FlatPlan *plan, const FlatRelation *relation);
extern List *keys_of_parent(const FlatRelation *child);

#endif
