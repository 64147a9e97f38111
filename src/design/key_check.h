/*
 * key_check.h
 *	  Tests a proposed constraint against all of a table's rows.
 */
#ifndef COD3_KEY_CHECK_H
#define COD3_KEY_CHECK_H

#include "rows/source.h"

extern bool query_has_rows(const char *select);
extern int64 count_orphans(Relation rel, const List *from, Source *target, const List *to);
extern bool could_be_key(const Budget *budget, Relation rel, const List *names);
extern bool could_be_lookup(const Budget *budget, Relation rel, const List *names,
							FieldName *dependent, Expr *condition);

#endif
