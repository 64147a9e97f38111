/*
 * lenient.h
 *	  Reads a value under its field's format, however it is stored, in C and in SQL alike.
 */
#ifndef COD3_LENIENT_H
#define COD3_LENIENT_H

#include "fields/hidden_type.h"
#include "fields/safe_sql.h"

typedef struct TypedValue
{
	Value value;		 /* a number, a boolean or a UUID, and for other types as it is stored */
	TimestampTz instant; /* of a date or a timestamp */
} TypedValue;

extern ValueFit lenient_read(const FieldFormat *format, const Value *value, const ColumnType *type,
							 TypedValue *result);
extern bool lenient_fits(const FieldFormat *format, const Value *value, const ColumnType *type);
extern Oid format_sql_type(const FieldFormat *format);
extern Operand lenient_read_sql(const FieldFormat *format, Operand value, const ColumnType *type);
extern char *lenient_has_value_sql(const FieldFormat *format, Operand value,
								   const ColumnType *type);
extern char *typed_value_text(const FieldFormat *format, const TypedValue *typed);

#endif
