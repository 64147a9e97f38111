/*
 * migration_sql.h
 *	  The statements that bring a relation's rows into a normal form.
 */
#ifndef COD3_MIGRATION_SQL_H
#define COD3_MIGRATION_SQL_H

#include "design/normal_form.h"

/* The names of relations and columns here are not quoted. */
typedef struct Migration
{
	const NormalForm *form;
	const char *schema;
	const char *copy;
	const char *exceptions;
	const char *view;
	const char *differences; /* the column that says why a row is an exception */
	const char *long_key; /* the copy's flag for a key that no index takes; NULL if none can be */
} Migration;

extern Migration migration_begin(const NormalForm *form, const char *schema);
extern char *target_name_sql(const Migration *migration, const char *name);

extern char *copy_table_sql(const Migration *migration);
extern char *lookup_table_sql(const Migration *migration, const NormalTable *table);
extern char *main_table_sql(const Migration *migration);
extern char *exceptions_table_sql(const Migration *migration);
extern char *primary_key_sql(const Migration *migration, const NormalTable *table);
extern char *parent_key_sql(const Migration *migration, const NormalTable *table);
extern char *original_view_sql(const Migration *migration);

#endif
