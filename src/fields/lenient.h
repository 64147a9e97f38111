/*
 * lenient.h
 *	  Reads a value as a number or a UUID however it is stored, in C and in SQL alike.
 */
#ifndef COD3_LENIENT_H
#define COD3_LENIENT_H

#include "fields/hidden_type.h"
#include "fields/safe_sql.h"
#include "fields/value.h"

/* How all the values of one field are read.  It is chosen once the whole field has been seen. */
typedef struct FieldFormat
{
	HiddenType type; /* HIDDEN_INTEGER, HIDDEN_FLOAT or HIDDEN_UUID */
	bool has_placeholders;
	bool has_misfits; /* values that are not of the type; never for HIDDEN_FLOAT */
} FieldFormat;

extern bool lenient_read(const FieldFormat *format, const Value *value, const ColumnType *type,
						 Value *result);
extern Operand lenient_read_sql(const FieldFormat *format, Operand value, const ColumnType *type);
extern char *lenient_has_value_sql(const FieldFormat *format, Operand value,
								   const ColumnType *type);

#endif
