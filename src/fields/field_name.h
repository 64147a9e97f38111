/*
 * field_name.h
 *	  Reads and writes the names of fields, such as doc.items[*]."unit price".
 */
#ifndef COD3_FIELD_NAME_H
#define COD3_FIELD_NAME_H

#include "lib/stringinfo.h"
#include "nodes/pg_list.h"

typedef struct FieldName
{
	char *column;
	List *steps; /* keys as C strings, and NULL for [*] */
} FieldName;

extern bool field_name_parse(const char *text, FieldName *name);
extern List *field_names_parse(const List *texts);
extern char *field_name_format(const FieldName *name);
extern List *field_names_format(const List *fields);
extern void field_name_append_step(StringInfo buffer, const char *key);
extern bool field_name_equals(const FieldName *a, const FieldName *b);
extern bool field_name_contains(const FieldName *outer, const FieldName *inner);
extern bool path_begins_with(const List *steps, const List *prefix);
extern int count_steps_to_element(const List *steps);
extern FieldName *field_element(const FieldName *name);
extern FieldName *field_outside_arrays(const FieldName *name);

#endif
