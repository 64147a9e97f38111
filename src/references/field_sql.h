/*
 * field_sql.h
 *	  Writes the SQL that reads a field, and that follows a reference.
 */
#ifndef COD3_KEYS_FIELD_SQL_H
#define COD3_KEYS_FIELD_SQL_H

#include "references/references.h"

extern char *field_expression(const Field *field);
extern char *reference_join_sql(const Reference *reference);
extern char *reference_orphans_sql(const Reference *reference);

#endif
