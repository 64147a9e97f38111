/*
 * owner_filter.h
 *	  Runs a monitor's filter as the table's owner, inside a query that runs as the caller.
 */
#ifndef COD3_OWNER_FILTER_H
#define COD3_OWNER_FILTER_H

#include "nodes/primnodes.h"
#include "utils/rel.h"

extern Expr *owner_filter_create(Relation rel, Expr *filter);

#endif
