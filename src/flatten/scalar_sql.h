/*
 * scalar_sql.h
 *	  Writes the SQL that reads the scalar at a path, as remainder.c expects it to be read.
 */
#ifndef COD3_SCALAR_SQL_H
#define COD3_SCALAR_SQL_H

#include "fields/lenient.h"
#include "flatten/flat_relation.h"

extern char *scalar_sql(const char *document, const List *keys);
extern Operand typed_scalar_sql(const char *document, const List *keys, const FieldFormat *format);
extern Operand key_column_sql(const char *document, const KeyColumn *column);

#endif
