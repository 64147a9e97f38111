/*
 * flat_rows_sql.h
 *	  Writes the SQL that chooses the rows of the source for a flat relation.
 */
#ifndef COD3_FLAT_ROWS_SQL_H
#define COD3_FLAT_ROWS_SQL_H

#include "flatten/flat_relation.h"

/* The parts of a query that reads them.  Their columns are those of the source, and the links. */
typedef struct FlatRows
{
	List *with;		  /* common table expressions */
	const char *from; /* the source, or the last of those */
	List *conditions;
} FlatRows;

extern List *choose_row_links(const FlatPlan *plan, NameSet *names);
extern FlatRows flat_rows_sql(const FlatPlan *plan, const FlatRelation *relation);
extern void append_conditions(StringInfo sql, const List *conditions, const char *indent);

#endif
