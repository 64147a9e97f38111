/*
 * field_value.h
 *	  Finds the value of one path in a document.
 */
#ifndef COD3_FIELD_VALUE_H
#define COD3_FIELD_VALUE_H

#include "utils/jsonb.h"

#include "fields/column.h"

extern JsonbValue *document_leaf(const ScopeColumn *column, Datum document, const List *steps);

#endif
