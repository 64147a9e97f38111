/*
 * map_guard.h
 *	  Keeps the keys of maps out of an encoder whose rows cannot be read twice.
 */
#ifndef COD3_MAP_GUARD_H
#define COD3_MAP_GUARD_H

#include "rows/encoder.h"

/* So few paths do no harm to a search for rules, even if they are the keys of a map. */
#define FEW_PATHS 32

typedef struct MapGuard MapGuard;

extern MapGuard *map_guard_create(Encoder *encoder, Scope *scope, const List *rules);
extern void map_guard_learn(MapGuard *guard, Row *row);

#endif
