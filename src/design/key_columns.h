/*
 * key_columns.h
 *	  The fields of a key or of a reference, as a constraint would name them.
 */
#ifndef COD3_KEY_COLUMNS_H
#define COD3_KEY_COLUMNS_H

#include "rows/source.h"
#include "schema/field.h"

/* The columns or paths of a key, or of a reference to one. */
typedef struct KeyColumns
{
	List *names;
	List *fields;  /* FieldNames, if it is indexable */
	List *columns; /* ScopeColumns */
	List *expressions;
	Bitmapset *attnums;
	bool has_paths;
	bool has_placeholders; /* to a constraint they are values, and later rows will bring more */
	bool indexable;
} KeyColumns;

extern void key_columns_add(KeyColumns *side, Relation rel, const Field *field);
extern bool key_columns_suit_partitions(Relation rel, const KeyColumns *side);
extern bool key_columns_could_be_unique(const Budget *budget, Relation rel, const KeyColumns *side);
extern char *key_columns_index_name(Relation rel, const KeyColumns *side);
extern char *key_columns_index_sql(Relation rel, const KeyColumns *side, const char *name);

#endif
