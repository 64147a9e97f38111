/*
 * filter.h
 *	  Turns a user's filter into an expression on a relation, and back into SQL.
 */
#ifndef COD3_FILTER_H
#define COD3_FILTER_H

#include "nodes/primnodes.h"
#include "utils/rel.h"

extern Expr *predicate_parse(Relation rel, const char *text);
extern Expr *filter_parse(Relation rel, const char *text);
extern Expr *filter_parse_unplanned(Relation rel, const char *text);
extern Expr *quote_extract_units(const Expr *expression);
extern char *expression_to_sql(Relation rel, const Expr *expression);
extern char *expression_to_portable_sql(Relation rel, const Expr *expression);
extern char *relation_sql(Relation rel);
extern List *filter_named_types(const char *text);
extern List *filter_column_names(const char *sql);
extern char *filter_rename_column(const char *sql, const char *from, const char *to);

#endif
