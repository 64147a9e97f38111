/*
 * flat_columns.h
 *	  Chooses the paths that get a column or a child of their own.
 */
#ifndef COD3_FLAT_COLUMNS_H
#define COD3_FLAT_COLUMNS_H

#include "flatten/flat_relation.h"

extern void choose_columns(const FlatPlan *plan, FlatRelation *relation, const Shape *shape);

#endif
