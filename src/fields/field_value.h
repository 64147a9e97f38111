/*
 * field_value.h
 *	  Gets at one named field: in a query, and in a row.
 */
#ifndef COD3_FIELD_VALUE_H
#define COD3_FIELD_VALUE_H

#include "utils/jsonb.h"

#include "rows/scope.h"

extern Expr *field_value_expression(Relation rel, const FieldName *name);
extern JsonbValue *document_leaf(const ScopeColumn *column, Datum document, const List *steps);

#endif
