/*
 * field_lookup.h
 *	  Finds the field of a relation that a user has named.
 */
#ifndef COD3_FIELD_LOOKUP_H
#define COD3_FIELD_LOOKUP_H

#include "utils/rel.h"

#include "fields/field_name.h"

extern Form_pg_attribute relation_find_column(Relation rel, const char *name);
extern bool column_is_document(const FormData_pg_attribute *attribute);
extern bool relation_has_field(Relation rel, const FieldName *name);
extern bool scope_resolve_name(Relation rel, const char *text, bool missing_ok, FieldName *name);
extern void scope_resolve_value(Relation rel, const char *text, FieldName *name);
extern FieldName *scope_resolve_each(Relation rel, const char *text);
extern bool has_single_value(const FieldName *each, const FieldName *name);
extern void require_single_value(const FieldName *each, const FieldName *name);

#endif
