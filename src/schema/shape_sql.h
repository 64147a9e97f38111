/*
 * shape_sql.h
 *	  Writes the SQL that reads a field of a shape.
 */
#ifndef COD3_SHAPE_SQL_H
#define COD3_SHAPE_SQL_H

#include "fields/field_sql.h"
#include "schema/field.h"

/* What an expression starts from. */
typedef struct Origin
{
	const char *alias;	/* of the table, or NULL */
	const Field *group; /* if set, the FROM list has opened it as e.element */
} Origin;

extern FieldSql path_field_sql(const PathNode *path, Origin origin);
extern const char *field_value_sql(const Field *field, Origin origin, bool with_arrays);
extern char *field_select_sql(const Field *field);
extern char *field_row_sql(const Field *field);
extern const char *field_typed_sql(const Field *field, const FieldFormat *format);

#endif
