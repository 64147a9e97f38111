/*
 * names.h
 *	  Lists of C strings, which mostly name fields.
 */
#ifndef COD3_NAMES_H
#define COD3_NAMES_H

#include "lib/stringinfo.h"
#include "nodes/pg_list.h"

extern List *copy_names(const List *names);
extern bool same_names(const List *a, const List *b);
extern bool names_include(const List *names, const char *name);
extern char *finish_name(StringInfo buffer);
extern char *join_names(const List *names);
extern char *rule_text(const List *lhs, const char *rhs);

/* To and from text[], in which a null is a NULL pointer. */
extern Datum names_array(const List *names);
extern List *array_names(Datum array);

#endif
