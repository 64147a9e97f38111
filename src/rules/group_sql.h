/*
 * group_sql.h
 *	  The query for the rows that break a dependency or a uniqueness.
 */
#ifndef COD3_GROUP_SQL_H
#define COD3_GROUP_SQL_H

#include "rules/rule_kind.h"

typedef struct GroupQuery
{
	List *values;		  /* the SQL of each of the rule's fields */
	int nlhs;			  /* so many of them are its left side */
	const char *conflict; /* true in each row of a group that conflicts; "g" is its window */
	const CheckOptions *options;
	const Expr *filter; /* or NULL */
} GroupQuery;

extern List *comparable_values_sql(const Rule *rule, Relation rel, const CheckOptions *options);
extern char *conflicting_groups_sql(Relation rel, const GroupQuery *query);

#endif
