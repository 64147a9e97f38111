/*
 * reference_sql.h
 *	  Writes the SQL that follows a reference.
 */
#ifndef COD3_REFERENCE_SQL_H
#define COD3_REFERENCE_SQL_H

#include "references/reference.h"

extern char *reference_filter_sql(const Reference *reference);
extern char *reference_join_sql(const Reference *reference);
extern char *reference_orphans_sql(const Reference *reference);

#endif
