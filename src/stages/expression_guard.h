/*
 * expression_guard.h
 *	  Notices when the functions or enum labels behind an expression are redefined.
 */
#ifndef COD3_EXPRESSION_GUARD_H
#define COD3_EXPRESSION_GUARD_H

#include "nodes/pg_list.h"

typedef struct ExpressionGuard ExpressionGuard;

extern ExpressionGuard *expression_guard_create(List *expressions);
extern bool expression_guard_tripped(ExpressionGuard *guard, Oid role);

#endif
