/*
 * path_search.h
 *	  Tells whether any row of a relation has a path, so that a mistyped one can be reported.
 */
#ifndef COD3_PATH_SEARCH_H
#define COD3_PATH_SEARCH_H

#include "rows/scope.h"
#include "support/budget.h"

#define ALL_TABLE_ROWS PG_INT64_MAX

extern bool no_row_has_value(const Scope *scope, Budget *budget, const FieldName *name);
extern void require_some_array(const Scope *scope, Budget *budget, int64 max_rows);

#endif
