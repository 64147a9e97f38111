/*
 * gather_declared.h
 *	  Adds to a model the constraints that its tables declare, as rules.
 */
#ifndef COD3_GATHER_DECLARED_H
#define COD3_GATHER_DECLARED_H

#include "export/model.h"

extern void gather_declared_rules(const Model *model);

#endif
