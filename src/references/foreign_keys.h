/*
 * foreign_keys.h
 *	  Finds the pairs that foreign key constraints declare.
 */
#ifndef COD3_FOREIGN_KEYS_H
#define COD3_FOREIGN_KEYS_H

#include "references/reference.h"

extern List *mark_foreign_keys(List *references, const Collection *collection,
							   const List *collections, bool add_missing);

#endif
