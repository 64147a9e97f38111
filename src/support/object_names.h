/*
 * object_names.h
 *	  Names for the schemas, relations and columns that returned statements create.
 */
#ifndef COD3_OBJECT_NAMES_H
#define COD3_OBJECT_NAMES_H

/* The names that are taken in one schema, or among the columns of one relation. */
typedef struct NameSet NameSet;

extern NameSet *name_set_create(void);
extern NameSet *name_set_for_columns(void);
extern void name_set_free(NameSet *set);
extern bool name_set_claim(NameSet *set, const char *name);
extern char *name_set_choose(NameSet *set, const char *first, const char *second,
							 const char *label);

extern char *readable_name(const char *text, const char *if_empty);
extern char *create_schema_sql(const char *name);
extern void require_storable_column(const char *name, Oid base_type);

#endif
