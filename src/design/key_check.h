/*
 * key_check.h
 *	  Tests a proposed constraint against all of a table's rows.
 */
#ifndef COD3_KEY_CHECK_H
#define COD3_KEY_CHECK_H

#include "rows/source.h"

/* A B-tree takes entries of about 2,700 bytes. */
#define MAX_KEY_BYTES 2000

extern int64 count_orphans(Relation rel, const List *from, Source *target, const List *to);
extern bool could_be_key(const Budget *budget, Relation rel, const List *names);
extern bool could_be_lookup(const Budget *budget, Relation rel, const List *names,
							FieldName *dependent, Expr *condition);

#endif
