/*
 * declared_keys.h
 *	  What the catalogs say about the keys and indexes that a table has or could have.
 */
#ifndef COD3_DECLARED_KEYS_H
#define COD3_DECLARED_KEYS_H

#include "nodes/primnodes.h"
#include "utils/rel.h"

extern bool column_is_sortable(Relation rel, AttrNumber attnum);
extern List *index_expressions(Relation rel, const List *names);
extern Expr *column_index_expression(Relation rel, AttrNumber attnum);
extern bool has_unique_index(Relation rel, const List *names, bool to_refer_to);
extern bool has_foreign_key(Relation rel, const Bitmapset *attnums);

#endif
