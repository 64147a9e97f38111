/*
 * field_constraints.h
 *	  Tells what a table's declared checks already promise.
 */
#ifndef COD3_FIELD_CONSTRAINTS_H
#define COD3_FIELD_CONSTRAINTS_H

#include "utils/rel.h"

extern bool constraints_imply(Relation rel, const char *predicate);
extern bool column_has_own_check(Relation rel, AttrNumber attnum);
extern bool column_is_not_null(Relation rel, AttrNumber attnum);

#endif
