/*
 * safe_sql.h
 *	  Pieces of SQL that call nobody's functions, operators or casts but the intended ones.
 */
#ifndef COD3_SAFE_SQL_H
#define COD3_SAFE_SQL_H

#include "fields/column.h"

/* SQL that binds as tightly as a column's name, and its type, which is never a domain. */
typedef struct Operand
{
	const char *sql;
	Oid type; /* UNKNOWNOID for a bare literal */
} Operand;

/* What a type is made of, down through arrays, composites and ranges. */
typedef struct TypeTraits
{
	bool has_domain;  /* whose checks would run when a constant of the type is read */
	bool text_varies; /* between equal values, or with the settings */
} TypeTraits;

extern TypeTraits type_traits(Oid type, Oid collation);
extern char *type_sql(Oid type);
extern const char *collation_sql(Oid collation);
extern Operand make_operand(const char *sql, Oid base_type, bool has_domain);
extern const char *column_sql(const char *name, const char *alias);
extern Operand column_operand(const ScopeColumn *column, const char *alias);
extern Operand cast_operand(Operand operand, Oid type);
extern Operand text_operand(Operand operand);
extern char *text_constant_sql(const char *text);
extern char *equality_sql(Operand left, Operand right, Oid collation);
extern char *join_conditions(const List *conditions);

#endif
