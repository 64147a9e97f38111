/*
 * composite_keys.h
 *	  Finds the combinations of fields that may determine others, or that are unique.
 */
#ifndef COD3_COMPOSITE_KEYS_H
#define COD3_COMPOSITE_KEYS_H

#include "design/key_groups.h"

extern List *promising_combinations(EntityTable *table, const List *parts, int size,
									const List *dependents, double max_rate);
extern List *find_composite_key(Pager *pager, const Columns *columns, const List *parts);

#endif
