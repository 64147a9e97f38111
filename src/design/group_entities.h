/*
 * group_entities.h
 *	  Makes a table of the entities that a key stands for.
 */
#ifndef COD3_GROUP_ENTITIES_H
#define COD3_GROUP_ENTITIES_H

#include "design/key_groups.h"

extern EntityTable *entities_of_groups(const KeyGroups *groups, const List *fields,
									   int64 max_strays);

#endif
