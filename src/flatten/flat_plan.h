/*
 * flat_plan.h
 *	  Plans the views or tables that hold the values of a relation's documents.
 */
#ifndef COD3_FLAT_PLAN_H
#define COD3_FLAT_PLAN_H

#include "flatten/flat_relation.h"

extern FlatPlan *flat_plan_create(Source *source, const FlattenOptions *options);

#endif
