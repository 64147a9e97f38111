/*
 * scope_transfer.h
 *	  Hands a scope's fields to a parallel worker, if it may code them.
 */
#ifndef COD3_SCOPE_TRANSFER_H
#define COD3_SCOPE_TRANSFER_H

#include "rows/scope.h"

extern bool types_are_parallel_safe(TupleDesc descriptor);
extern List *scope_fields_to_node(const Scope *scope);
extern Scope *scope_fields_from_node(const List *node);

#endif
