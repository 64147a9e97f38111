/*
 * maps.h
 *	  Finds the objects whose keys are data, and folds those keys into one step.
 */
#ifndef COD3_MAPS_H
#define COD3_MAPS_H

#include "schema/field.h"

/* An object with this many keys, well over a table's columns, is a map whatever they are. */
#define MAX_MEMBERS 2000

extern bool fold_maps(FieldTable *table, PathNode *path, bool crowded);
extern void leave_out_maps(PathTree *tree, const PathTree *folded);

#endif
