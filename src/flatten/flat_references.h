/*
 * flat_references.h
 *	  Gives flat tables the unique keys and the foreign keys that hold among them.
 */
#ifndef COD3_FLAT_REFERENCES_H
#define COD3_FLAT_REFERENCES_H

#include "flatten/flat_relation.h"

extern void add_references(const FlatPlan *plan);

#endif
