/*
 * composite_keys.h
 *	  Finds the combinations of fields that may determine others, or that are unique.
 */
#ifndef COD3_COMPOSITE_KEYS_H
#define COD3_COMPOSITE_KEYS_H

#include "design/entity_table.h"

extern List *promising_combinations(EntityTable *table, const List *parts, int size,
									const List *dependents, double max_rate);
extern List *find_composite_key(Budget *budget, const Columns *columns, const List *parts);

#endif
