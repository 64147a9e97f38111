/*
 * field_sql.h
 *	  Renders a field as an expression, or as SQL that reads it.
 */
#ifndef COD3_FIELD_SQL_H
#define COD3_FIELD_SQL_H

#include "nodes/primnodes.h"
#include "utils/rel.h"

#include "fields/field_name.h"
#include "fields/safe_sql.h"

/* The column must exist, the steps must all be keys, and the result's Vars have varno 1. */
extern Expr *field_expression(Relation rel, const FieldName *name);
extern Expr *field_index_expression(Relation rel, const FieldName *name);
extern Expr *field_is_null_expression(Relation rel, const FieldName *name);

/* How the arrows of a path are set out.  It makes no difference to their meaning. */
typedef enum ArrowLayout
{
	ARROWS_TIGHT,		 /* doc->'a'->'b' */
	ARROWS_SPACED,		 /* doc -> 'a' -> 'b' */
	ARROWS_PARENTHESIZED /* ((doc -> 'a') -> 'b'), as the server prints them */
} ArrowLayout;

/* The SQL for a field, which is built from its column one step at a time. */
typedef struct FieldSql
{
	const char *sql; /* gives a path as jsonb, and any other field as it is */
	bool in_document;
	ArrowLayout layout;
	const char *key;	/* of the last step, or NULL if that is no key */
	const char *object; /* the SQL for what has that key */
} FieldSql;

extern FieldSql field_sql_column(const ScopeColumn *column, const char *alias, ArrowLayout layout);
extern FieldSql field_sql_key(FieldSql object, const char *key);
extern FieldSql field_sql_follow(FieldSql document, const char *column, const List *steps);
extern FieldSql field_sql_elements(FieldSql array);
extern FieldSql field_sql_entries(FieldSql map, const List *except_keys);
extern FieldSql field_sql_without_objects(FieldSql field, bool without_arrays);
extern const char *field_sql_as_text(FieldSql field, bool skip_objects, bool skip_arrays);

extern const char *element_column_sql(const char *column, const List *steps, int nsteps);
extern char *field_index_sql(const ScopeColumn *column, const List *steps);
extern char *field_is_null_sql(const FieldName *in_element);
extern char *field_comparable_sql(Relation rel, const FieldName *name);

#endif
