/*
 * orphan_sql.h
 *	  Writes the queries for the rows that break a foreign key rule.
 */
#ifndef COD3_ORPHAN_SQL_H
#define COD3_ORPHAN_SQL_H

#include "references/key_ends.h"

/* The conditions are SQL on the child's columns. */
extern char *all_orphans_sql(const KeyEnd *ends, const List *conditions);
extern char *orphans_with_value_sql(const KeyEnd *ends, const List *conditions,
									const ComparedValue *value);

#endif
