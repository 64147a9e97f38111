/*
 * explicit_operators.h
 *	  Rewords an expression so that its SQL names the schema of every operator that needs one.
 */
#ifndef COD3_EXPLICIT_OPERATORS_H
#define COD3_EXPLICIT_OPERATORS_H

#include "nodes/primnodes.h"

extern Expr *make_operators_explicit(const Expr *expression);

#endif
