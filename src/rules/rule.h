/*
 * rule.h
 *	  A rule as users write it: "zip, street -> city", "-> currency" or "unique(a, b)".
 */
#ifndef COD3_RULE_H
#define COD3_RULE_H

#include "rows/scope.h"

typedef struct Rule
{
	List *lhs;		/* FieldNames */
	FieldName *rhs; /* NULL for uniqueness */
} Rule;

/* How a rule reads NULL; in the order of nulls_readings. */
typedef enum NullsReading
{
	NULLS_EQUAL,
	NULLS_DISTINCT,
	NULLS_IGNORE
} NullsReading;

extern const char *const nulls_readings[];

extern Rule *rule_parse(Relation rel, const char *text);
extern char *rule_format(const Rule *rule);
extern List *rule_fields(const Rule *rule);
extern void require_rule_field(const Scope *scope, const Rule *rule, const FieldName *name);
extern char *rule_violations_sql(const Rule *rule, Relation rel, NullsReading nulls,
								 const Expr *filter);
extern void rule_rename_column(Rule *rule, const char *old_name, char *new_name);

#endif
