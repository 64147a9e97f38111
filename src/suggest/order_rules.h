/*
 * order_rules.h
 *	  Suggests that one field of a row never exceeds another.
 */
#ifndef COD3_ORDER_RULES_H
#define COD3_ORDER_RULES_H

#include "suggest/field_quantities.h"

extern void suggest_orders(const List *fields);

#endif
