/*
 * kept_maps.h
 *	  Tells when a shape that follows changes has folded other maps than a new one would.
 */
#ifndef COD3_KEPT_MAPS_H
#define COD3_KEPT_MAPS_H

#include "schema/shape.h"

typedef struct KeptMaps
{
	Shape *shape;
	Shape *outline; /* the same paths with no map folded; NULL if there is none, or no room */
	RowSink outline_sink;
	bool has_maps;
	uint64 signature;
	int64 patience; /* the changes that may yet pass, while maps have no outline */
} KeptMaps;

extern KeptMaps kept_maps_create(Shape *shape);
extern void kept_maps_accept(KeptMaps *maps, Row *row, int64 copies);
extern bool kept_maps_still_hold(KeptMaps *maps);

#endif
